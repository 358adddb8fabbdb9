"""Contrasts with a baseline and the lifts of rows, against games whose chances are known."""

import csv
import io
import json
import math
import re
import sys

import numpy as np
import pytest

import steelyard
from steelyard.core.errors import GateFailed, SteelyardError
from steelyard.results.analysis.band_status import band_status
from steelyard.results.analysis.contrasts.baselines import contrasts_of
from steelyard.results.analysis.contrasts.row_lifts import all_lifts, row_lifts_of
from steelyard.results.reports.formats import render
from steelyard.results.reports.run import run_report
from steelyard.results.reports.sections.contrasts import rankings, why_unranked
from steelyard.results.reports.sections.ranking import Change
from steelyard.verbs.gates import Gate, gate_failures
from support import marked_deck
from support.project import Project
from support.workbooks import sheets

GAME = """
    import random
    from dataclasses import dataclass

    @dataclass
    class Charm:
        name: str
        luck: float

    @dataclass
    class Setup:
        charms: list[Charm]
        odds: float = 0.1

    def play(p: Setup):
        assert p.odds > 0 or any(charm.name == "Coin" for charm in p.charms)
        luck = sum(charm.luck for charm in p.charms)
        return {"win": random.random() < p.odds + luck, "gold": 100 * luck + random.random()}
"""
ENGINE = """
    import json, random, sys

    for line in sys.stdin:
        request = json.loads(line)
        luck = sum(charm["luck"] for charm in request["params"]["charms"])
        for seed in request["seeds"]:
            win = random.Random(seed).random() < 0.1 + luck
            print(json.dumps({"seed": seed, "metrics": {"win": win}}), flush=True)
"""
LUCK = {"Clover+": 0.3, "<b>=Shoe": 0.1, "Coin": 0.0, "Mirror": -0.05}
CHARMS = "name,luck\n" + "".join(f"{name},{luck}\n" for name, luck in LUCK.items())
HEAD = 'trials = 2000\ntables.charms = "charms.csv"\n[[sweep]]\nmodel = "game.py:play"\n'
LEAVE_OUT = HEAD + 'vary.charms = { table = "charms", leave_out = 1 }\n'
BAND = 'band = { metric = "win", against = "baseline", low = "-20%", high = "20%" }\n'


@pytest.fixture(scope="module")
def charms(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("charms"))
    project.write("game.py", GAME)
    project.write("engine.py", ENGINE)

    def run(spec, table=CHARMS, **options):
        project.write("charms.csv", table)
        project.write("spec.toml", spec)
        return project.run(workers=1, **options)

    run.project = project
    return run


@pytest.fixture(scope="module")
def left_out(charms):
    return charms(LEAVE_OUT + BAND + "vary.odds = [0.1, 0.2]")


def wins(run):
    return [each for each in contrasts_of(run) if each["metric"] == "win"]


def test_each_cell_is_paired_with_the_baseline_that_shares_its_other_labels(left_out, charms):
    games = np.reshape(charms.project.trials(left_out)["win"].to_pylist(), (10, 2000)).astype(int)
    assert len(wins(left_out)) == 8
    for each in wins(left_out):
        assert left_out.labels(each["base_cell"]) == each["labels"] | {"charms": "all"}
        assert each["delta"] == pytest.approx((games[each["cell"]] - games[each["base_cell"]]).mean())
        truth = -LUCK[each["labels"]["charms"][1:]]
        assert each["low"] <= truth <= each["high"]
        assert each["verdict"] == ("changed" if truth else "same")
        assert each["band_verdict"] == ("below" if truth < -0.2 else "inside")
    mirror = wins(left_out)[0]
    assert mirror["high"] - mirror["low"] < 0.04  # Unpaired, it would be 0.09.


def test_a_band_against_the_baseline_gates_a_run_and_a_diff(left_out, charms):
    status = band_status(left_out)
    assert (status.outside, status.inside, status.undecided) == (2, 6, 0)
    with pytest.raises(GateFailed, match=r"-Clover\+.*win against the baseline -"):
        Gate(True, False).check_run(left_out)
    mended = charms(LEAVE_OUT + BAND + "vary.odds = [0.1, 0.2]", CHARMS.replace("0.3", "0.15"))
    Gate(True, True).check_run(mended)
    found = steelyard.diff(mended, left_out, store=charms.project.store)
    crossings = [(b["labels"]["charms"], b["base_verdict"], b["head_verdict"]) for b in found.crossings()]
    assert crossings == [("-Clover+", "inside", "below")] * 2
    assert "2 results outside a band" in gate_failures(found, False)


def test_a_baseline_plays_on_while_a_band_against_it_is_undecided(charms):
    spec = (
        HEAD
        + 'until = "decided"\nset.charms = { table = "charms" }\n'
        + 'vary.odds = [0.1, 0.2]\nbaseline.odds = "10%"\n'
    )
    played = []
    for high in (0.2, 0.115):
        run = charms(
            spec + f'band = {{ metric = "win", against = "baseline", high = {high} }}', trials=64_000
        )
        assert wins(run)[0]["band_verdict"] == "inside"
        played.append(wins(run)[0]["n"])
    assert played[0] == 1000 < played[1] < 64_000


