"""A small auto-battler whose result has a family of every shape, with keys that look like markup."""

ODD_KEYS = ["a]b", "<b>", "=1+1"]
GAME = """
import math
import random
from dataclasses import dataclass, field


@dataclass
class Team:
    power: int = 5


@dataclass
class Setup:
    red: Team = field(default_factory=Team)
    blue: Team = field(default_factory=Team)
    charms: int = 3


def fight(p: Setup):
    held = [name for name in ["a]b", "<b>", "=1+1"] if random.random() < 0.4]
    held.append(f"charm {random.randrange(p.charms)}")
    red, blue, curve, dealt = 40, 40, [], {"a]b": 0, "<b>": 0, "=1+1": 0}
    while red > 0 and blue > 0:
        blow = random.randint(1, p.red.power) + 2 * ("<b>" in held)
        last = random.choices(list(dealt), [6, 3, 1])[0]
        dealt[last] += blow
        blue -= blow
        red -= random.uniform(1, p.blue.power + 1)
        curve.append(red)
    print("ended by", last)
    won_on = len(curve) if blue <= 0 else math.inf
    return {"win": blue <= 0, "won_on": won_on, "last": last, "held": held, "hp": curve, "dealt": dealt}
"""
TEAMS = "name,power\nKnights,5\nMages,6\nBards,4\n"
SPEC = """
trials = 600
tables.teams = "teams.csv"

[[sweep]]
name = "teams"
model = "battler.py:fight"
vary.red = { table = "teams" }
band = [
    { metric = "win", low = "20%" },
    { metric = "won_on", stat = "median", high = 14 },
    { metric = "hp[3]", stat = "median", low = 30 },
    { metric = "last[a]b]", high = "40%" },
    { metric = "held[*]", low = "45%" },
    { metric = "dealt[=1+1]", stat = "share", high = "20%" },
]
"""


def write_battler(project, spec=SPEC):
    for name, text in {"battler.py": GAME, "teams.csv": TEAMS, "spec.toml": spec}.items():
        project.write(name, text)
