"""A verdict needs the games behind it, and a report says when a figure has fewer than it seems to."""

import io
import json
import zipfile

import numpy as np
import pytest

import steelyard
from steelyard.results.analysis.diff.pairing import differences, pair_cells
from steelyard.results.analysis.overview import overview
from steelyard.results.reports.changes.diff import diff_report
from steelyard.results.reports.document import flat_rows
from steelyard.results.reports.formats import csv, html, markdown, terminal, xlsx
from steelyard.results.reports.run import run_report
from steelyard.results.reports.search.tune import tune_report
from steelyard.results.runs.recorder import Recorder
from steelyard.results.runs.run import Run
from support.made_runs import made_run

CHEST = """
    from typing import NamedTuple

    class Chest(NamedTuple):
        jackpot: int = 1000
        chance: float = 0.001
        stream: int = 0

    class Loot(NamedTuple):
        gold: int
        empty: bool

    def open_it(p: Chest, rng) -> Loot:
        dice = rng.stream(p.stream)
        gold = dice.between(0, 2)
        if dice.chance(p.chance):
            gold += p.jackpot
        return Loot(gold, gold == 0)
"""
GOLD = '[[sweep]]\nmodel = "chest.py:open_it"\nband = { metric = "gold", low = 1.5, high = 2.5 }\n'
RACE = """
    from dataclasses import dataclass

    @dataclass
    class Race:
        chance: float = 0.5

    def play(p: Race, rng):
        return {"win": rng.chance(p.chance), "time": rng.between(30, 50) if rng.chance(0.1) else None}
"""
RACES = '[[sweep]]\nmodel = "race.py:play"\n'
WIN = '[[sweep.band]]\nmetric = "win"\nlow = 0.4\nhigh = 0.6\n'


def rows_of(run, metric):
    return [row for row in run.rows() if row["metric"] == metric]


def texts_of(report):
    with zipfile.ZipFile(io.BytesIO(xlsx.render(report))) as book:
        strings = book.read("xl/sharedStrings.xml").decode()
    return [terminal.render(report), markdown.render(report).replace("\\", ""), html.render(report), strings]


@pytest.mark.parametrize(("stop", "inside"), [('until = "decided"', 190), ("precision = 0.05", 0)])
def test_a_jackpot_does_not_stop_a_cell_below_its_band(project, stop, inside):
    project.write("chest.py", CHEST)
    project.write("spec.toml", f"trials = 200_000\n{stop}\n{GOLD}vary.stream = {{ from = 1, to = 200 }}")
    rows = rows_of(project.run(), "gold")
    verdicts = [row["verdict"] for row in rows]
    assert verdicts.count("below") + verdicts.count("above") <= 1
    assert verdicts.count("inside") >= inside
    assert min(row["n"] for row in rows) >= 32_000
    assert sum(row["low"] <= 2 <= row["high"] for row in rows) >= 190


def test_every_format_warns_when_a_few_games_carry_a_mean(project):
    project.write("chest.py", CHEST)
    project.write("spec.toml", "trials = 6000\n" + GOLD)
    run, plain = project.run(), project.run(set="jackpot=1")
    report, found = run_report(run), steelyard.diff(plain, run, store=project.store_path)
    for text in [*texts_of(report), terminal.render(diff_report(found))]:
        assert "a few games carry the mean of gold" in text
    assert "a few games carry this mean" in csv.render(report)
    for rows in (report.data()["rows"], found.rows):
        assert [row["metric"] for row in rows if row["warning"]] == ["gold"]
    assert "carry" not in terminal.render(run_report(plain)) + json.dumps(plain.rows())


def test_the_search_does_not_rule_a_value_out_before_its_jackpots_come_up(project):
    """The true mean is 1 + jackpot / 5,000, so 3,000 to 7,000 are inside."""
    project.write("chest.py", CHEST)
    knob = "[tune]\njackpot = { from = 1000, to = 9500, step = 1000 }\n"
    project.write("spec.toml", f"trials = 250_000\n{knob}{GOLD}set.chance = 0.0002")
    tuned = steelyard.tune(project.folder / "spec.toml", store=project.store_path, engine="local")
    assert tuned.changes == {"jackpot": 3000}
    assert tuned.safe["jackpot"][1] in (6000, 7000)
    assert min(point["bands"][0]["n"] for point in tuned.curve) >= 25_000
    text = terminal.render(tune_report(tuned))
    assert "a few games carry" in text and "9500 is not reached" in text