def test_cells_that_fail_leave_the_others_ranked(charms):
    with pytest.raises(SteelyardError):
        charms(LEAVE_OUT + "set.odds = 0.0", check=True)
    run = charms.project.store.run()
    (sweep,) = run.manifest.sweeps
    assert [each["labels"]["charms"] for each in wins(run)] == ["-Mirror", "-<b>=Shoe", "-Clover+"]
    assert "without Coin" in why_unranked(run, sweep)[0].text
    assert why_unranked(run, sweep)[0].text.endswith('rows = ["Clover+", "<b>=Shoe", "Mirror"]')
    first, _, last = rankings(run, sweep)[0].sentences
    assert first.startswith("Without Clover+ the win rate falls ") and "Mirror the win rate rises" in last


@pytest.mark.parametrize("is_engine", [False, True], ids=["python", "engine"])
def test_a_lift_takes_its_variance_from_trial_to_trial(charms, is_engine):
    spec = HEAD + 'vary.charms = { table = "charms", choose = 2 }'
    engine = f'{{ command = [{json.dumps(sys.executable)}, "engine.py"] }}'
    trials = 1000 if is_engine else 5000
    run = charms(spec.replace('"game.py:play"', engine) if is_engine else spec, trials=trials)
    games = np.reshape(charms.project.trials(run)["win"].to_pylist(), (6, trials))
    assert [lift["key"] for lift in row_lifts_of(run)] == list(LUCK)
    for lift in row_lifts_of(run):
        holds = np.array([any(c["name"] == lift["key"] for c in each["charms"]) for each in run.cell_params])
        by_trial = games[holds].mean(axis=0) - games[~holds].mean(axis=0)
        assert (lift["cell"], lift["family"], lift["delta"]) == (
            None,
            "charms",
            pytest.approx(by_trial.mean()),
        )
        width = 2 * 2.498 * by_trial.std() / math.sqrt(trials)  # Four lifts share an error of 5%.
        assert 0.95 < (lift["high"] - lift["low"]) / width < 1.2  # A rate keeps a least width.
        luck = LUCK[lift["key"]]
        assert lift["low"] <= luck - (sum(LUCK.values()) - luck) / 3 <= lift["high"]


def test_a_card_that_does_nothing_has_a_lift_and_no_contrast(project):
    marked_deck.write_marked_deck(project)
    run = project.run(workers=1)
    (lift,), (contrast,) = all_lifts(run)["lifts"], wins(run)
    assert 0.03 < lift["low"] < marked_deck.WIN_IF_DRAWN - marked_deck.WIN_IF_NOT < lift["high"]
    assert contrast["low"] < 0 < contrast["high"] < 0.02 and contrast["verdict"] != "changed"


def test_the_lifts_of_a_sample_allow_for_the_company_that_each_row_drew(charms):
    luck = {f"charm {i}": 0.4 * (i == 0) + 0.1 * (i < 4) for i in range(12)}
    table = "name,luck\n" + "".join(f"{name},{each}\n" for name, each in luck.items())
    spec = HEAD + 'vary.charms = { table = "charms", choose = 3, sample = 30 }\n'
    lifts = row_lifts_of(charms(spec, table, trials=300))
    assert lifts[0]["key"] == "charm 0" and lifts[0]["low"] > 0
    for lift in lifts:
        own = luck[lift["key"]]
        assert lift["low"] <= own - (sum(luck.values()) - own) / 11 <= lift["high"]


def test_a_change_that_just_misses_zero_does_not_show_zero():
    change = Change("without Shrug", 1, 0.024, 0.011, -0.013, -0.028, -0.0002, True, "changed")
    assert change.words == "-1.30 points [-2.80, -0.02]"


def test_every_format_gives_the_ranked_answer_and_keeps_names_as_text(left_out):
    report = run_report(left_out)
    data = json.loads(render(report, "json"))
    assert {"sweep", "cell", "base_cell", "labels", "metric", "delta", "low", "high", "verdict"} < data[
        "contrasts"
    ][0].keys()
    text, page = render(report, "table").decode(), render(report, "html").decode()
    for shown in (text, page):
        assert re.search(r"Without Clover\+, at odds = 0.\d, the win rate falls [23]\d\.\d points \[", shown)
        assert "below -20 to +20 points" in shown
    assert text.index("without Clover+") < text.index("without <b>=Shoe") < text.index("without Mirror")
    assert "<b>" not in page
    rows = csv.DictReader(io.StringIO(render(report, "csv").decode("utf-8-sig")))
    assert [row["delta_band_verdict"] for row in rows].count("below") == 2
    name, _, _, change, *_ = sheets(render(report, "xlsx"))["1 contrasts in win"][1]
    assert name.startswith("without Clover+") and change == pytest.approx(-30, abs=4)
