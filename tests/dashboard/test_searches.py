import pytest

import steelyard
from support.levels import write_levels
from support.pages import write_game


def test_the_best_cell_is_drawn_first_for_its_own_run(visit, project):
    write_game(project)
    options = {"store": project.store_path, "engine": "local", "workers": 1, "trials": 200}
    found = steelyard.best(project.folder / "spec.toml", **options)
    assert f"what_if?run={found.run}" in "".join(visit(project, "runs").markup)
    page = visit(project, "what_if", run=found.run)
    assert page.text.index("The highest win of") < page.text.index("Tuning")
    ((_, marks),) = page.charts
    assert marks[0]["value"] == pytest.approx(found.rows[0]["value"])


def test_a_calibration_is_drawn_with_its_forecast(visit, project):
    write_levels(project)
    found = steelyard.calibrate(project.folder / "spec.toml", store=project.store_path, workers=1, trials=100)
    page = visit(project, "what_if", run=found.run)
    assert f"Best fit: skill = {found.fit['skill']['value']}" in page.text
    ((_, marks),) = page.charts
    assert [mark["y"] for mark in marks] == ["observed"] * 3 + ["forecast"]
