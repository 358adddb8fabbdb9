"""Each shape of sweep gets a chart that fits it, and a page that shows only part says so."""

import pytest

from steelyard.results.analysis.matchups.analysis import matchups
from support.pages import write_game
from support.project import Project

SWEEPS = {
    "one": "",
    "names": 'vary = { hero = { table = "heroes" } }',
    "line": "vary = { skill = [10, 0, 5] }",
    "square": "vary = { armor = [0, 1, 2], luck = [0, 1] }",
    "cube": "vary = { armor = [0, 1, 2], luck = [0, 1, 2], skill = [0, 1] }",
    "sample": "sample = 30\nvary = { armor = { from = 0, to = 90, step = 1 }, luck = [0, 1, 2, 3, 4, 5] }",
    "wide": "vary = { armor = { from = 1, to = 50, step = 1 }, luck = { from = 1, to = 45, step = 1 } }",
}


@pytest.fixture(scope="module")
def shaped(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shapes"))
    sweeps = (
        f'[[sweep]]\nname = "{name}"\nmodel = "game.py:fight"\n{keys}\n' for name, keys in SWEEPS.items()
    )
    write_game(project, 'trials = 5\n[tables]\nheroes = "heroes.csv"\n' + "".join(sweeps))
    project.run()
    return project


@pytest.mark.parametrize(
    ("link", "mark", "drawn", "notice"),
    [
        ({"sweep": "one"}, "rule", 1, ""),
        ({"sweep": "names"}, "rule", 3, ""),
        ({"sweep": "line"}, "area", 3, ""),
        ({"sweep": "square"}, "text", 6, ""),
        ({"sweep": "square", "chart": "curve"}, "area", 6, ""),
        ({"sweep": "cube"}, "text", 9, "Showing 9 of 18 cells. The filters"),
        ({"sweep": "sample"}, "rule", 30, ""),
        ({"sweep": "wide"}, "text", 1600, "Showing 1,600 of 2,250 cells"),
        ({"sweep": "wide", "chart": "intervals"}, "rule", 40, "Showing 40 of 2,250 cells"),
    ],
)
def test_the_chart_fits_the_sweep(visit, shaped, link, mark, drawn, notice):
    page = visit(shaped, "balance", **link)
    ((spec, marks),) = page.charts
    assert (spec["layer"][1]["mark"]["type"], len(marks)) == (mark, drawn)
    assert notice in page.text if notice else "Showing" not in page.text


def test_a_filter_picks_its_slice(visit, shaped):
    ((_, marks),) = visit(shaped, "balance", sweep="cube", **{"at.skill": 1}).charts
    run = shaped.store.run()
    labels = [run.labels(int(mark["target"])) for mark in marks]
    assert {each["skill"] for each in labels} == {1}
    assert [(mark["x"], mark["y"]) for mark in marks] == [(str(e["luck"]), str(e["armor"])) for e in labels]
    assert "skill (assumption) = 1" in marks[0]["tip"]


def test_a_matchup_shows_scores_pick_rates_and_the_matrix(visit, project):
    (table,) = matchups(project.run("pvp", trials=300))
    (_, scores), (_, rates), (_, matrix), _ = visit(project, "balance").charts
    assert {m["name"]: m["value"] for m in scores} == {p["pick"]: p["score"] for p in table["picks"]}
    assert {m["name"]: m["value"] for m in rates} == {p["pick"]: p["pick_rate"] for p in table["picks"]}
    assert {(m["y"], m["x"]): m["value"] for m in matrix} == {
        (pair["pick"], pair["opponent"]): pair["score"] for pair in table["pairs"]
    }