def test_a_paired_diff_of_jackpots_covers_the_truth_however_the_games_are_split(tmp_path):
    """Each game gains 1, but one in 1,000 loses a jackpot of 1,000: the true change is 0."""
    rng = np.random.default_rng(0)
    base = {str(cell): {"gold": 1000 * (rng.random(4000) < 0.001)} for cell in range(300)}
    head = {cell: {"gold": np.ones(4000, np.int64)} for cell in base}
    pairs = [(cell, cell) for cell in range(300)]
    whole, split = (
        differences(pair_cells(made_run(tmp_path, base, **how), made_run(tmp_path, head, **how), pairs), 0.05)
        for how in ({"together": 100}, {"step": 1500})
    )
    assert ((whole.low <= 0) & (whole.high >= 0)).mean() >= 0.95
    assert whole.low == pytest.approx(split.low) and whole.high == pytest.approx(split.high)


def test_n_stands_beside_a_figure_that_rests_on_fewer_games(project):
    project.write("race.py", RACE)
    band = '[[sweep.band]]\nmetric = "time"\nstat = "median"\nlow = 30\nhigh = 50\n'
    project.write("spec.toml", "trials = 2000\n" + RACES + band)
    run = project.run()
    n = rows_of(run, "time")[0]["n"]
    assert 150 < n < 250
    for text in texts_of(run_report(run)):
        assert f"(n = {n}) inside" in text and "n = 2,000" not in text
    assert [mark.n for mark in run_report(run).charts()[0].marks] == [n]
    other = project.run(seed=1)
    fewer = min(n, rows_of(other, "time")[0]["n"])
    assert f"(n = {fewer})" in terminal.render(
        diff_report(steelyard.diff(run, other, store=project.store_path))
    )


def cut_short(run, trials, status):
    """Return the run as it would stand if its first cell had only that many trials."""
    parts = run.manifest.parts
    kept = [part for part in parts if part.start + part.count <= trials or not part.holds(0)]
    assert len(kept) < len(parts)
    for part in parts:
        if part not in kept:
            run.folder.remove(part.name)
    recorder = Recorder(run)
    recorder.recover()
    recorder.save(status)
    return Run(run.folder)


@pytest.mark.parametrize("status", ["running", "incomplete"])
def test_a_cell_that_is_short_of_its_games_has_no_verdict(project, status):
    project.write("race.py", RACE)
    second = '[[sweep]]\nname = "done"\nmodel = "race.py:play"\nset.chance = 0.9\n'
    project.write("spec.toml", RACES + WIN + second + WIN)
    project.run(trials=1200)  # The next run reuses these, which makes them a part of their own.
    run = project.run(trials=2500)
    assert [row["verdict"] for row in rows_of(run, "win")] == ["inside", "above"]
    run = cut_short(run, 1200, status)
    short, done = rows_of(run, "win")
    assert (short["n"], short["verdict"], done["verdict"]) == (1200, "undecided", "above")
    assert 0.4 < short["low"] < short["high"] < 0.6
    assert [overview(run)[verdict] for verdict in ("inside", "undecided", "above")] == [0, 1, 1]
    query = f"SELECT verdict FROM summary WHERE run = '{run.id}' AND metric = 'win' ORDER BY cell"
    assert project.store.sql(query)["verdict"].to_pylist() == ["undecided", "above"]
    assert "inside" not in terminal.render(run_report(run))


def test_an_early_stopping_cell_keeps_the_verdict_of_a_look(project):
    project.write("race.py", RACE)
    project.write("spec.toml", "trials = 4000\nprecision = 0.001\n" + RACES + WIN)
    run = cut_short(project.run(), 2000, "incomplete")
    assert [(row["n"], row["verdict"]) for row in rows_of(run, "win")] == [(2000, "inside")]


def test_two_runs_that_set_an_axis_to_different_values_are_paired(project):
    project.write("race.py", RACE)
    project.write("spec.toml", "trials = 2000\n" + RACES + "vary.chance = [0.3, 0.5, 0.7]")
    base, head = project.run(set="chance=0.5"), project.run(set="chance=0.6")
    found = steelyard.diff(base, head, store=project.store_path, blame=True)
    win = next(row for row in found.rows if row["metric"] == "win")
    assert (win["paired"], win["verdict"]) == (True, "changed")
    assert win["low"] < 0.1 < win["high"] < 0.13
    assert (found.blame[0]["edit"], found.blame[0]["share"]) == ("--set chance 0.5 -> 0.6", 1)
    assert steelyard.diff(project.run(), base, store=project.store_path).counts() == {"same": 1, "removed": 2}


def test_the_warning_comes_last_in_a_sheet_and_leaves_an_axis_its_name():
    row = {"sweep": "s", "labels": {"warning": 3}, "warning": "text", "n": 5, "band": [1, 2]}
    (flat,) = flat_rows([row])
    assert list(flat) == ["sweep", "warning", "n", "band_low", "band_high", "metric.warning"]
    assert (flat["warning"], flat["metric.warning"]) == (3, "text")
