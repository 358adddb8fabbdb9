"""A run's report leads with its answer, marks what misses, and ends with commands that work."""

import csv
import io
import json
import re
import shlex

import pytest

from steelyard.core.errors import GateFailed, InputError
from steelyard.results.reports import run as run_module
from steelyard.results.reports.closing import argument
from steelyard.results.reports.formats import render, terminal
from steelyard.results.reports.run import run_report
from steelyard.results.reports.sections import digest
from support.project import Project

GAME = """
    import random

    def play(p):
        if p.get("broken"):
            raise RuntimeError("no")
        seats = {f"seat_{n}": random.random() < 0.25 for n in range(1, 9)}
        win = random.random() < p.get("a", 0.5) * p.get("b", 1)
        return {"win": win, **seats, "path": [1.0, random.random()]}
"""
SWEEP = '[[sweep]]\nname = "{}"\nmodel = "game.py:play"\n{}\n'
BAND = 'band = { metric = "win", low = 0.4, high = 0.6 }'
SWEEPS = {
    "grid": "vary = { a = [0.2, 1.0], b = [0.5, 0.1] }\n" + BAND.replace(" }", ", where = { b = 0.5 } }"),
    "worst one": f"vary = {{ a = [0.5, 0.99] }}\n{BAND}",
    "fine": f"set = {{ a = 0.5 }}\n{BAND}",
    "wide": "vary = { a = { from = 0.01, to = 0.7, step = 0.01 } }\ntrials = 20",
    "free": "set = { a = 0.3 }",
}


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("report"))
    project.write("game.py", GAME)
    project.write("spec.toml", "trials = 1000\n" + "".join(SWEEP.format(*each) for each in SWEEPS.items()))
    return project, project.run()


def text_of(run, *selection, format="table"):
    return render(run_report(run, *selection), format).decode()


def test_many_sweeps_get_a_line_each_and_the_worst_stays_in_view(played):
    project, run = played
    lines = text_of(run).splitlines()
    rows = lines[5 : lines.index("")]
    assert sorted(row.partition(" (play)")[0] for row in rows) == sorted(SWEEPS)
    assert re.search(r"1 outside, 1 inside +a 0.99: win .* <- 3\d\.\d points above 40-60%", rows[-1])
    assert lines[1] == lines[-3] == "2 of 5 cells are outside their band (3 inside)."
    detail = project.cli(*shlex.split(lines[-2].partition("steelyard ")[2])).stdout
    assert "worst one: 1 of 2 cells is outside its band" in detail and "grid" not in detail


def test_a_crowded_screen_only_names_sweeps_with_nothing_amiss(played, monkeypatch):
    monkeypatch.setattr(digest, "_LINES", 1)
    text = text_of(played[1])
    assert "Nothing is amiss in wide, free, fine either." in text
    assert "grid (play)" in text and "worst one (play)" in text


def test_a_matrix_says_where_its_band_holds_and_has_averages(played):
    run = played[1]
    text = text_of(run, ["grid"])
    assert "win, band 40-60% where b = 0.5\n" in text
    wins = [row for row in run.rows() if (row["sweep"], row["metric"]) == ("grid", "win")]
    last = next(line for line in text.splitlines() if line.startswith("average"))
    shown = [float(each) / 100 for each in re.findall(r"([\d.]+)%", last)]
    groups = [[row["value"] for row in wins if row["labels"]["a"] in a] for a in ([0.2], [1.0], [0.2, 1.0])]
    assert shown == pytest.approx([sum(group) / len(group) for group in groups], abs=0.00051)
    assert re.search(
        r"\x1b\[1;31m[^\x1b]* <- [\d.]+ points below", terminal.render(run_report(run, ["grid"]), True)
    )


def test_html_holds_every_metric_of_every_cell_up_to_its_limit(played, monkeypatch):
    def tables(run):
        blocks = run_report(run, ["wide"]).rich_blocks()
        return [block for block in blocks if "seat_8" in getattr(block, "header", ())], blocks

    [table], _ = tables(played[1])
    assert len(table.rows) == 70
    monkeypatch.setattr(run_module, "MOST_FIGURES", 90)
    [table], blocks = tables(played[1])
    assert len(table.rows) == 10 and "holds 90 figures, so these are 10 of 70 cells" in str(blocks)


def test_metric_chooses_what_every_format_shows(played):
    project, run = played
    assert "seat_8" in text_of(run, ["worst one"]).partition("Also measured")[2]
    text = text_of(run, ["worst one"], ["seat_8", "path[1]"])
    assert re.search(r"cell +a +seat_8 +path\[1\]\n", text) and "seat_1" not in text
    rows = csv.DictReader(io.StringIO(text_of(run, ["fine"], ["path", "win"], format="csv")))
    assert [row["metric"] for row in rows] == ["win", "path[0]", "path[1]"]
    assert {row["sweep"] for row in json.loads(text_of(run, ["fine"], format="json"))["rows"]} == {"fine"}
    assert 'No game gave "path[7]"' in text_of(run, ["fine"], ["path[7]"])
    with pytest.raises(InputError, match='Did you mean "grid"'):
        run_report(run, ["gird"])
    with pytest.raises(InputError, match='Did you mean "win"'):
        project.run(metric="wins")
    assert project.store.runs()[0].id == run.id


def test_a_spec_s_name_or_path_stands_for_its_latest_run(played):
    project, run = played
    for name in ("spec", "spec.toml", str(project.folder / "spec.toml")):
        assert project.store.run(name).id == run.id
    with pytest.raises(InputError, match="no run"):
        project.store.delete("spec")


def test_a_failed_gate_names_cells_figures_and_bands(played):
    with pytest.raises(GateFailed) as failure:
        played[0].run(check=True)
    _, first, second = str(failure.value).splitlines()
    assert re.fullmatch(r"  worst one: a = 0.99: win 9\d.\d% \[.*\] <- 3\d.\d points above 40-60%", first)
    assert second.startswith("  grid: a = 0.2, b = 0.5: win ") and second.endswith("below 40-60%")


def test_a_failed_run_with_no_band_does_not_speak_of_bands(project):
    project.write("game.py", GAME)
    project.write("spec.toml", "trials = 5\n" + SWEEP.format("s", "vary = { broken = [0, 1, 2] }"))
    text = text_of(project.run())
    assert text.splitlines()[1] == "2 cells failed." and "band" not in text


@pytest.mark.parametrize("name", ["$(x)", "`x`", 'a"b', "a\nb", "%PATH%", "a\\b", "!x"])
def test_a_name_that_a_shell_would_act_on_is_never_suggested(name):
    assert argument(name) is None
