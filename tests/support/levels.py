"""A small game with a bot's skill, and made-up telemetry for it. The players' skill is 0.6."""

LEVELS = {"Field": 1, "Cave": 2, "Tower": 3, "<b>Peak": 4}
GAME = """
from typing import NamedTuple

from steelyard.sims import Rng, model

class Level(NamedTuple):
    traps: int = 1

class Setup(NamedTuple):
    level: Level = Level()
    skill: float = 0.9
    words: int = 10

class Outcome(NamedTuple):
    win: bool
    score: float

def check(p: Setup):
    if p.words > 60:
        raise ValueError("there are only 60 words")

@model(check=check, compile=False)
def climb(p: Setup, rng: Rng) -> Outcome:
    win = rng.chance(0.5 + p.skill - p.level.traps / 4)
    return Outcome(win, p.words // 10 * 10 - p.level.traps + rng.normal(0, 5))
"""
SPEC = """trials = 1000
tables = { levels = "levels.csv", telemetry = "players.csv" }

[[sweep]]
model = "climb.py:climb"
vary.level = { table = "levels" }

[calibrate]
observed = "telemetry"
metric = "win"
games = "attempts"
fit = { skill = { from = 0, to = 1 } }
"""
TELEMETRY = "level,win,attempts\nField,85%,3000\nCave,0.6,2000\nTower,35.5%,900\n"


def chance(skill, traps):
    return 0.5 + skill - traps / 4


def write_levels(project):
    project.write("climb.py", GAME)
    project.write("levels.csv", "name,traps\n" + "".join(f"{name},{n}\n" for name, n in LEVELS.items()))
    project.write("players.csv", TELEMETRY)
    project.write("spec.toml", SPEC)
    return project
