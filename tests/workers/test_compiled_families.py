"""The duel with a curve and an ending, played compiled and at length."""

import numpy as np
import pytest

from steelyard.experiments.experiment import Experiment
from steelyard.sims import Rng
from steelyard.workers.runner import Runner

pytestmark = pytest.mark.slow

GAME = """
    from typing import NamedTuple
    from steelyard.sims import Rng

    class Params(NamedTuple):
        omen: int = 0

    class Outcome(NamedTuple):
        ending: str
        hp: list[int]

    def duel(p: Params, rng: Rng) -> Outcome:
        is_rare = rng.below(2**31) == p.omen
        hero, enemy, curve = 40, 54, []
        while hero > 0 and enemy > 0:
            if rng.below(100) < 70:
                enemy -= 4 + rng.below(6)
            if enemy > 0 and rng.below(100) < 70:
                hero = max(0, hero - 3 - rng.below(5))
            curve.append(hero)
        return Outcome("comet" if is_rare else "won" if hero else "lost", curve)
"""
TRIALS = 1_000_000


def exact_curve(turns):
    """Yield, for each turn, the chance that it is played and the hero's mean hit points at its end."""
    going = np.zeros((41, 55))  # [hero, enemy]
    going[40, 54] = 1
    for _ in range(turns):
        played, struck = going.sum(), 0.3 * going
        for damage in range(4, 10):
            np.add.at(struck.T, np.maximum(np.arange(55) - damage, 0), 0.7 / 6 * going.T)
        ended = struck.copy()
        ended[:, 1:] *= 0.3
        for damage in range(3, 8):
            np.add.at(ended[:, 1:], np.maximum(np.arange(41) - damage, 0), 0.7 / 5 * struck[:, 1:])
        yield played, np.arange(41) @ ended.sum(axis=1) / played
        going = np.pad(ended[1:, 1:], ((1, 0), (1, 0)))


def test_the_curve_is_exact_and_a_late_member_is_the_same_for_any_split(project):
    project.write("game.py", GAME)
    omen = Rng(0, 900_000).below(2**31)
    spec = f'trials = {TRIALS}\n[[sweep]]\nmodel = "game.py:duel"\nset.omen = {omen}'
    experiment, runs = Experiment.load(project.write("spec.toml", spec)), []
    for workers, shard_rows in ((1, None), (2, 70_001)):
        with Runner(
            project.store, engine="local", workers=workers, shard_rows=shard_rows, reuse=False
        ) as runner:
            runs.append(runner.run(experiment))
    assert runs[0].manifest.sweeps[0].compiled
    assert runs[0].rows() == runs[1].rows()
    rows = {row["metric"]: row for row in runs[0].rows()}
    assert (rows["ending[comet]"]["n"], rows["ending[comet]"]["mean"]) == (TRIALS, 1 / TRIALS)
    assert runs[1].stored_trial(0, 900_000)["ending"] == "comet"
    for turn, (played, mean) in enumerate(exact_curve(18)):
        row = rows[f"hp[{turn}]"]
        assert abs(row["n"] / TRIALS - played) <= 4 * np.sqrt(played * abs(1 - played) / TRIALS) + 1e-12
        assert abs(row["mean"] - mean) <= 4 * row["sd"] / np.sqrt(row["n"])
