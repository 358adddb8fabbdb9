"""A model whose compiled play differs from Python's is played again interpreted, and stays so."""

import numpy as np

from steelyard.results.format.parts import TrialBlock
from steelyard.results.runs.recorder import Recorder
from steelyard.results.runs.run import Run
from steelyard.sims import Rng
from steelyard.workers.jobs.cross_check import _windows
from steelyard.workers.runner import Runner

# Compiled code leaves out `log` lines. Here one changes the game, by a property that only the interpreter
# reads. So it differs in its last digit, and only in a few trials.
GAME = """
    import math
    from typing import NamedTuple
    import numpy as np
    from steelyard.sims import log

    class P(NamedTuple):
        odds: float = 0.0

    class Out(NamedTuple):
        gold: float

    class Purse(NamedTuple):
        coins: np.ndarray

        @property
        def nudged(self):
            self.coins[0] = math.nextafter(self.coins[0], 2.0)

    def play(p: P, rng) -> Out:
        purse = Purse(np.full(1, rng.random()))
        if purse.coins[0] < p.odds:
            log("{}", purse.nudged)
        return Out(purse.coins[0])
"""
SPEC = """
    trials = 3000
    [[sweep]]
    model = "game.py:play"
    vary.odds = {}
    [[sweep]]
    model = "duel"
"""
DRAWS = np.array([Rng(0, trial).random() for trial in range(3000)])


def truth(*odds):
    return np.concatenate([np.where(DRAWS < each, np.nextafter(DRAWS, 2), DRAWS) for each in odds]).tolist()


def gold(project, run):
    return project.trials(run)["gold"].drop_null().to_pylist()


def test_a_rare_last_digit_replays_the_model_and_no_compiled_row_comes_back(project, capsys):
    project.write("game.py", GAME)
    project.write("spec.toml", SPEC.format([0]))
    sound = project.run()
    assert sound.manifest.sweeps[0].compiled and gold(project, sound) == truth(0)

    project.write("spec.toml", SPEC.format([0, 0.002]))
    assert DRAWS[:3].min() > 0.002 > DRAWS.min()
    run = project.run()
    game, duel = run.manifest.sweeps
    assert "are played again interpreted" in capsys.readouterr().err
    assert (run.status, game.compiled, game.unrepeatable, duel.mismatch) == ("complete", False, "", "")
    assert (run.manifest.played, run.manifest.reused) == (6000, 3000)
    assert gold(project, run) == truth(0, 0.002)
    assert [row["n"] for row in run.rows()] == [3000] * 5

    project.write("spec.toml", SPEC.format([0.002, 0.0001]))
    later = project.run()
    assert later.manifest.sweeps[0].compiled is False and later.manifest.played == 3000
    assert gold(project, later) == truth(0.002, 0.0001)

    # A driver dies just after the mismatch, and a compiled shard still leaves its part behind.
    part = next(part for part in run.manifest.parts if part.holds(1))
    kept = run.folder.read(part.name)
    Recorder(stopped := Run(run.folder)).drop_compiled(game.model.key, game.mismatch)
    run.folder.write(part.name, kept)
    assert not Recorder(Run(run.folder)).recover() and not run.folder.exists(part.name)
    with Runner(project.store_path, engine="local", reuse=False) as runner:
        resumed = runner.resume(stopped)
    assert resumed.status == "complete" and gold(project, resumed) == truth(0, 0.002)


def test_checks_start_from_the_extremes_and_from_anywhere_and_can_reach_every_trial():
    values = np.arange(4000.0)
    block = TrialBlock([4, 5, 6, 7], 0, 1000, {"gold": values})
    windows = list(_windows(block, 32))
    assert {(0, 1), (3999, 1)} <= set(windows[:4])
    assert {row // 1000 for row, count in windows[:24] if count > 1} == {0, 1, 2, 3}
    assert {row + i for row, count in windows for i in range(count)} == set(range(4000))
    assert all(row // 1000 == (row + count - 1) // 1000 for row, count in windows)
