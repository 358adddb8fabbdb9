import csv
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.core.errors import GateFailed, InputError
from steelyard.results.analysis.diff.diff import diff_runs
from steelyard.results.analysis.matchups.analysis import matchups, pick_rate_moves
from steelyard.results.analysis.matchups.scores import Scores
from steelyard.results.reports.document import Report
from steelyard.results.reports.formats.terminal import render
from steelyard.results.reports.run import run_report
from steelyard.results.reports.sections.matchup import pick_rate_blocks
from steelyard.results.runs.derived import forget_caches
from steelyard.results.runs.recorder import Recorder
from steelyard.results.runs.run import Run
from steelyard.results.stats import metagame
from support.exact_pvp import exact_field, exact_seats

SPECS = Path(__file__).parents[3] / "experiments/specs"
GAME = """
    from typing import NamedTuple
    from steelyard.sims import model

    class Hand(NamedTuple):
        sign: int = 0  # it beats the sign before it
        edge: float = 0.5  # and then wins this much more than half its games
        flaw: float = 0.0

    class Game(NamedTuple):
        a: Hand = Hand()
        b: Hand = Hand()
        draws: float = 0.0
        lead: float = 0.0

    class Outcome(NamedTuple):
        win: bool
        draw: bool

    @model(compile=False)
    def play(p: Game, rng) -> Outcome:
        if rng.chance(p.draws):
            return Outcome(False, True)
        edge = (0, p.a.edge, -p.b.edge)[(p.a.sign - p.b.sign) % 3]
        return Outcome(rng.random() < 0.5 + edge - p.a.flaw + p.b.flaw + p.lead, False)
"""
SPEC = """
    trials = 2000
    [tables]
    hands = "hands.csv"
    [[sweep]]
    model = "game.py:play"
    matchup = ["a", "b"]
    [sweep.vary]
    a = { table = "hands" }
    b = { table = "hands" }
"""
FIELD_BAND = '[[sweep.band]]\nmetric = "score"\nagainst = "field"\nlow = "45%"\nhigh = "55%"\n'
PLAIN = "Rock,0,0.5,0\nPaper,1,0.5,0\nScissors,2,0.5,0\n"
WEIGHTED = "Rock,0,0.4,0\nPaper,1,0.2,0\nScissors,2,0.2,0\n"
FLAWED = WEIGHTED + "Pebble,0,0.4,0.09\n"


def play(project, hands, more="", **options):
    project.write("game.py", GAME)
    project.write("hands.csv", "name,sign,edge,flaw\n" + hands)
    project.write("spec.toml", SPEC + more)
    return project.run(**options)


def picks(run):
    (table,) = matchups(run)
    return {pick["pick"]: pick for pick in table["picks"]}


def test_rock_paper_scissors_gives_a_third_each_and_one_cycle(project):
    run = play(project, PLAIN)
    assert [pick["pick_rate"] for pick in picks(run).values()] == pytest.approx([1 / 3] * 3)
    assert matchups(run)[0]["cycles"] == [["Rock", "Scissors", "Paper"]]
    assert not any(pick["dominated_by"] for pick in picks(run).values())
    assert "1 counter cycle: Rock > Scissors > Paper > Rock." in render(run_report(run))


def test_a_weighted_version_gives_its_equilibrium_and_names_a_worse_unit(project):
    found = picks(play(project, FLAWED, trials=4000))
    # Each sign is played in proportion to the stake between the other two.
    for name, truth in {"Rock": 0.25, "Paper": 0.5, "Scissors": 0.25, "Pebble": 0}.items():
        assert found[name]["pick_rate_low"] <= truth <= found[name]["pick_rate_high"]
        assert found[name]["pick_rate_high"] - found[name]["pick_rate_low"] < 0.05
    assert {name: p["dominated_by"] for name, p in found.items() if p["dominated_by"]} == {"Pebble": ["Rock"]}


def test_a_draw_is_half_a_point_and_no_win(project):
    run = play(project, "One,0,0,0\nTwo,0,0,0\n", "draws = [0.2]\nlead = [0, 0.1]\n")
    fair, leading = matchups(run)
    for pick in fair["picks"]:
        assert pick["score"] == pytest.approx(0.5)
        assert (pick["win"], pick["draw"]) == pytest.approx((0.4, 0.2), abs=0.03)
        assert (pick["pick_rate"], pick["pick_rate_low"], pick["pick_rate_high"]) == (0.5, 0, 1)
    assert leading["labels"] == {"draws": 0.2, "lead": 0.1}
    assert (
        fair["first_seat"]["low"] < 0.5 < leading["first_seat"]["low"] < 0.58 < leading["first_seat"]["high"]
    )


