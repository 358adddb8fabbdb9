"""Each shape of sweep gets a chart that fits it, and a page that shows only part says so."""

import pytest

from steelyard.results.analysis.matchups.analysis import matchups
from steelyard.results.reports.run_charts import run_charts
from support.pages import write_game
from support.project import Project

pytestmark = pytest.mark.slow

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


@pytest.fixture(scope="module")
def spiked(tmp_path_factory):
    """Play large sweeps in which only one cell is outside its band."""
    project = Project(tmp_path_factory.mktemp("spiked"))
    project.write(
        "game.py", 'def play(p, rng):\n    return {"gold": 9 * (p["a"] == p["b"] == 4) + rng.random() / 9}'
    )
    sweep = '[[sweep]]\nname = "{}"\nmodel = "game.py:play"\nband = {{ metric = "gold", high = 5 }}\n{}\n'
    square = "vary = { a = { from = 0, to = 59, step = 1 }, b = { from = 0, to = 59, step = 1 } }"
    line = "set = { b = 4 }\nvary = { a = { from = 3, to = 3100, step = 1 } }"
    project.write("spec.toml", "trials = 30\n" + sweep.format("square", square) + sweep.format("line", line))
    project.run()
    return project


@pytest.mark.parametrize(
    ("sweep", "chart"), [("square", "heatmap"), ("line", "curve"), ("line", "intervals")]
)
def test_the_only_miss_is_on_the_first_page(visit, spiked, sweep, chart):
    ((_, marks),) = visit(spiked, "balance", sweep=sweep, chart=chart).charts
    assert [mark["verdict"] for mark in marks].count("above") == 1
    ((_, others),) = visit(spiked, "balance", sweep=sweep, chart=chart, page=2).charts
    assert not {mark["target"] for mark in marks} & {mark["target"] for mark in others}


def test_the_reports_chart_keeps_the_only_miss(spiked):
    for chart in run_charts(spiked.store.run()):
        assert [mark.verdict for mark in chart.marks].count("above") == 1


def test_a_link_with_a_metric_and_no_sweep_opens_a_sweep(visit, shaped):
    assert len(visit(shaped, "balance", metric="roll").charts) == 1
    page = visit(shaped, "balance")
    assert not page.charts and "".join(page.markup).count('class="sy-card ') == len(SWEEPS)
