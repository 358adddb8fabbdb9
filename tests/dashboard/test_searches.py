import pytest

import steelyard
from support.pages import write_game


@pytest.mark.slow
def test_the_best_cell_is_drawn_first_for_its_own_run(visit, project):
    write_game(project)
    options = {"store": project.store_path, "engine": "local", "workers": 1, "trials": 200}
    found = steelyard.best(project.folder / "spec.toml", **options)
    assert f"what_if?run={found.run}" in "".join(visit(project, "runs").markup)
    page = visit(project, "what_if", run=found.run)
    assert page.text.index("The highest win of") < page.text.index("Tuning")
    ((_, marks),) = page.charts
    assert marks[0]["value"] == pytest.approx(found.rows[0]["value"])