def test_the_shipped_roster_agrees_with_an_exact_calculation(project):
    with (SPECS / "units.csv").open(encoding="utf-8") as file:
        units = [{k: int(v) for k, v in row.items() if k != "name"} for row in csv.DictReader(file)]
    run = project.run("pvp", trials=3000)
    found = list(picks(run).values())
    assert len(found) >= 8
    for pick, truth in zip(found, exact_field(units), strict=True):
        assert abs(pick["score"] - truth) < pick["high"] - pick["low"]
    seat = matchups(run)[0]["first_seat"]
    assert abs(seat["score"] - exact_seats(units).mean()) < seat["high"] - seat["low"]

    trials = project.trials(run)
    score = (trials["win"].to_numpy() + trials["draw"].to_numpy() / 2).reshape(8, 8, -1)
    by_trial = ((score + 1 - score.swapaxes(0, 1)).sum(axis=1) / 2 - 0.5) / 7
    widths = 2 * 1.96 * by_trial.std(axis=1) / np.sqrt(3000)
    assert [pick["high"] - pick["low"] for pick in found] == pytest.approx(widths, rel=0.06)


@pytest.mark.parametrize("rate", [0.5, 0.002])
def test_the_interval_of_a_score_covers_the_truth_when_cells_share_dice(rate):
    rates, rng, covered = np.array([0.5, 1, 1.5]) * rate, np.random.default_rng(1), 0
    for _ in range(2000):
        wins = rng.random(500) < rates[:, None]
        mean = wins.mean(axis=1)
        low, high = Scores(mean, (wins - mean[:, None]) / 500, 500).average(np.ones(3), 0).interval(0.05)
        covered += low <= rate <= high
    assert covered / 2000 > 0.935


def test_a_band_on_the_field_counts_in_the_gate_the_headline_and_the_json(project):
    run = play(project, WEIGHTED, FIELD_BAND)
    assert [pick["verdict"] for pick in picks(run).values()] == ["above", "inside", "below"]
    assert "2 of 3 picks are outside their band (1 inside)." in project.cli("show", "--check", code=1).stdout
    assert project.json("show")["matchups"][0]["picks"][0]["band"] == [0.45, 0.55]
    for listed in (project.json("runs"), project.json("sql", "FROM runs")):
        assert [(row["above"], row["inside"], row["below"]) for row in listed] == [(1, 1, 1)]
    play(project, WEIGHTED, FIELD_BAND + 'where = { a = "Paper" }', check=True)
    play(project, WEIGHTED, FIELD_BAND + 'accept = { a = ["Rock", "Scissors"] }', check=True)
    with pytest.raises(GateFailed, match="1 of 1 pick is outside"):
        play(project, WEIGHTED, FIELD_BAND + 'where = { b = "Rock" }', check=True)


def test_a_stopped_run_judges_no_pick(project):
    play(project, WEIGHTED, FIELD_BAND, trials=1200)  # The next run reuses these, in parts of their own.
    run = play(project, WEIGHTED, FIELD_BAND)
    for part in run.manifest.parts:
        if part.start >= 1200:
            run.folder.remove(part.name)
    forget_caches(run)  # Only a complete run has this analysis.
    recorder = Recorder(run)
    recorder.recover()
    recorder.stop("it was cancelled")
    stopped = Run(run.folder)
    assert {row["n"] for row in stopped.rows()} == {1200}
    assert picks(stopped) == {}
    assert "No verdict yet" in render(run_report(stopped))


def test_picks_line_up_when_set_holds_another_axis_at_two_values(project):
    base, head = (
        play(project, WEIGHTED, "lead = [0, 0.1]\n" + FIELD_BAND, set={"lead": lead}) for lead in (0, 0.01)
    )
    assert [band["base_verdict"] for band in diff_runs(base, head).bands] == ["above", "inside", "below"]
    assert len(pick_rate_moves(base, head)) == 3


def test_early_stopping_waits_for_the_field(project):
    more = (
        'draws = [0]\n[[sweep.band]]\nmetric = "score"\nagainst = "field"\nlow = 0.52\nwhere = { a = "One" }'
    )
    play(project, "One,0,0,0\nTwo,0,0,0.026\n", more, trials=10)
    project.edit("spec.toml", "trials = 2000", 'trials = 100_000\nuntil = "decided"')
    run = project.run()
    assert picks(run)["One"]["verdict"] == "inside"
    (games,) = {row["n"] for row in run.rows()}
    assert 1000 < games < 100_000


def test_the_analysis_is_kept_and_needs_no_trials_afterwards(project, monkeypatch):
    run = play(project, PLAIN, trials=200)
    first = matchups(run)
    monkeypatch.setattr(type(run), "read_part", None)
    assert matchups(project.store.run(run.id)) == json.loads(json.dumps(first))


