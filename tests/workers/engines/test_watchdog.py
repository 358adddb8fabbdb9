"""A trial that hangs, crashes or is killed is named, and the other cells finish."""

import sys

import pytest

GAME = """
import ctypes, os, signal
from typing import NamedTuple
from steelyard.sims import Rng, model

class Trouble(NamedTuple):
    kind: int = 0

def spin(p: Trouble, rng: Rng):
    roll = rng.below(50)
    while p.kind == 1 and roll == 7:
        roll += rng.below(1)
    return Roll(roll)

class Roll(NamedTuple):
    roll: int

@model(compile=False)
def fall(p: Trouble, rng: Rng):
    roll = rng.below(50)
    while p.kind == 1 and roll == 7:
        pass
    if p.kind == 2 and roll == 7:
        ctypes.string_at(0)
    if p.kind == 3 and roll == 7:
        os.kill(os.getpid(), signal.SIGKILL)  # what the system does when memory runs out
    return Roll(roll)
"""
SPEC = """
trials = 400
timeout = 1
[[sweep]]
model = "game.py:spin"
vary = { kind = [0, 1] }
[[sweep]]
model = "game.py:fall"
vary = { kind = [1, 2, 3, 0] }
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")
@pytest.mark.parametrize("engine", ["local", "ray"])
def test_the_trial_is_named_and_the_other_cells_finish(project, engine):
    project.write("game.py", GAME)
    project.write("spec.toml", SPEC)
    run = project.run(engine=engine, workers=2)
    rolls = {cell: [roll for block in run.blocks(cell) for roll in block.columns["roll"]] for cell in (0, 5)}
    assert len(rolls[0]) == 400 and rolls[0] == rolls[5]
    assert (run.status, run.manifest.sweeps[0].compiled) == ("incomplete", True)
    failures = run.manifest.failures
    assert [(each.cell, each.trial) for each in failures] == [(c, rolls[0].index(7)) for c in (1, 2, 3, 4)]
    for failure, words in zip(failures, ["timed out", "timed out", "SIGSEGV", "memory"]):
        assert words in failure.message
