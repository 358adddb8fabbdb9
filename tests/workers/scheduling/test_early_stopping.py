import numpy as np
import pytest

from steelyard.results.format.manifest import ModelRecord, SweepRecord
from steelyard.results.stats.intervals import look_alpha, wilson
from steelyard.results.stats.verdicts import UNDECIDED, judge
from support.duels import ROSTER, write_duels

COIN = """
    from typing import NamedTuple

    class Coin(NamedTuple):
        chance: float = 0.3
        stream: int = 0

    class Toss(NamedTuple):
        win: bool

    def toss(p: Coin, rng) -> Toss:
        return Toss(rng.stream(p.stream).chance(p.chance))
"""
BAND = '[[sweep.band]]\nmetric = "win"\nlow = "30%"\nhigh = "60%"\n'


def wins(run):
    return [row for row in run.rows() if row["metric"] == "win"]


@pytest.mark.parametrize("edge", [0.3, 0.01, 0.995])
def test_a_rate_on_the_edge_gets_a_verdict_in_at_most_5_percent_of_seeds(edge):
    looks = SweepRecord("", ModelRecord(""), [], {}, [], 0, 1, 1_000_000, until="decided").looks
    rng, won, decided = np.random.default_rng(0), 0, False
    for before, n in zip([0, *looks], looks):
        won += rng.binomial(n - before, edge, 50_000)
        low, high = wilson(won / n, n, look_alpha(0.95, len(looks)))
        decided |= judge(low, high, np.float64(edge), np.float64(np.nan)) != UNDECIDED
    print(f"{edge}: {decided.mean():.2%}")
    assert 0.02 < decided.mean() <= 0.05


def test_whole_runs_keep_to_that_rate(project):
    """Each cell has a stream of its own, so the cells are as independent as seeds."""
    project.write("coin.py", COIN)
    head = 'trials = 8000\nuntil = "decided"\n[[sweep]]\nmodel = "coin.py:toss"\n'
    project.write("spec.toml", head + "vary.stream = { from = 1, to = 1500 }\n" + BAND)
    rows = wins(project.run())
    decided = np.mean([row["verdict"] != "undecided" for row in rows])
    print(f"{decided:.2%}")
    assert 0.02 < decided <= 0.05
    assert {row["n"] for row in rows if row["verdict"] == "undecided"} == {8000}


def test_the_roster_spends_its_games_on_the_one_close_pair(project):
    write_duels(project, 'seed = 7\ntrials = 1_000_000\nuntil = "decided"\n' + ROSTER + BAND)
    games = {tuple(row["labels"].values()): row["n"] for row in wins(project.run())}
    print(games)
    assert games.pop(("Witch", "Golem")) > 70_000
    assert len(games) == 11
    assert max(games.values()) <= 70_000


def test_a_cell_with_no_band_stops_at_the_first_look(project):
    write_duels(
        project, 'trials = 50_000\nuntil = "decided"\n' + ROSTER + BAND + 'where = { enemy = "Warden" }'
    )
    assert {row["n"] for row in wins(project.run()) if not row["band"]} == {1000}


def test_rows_do_not_depend_on_workers_reuse_or_resuming(project):
    write_duels(project, 'trials = 20_000\nuntil = "decided"\n' + ROSTER + BAND)
    first = project.run(workers=1)
    assert project.run(workers=2, no_reuse=True).rows() == first.rows()
    project.edit("spec.toml", 'until = "decided"', "")
    project.run()
    project.edit("spec.toml", "trials = 20_000", 'trials = 20_000\nuntil = "decided"')
    reused = project.run()
    assert (reused.manifest.played, reused.rows()) == (0, first.rows())
    for part in first.manifest.parts[::2]:
        first.folder.remove(part.name)
    assert project.json("resume", first.id)["rows"] == reused.rows()


def test_precision_stops_each_cell_at_the_first_look_that_is_narrow_enough(project):
    write_duels(project, "trials = 1_000_000\nprecision = 0.01\n" + ROSTER)
    rows = wins(project.run())
    for row in rows:
        widest = max(row["high"] - row["value"], row["value"] - row["low"])
        assert widest <= 0.01
        assert row["n"] == 1000 or widest > 0.01 / 2.1
    assert len({row["n"] for row in rows}) > 2


def test_precision_does_not_cut_short_a_model_that_has_no_rate(project):
    project.write("die.py", "def toss(p, rng):\n    return {'pips': rng.dice(1, 6)}")
    project.write("spec.toml", 'trials = 3000\nprecision = 0.1\n[[sweep]]\nmodel = "die.py:toss"')
    assert [row["n"] for row in project.run().rows()] == [3000]
