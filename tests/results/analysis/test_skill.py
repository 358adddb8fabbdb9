import pytest

from steelyard.results.analysis.skill import skill_gaps
from steelyard.results.reports.formats.terminal import render
from steelyard.results.reports.run import run_report

GAME = """
    from typing import Literal, NamedTuple
    from steelyard.sims import model

    class Game(NamedTuple):
        policy: Literal["fair", "good", "poor"] = "fair"
        depth: float = 0.0

    @model(compile=False)
    def play(p: Game, rng):
        skill = {"fair": 0, "good": 1, "poor": -1}[p.policy]
        return {"win": rng.random() < 0.5 + skill * p.depth}
"""


def play(project, axes):
    project.write("game.py", GAME)
    project.write("spec.toml", f'trials = 3000\n[[sweep]]\nmodel = "game.py:play"\n[sweep.vary]\n{axes}')
    return project.run()


def test_the_gap_between_the_best_and_the_worst_bot(project):
    run = play(project, 'policy = ["fair", "good", "poor"]\ndepth = [0, 0.2]')
    none, deep = run_report(run).data()["skill"]
    assert none["low"] < none["gap"] == 0 < none["high"]
    assert (deep["labels"], deep["highest"], deep["lowest"]) == ({"depth": 0.2}, "good", "poor")
    error = (0.4 * 0.6 / 3000) ** 0.5  # on the same dice, the good bot alone wins 40% of the games
    assert deep["gap"] == pytest.approx(0.4, abs=4 * error)
    assert deep["high"] - deep["low"] == pytest.approx(2 * 2.39 * error, rel=0.05)  # 5% over three pairs
    assert (deep["luck"], deep["upsets"]) == pytest.approx((0.21**0.5, 0), abs=0.02)
    assert "Skill against luck, on win" in render(run_report(run))


def test_one_bot_has_no_gap(project):
    assert skill_gaps(play(project, 'policy = ["fair"]\ndepth = [0, 0.2]')) == []