def test_runs_with_different_rosters_line_up_by_name(project):
    base = play(project, PLAIN + "Pebble,0,0.5,0.2\n")
    head = play(project, "Paper,1,0.2,0\nTwig,2,0.2,0.1\nScissors,2,0.2,0\nRock,0,0.4,0\n")
    moves = {move["pick"]: move for move in pick_rate_moves(base, head)}
    assert (moves["Twig"]["verdict"], moves["Pebble"]["verdict"]) == ("added", "removed")
    assert moves["Paper"]["verdict"] == "changed"
    assert moves["Paper"]["head"] == pytest.approx(0.5, abs=0.03)
    assert "Paper" in render(Report("", dict, list, lambda: pick_rate_blocks(base, head)))
    assert pick_rate_blocks(base, base) == []


def test_sides_with_different_picks_are_each_scored_in_their_own_seat(project):
    project.write("spec.toml", (SPECS / "warden.toml").read_text(encoding="utf-8"))
    for name in ("heroes.csv", "enemies.csv"):
        project.write(name, (SPECS / name).read_bytes())
    project.edit("spec.toml", 'name = "roster"', 'name = "roster"\nmatchup = ["hero", "enemy"]')
    run = project.run(trials=2000)
    assert [name for name, pick in picks(run).items() if pick["pick_rate"]] == ["Barbarian", "Warden"]
    assert "Barbarian" in picks(run)["Witch"]["dominated_by"]
    assert "its own seat only" in render(run_report(run))


def test_narrowing_a_side_judges_no_pick_against_the_field(project, capsys):
    run = play(project, WEIGHTED, FIELD_BAND, set={"a": "Rock"}, trials=100)
    assert not any(pick["verdict"] for pick in matchups(run)[0]["picks"])
    assert "narrows a side" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("spec.toml", '["a", "b"]', '["a", "bb"]', '"bb" is no axis. Did you mean "b"'),
        ("spec.toml", '["a", "b"]', '["a", "b"]\nexclude = [{ a = "Rock", b = "Paper" }]', "both seats"),
        ("spec.toml", 'matchup = ["a", "b"]', "", "needs two sides"),
        ("spec.toml", 'against = "field"', "", 'add: against = "field"'),
        ("spec.toml", "low =", 'where = { a = "Rock", b = "Paper" }\nlow =', "name picks by a alone"),
        ("game.py", "win: bool", "won: bool", 'no metric "win"'),
    ],
)
def test_a_matchup_that_cannot_be_analysed_is_refused(project, file, old, new, message):
    project.write("game.py", GAME)
    project.write("hands.csv", "name,sign,edge,flaw\n" + PLAIN)
    project.write("spec.toml", SPEC + FIELD_BAND)
    project.edit(file, old, new)
    with pytest.raises(InputError, match=message):
        project.run()


@settings(max_examples=40)
@given(st.integers(2, 7), st.integers(0, 10**6))
def test_no_pick_beats_the_equilibrium_and_every_cycle_closes(size, seed):
    edges = np.triu(np.random.default_rng(seed).integers(-4, 5, (size, size)), 1) / 10
    scores = 0.5 + edges - edges.T
    rates = metagame.equilibrium(scores)
    assert rates.sum() == pytest.approx(1)
    assert (scores @ rates <= 0.5 + 1e-7).all()
    rings = metagame.cycles(scores > 0.5)
    assert all(scores[a, b] > 0.5 for ring in rings for a, b in zip(ring, ring[1:] + ring[:1]))
    assert bool(rings) == np.linalg.matrix_power((scores > 0.5).astype(int), size).any()


def test_the_intervals_of_pick_rates_cover_the_true_equilibrium():
    edges = np.array([[0, -0.2, 0.3], [0.2, 0, -0.1], [-0.3, 0.1, 0]])
    truth, rng, covered = np.array([1, 3, 2]) / 6, np.random.default_rng(2), []
    for _ in range(60):
        upper = np.triu(np.ones((3, 3)), 1)[..., None] * ((rng.random(1000) < 0.5 + edges[..., None]) - 0.5)
        games = upper - upper.swapaxes(0, 1)
        mean = games.mean(axis=-1)
        found = metagame.resampled_equilibria(0.5 + mean, (games - mean[..., None]) / 1000, 1000, True)
        low, high = np.quantile(found, [0.025, 0.975], axis=0, method="weibull")
        covered.append((low <= truth) & (truth <= high))
    print(np.mean(covered))
    assert 0.9 < np.mean(covered) < 1
