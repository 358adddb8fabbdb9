"""The games of `ordinary_python.py`: each with a spec, and a script's way to build the same parameters."""

import csv
import random
import shutil
from pathlib import Path
from typing import NamedTuple

NATURAL = Path(__file__).parents[1] / "tests" / "support" / "natural"


class Game(NamedTuple):
    name: str
    spec: str  # Its file. The spec has one sweep.
    cells: int
    setup: str  # This code defines `play`, and `cells`, which holds the parameters of each cell.


ROGUE = """
import csv
from rogue import Card, Config, Enemy, Rarity, run as play

def rows(file):
    return [{k: v for k, v in row.items() if v} for row in csv.DictReader(open(file))]

def card(name, rarity, effect=None, **numbers):
    return Card(name, Rarity[rarity.upper()], effect=effect, **{k: int(v) for k, v in numbers.items()})

def enemy(name, moves, **numbers):
    moves = [int(move) for move in moves.split("|")]
    return Enemy(name, moves=moves, **{k: int(v) for k, v in numbers.items()})

cells = [Config([card(**row) for row in rows("cards.csv")], [enemy(**row) for row in rows("enemies.csv")])]
"""
ECONOMY = """
import csv
from economy import Config, PlayerType, simulate as play

def number(text):
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)

def player(name, share, **numbers):
    return PlayerType(name, **{k: number(v) for k, v in numbers.items()})

cells = [Config(player(**row)) for row in csv.DictReader(open("players.csv"))]
"""

# Two teams are drawn from a large roster, and their front units trade blows until one team is gone.
SKIRMISH = """
import random
from dataclasses import dataclass

@dataclass(frozen={frozen})
class Unit:
    name: str
    hp: int
    attack: int
    armour: int
    crit: float

@dataclass
class Rules:
    units: list[Unit]

class Fighter:
    def __init__(self, unit):
        self.unit, self.hp = unit, unit{hp}

    def strike(self, other):
        damage = random.randint(1, self.unit{attack}) * (2 if random.random() < self.unit{crit} else 1)
        other.hp -= max(1, damage - other.unit{armour})

def play({argument}):
    ours, theirs = ([Fighter(random.choice(rules{units})) for _ in range({team})] for _ in range(2))
    blows = 0
    while ours and theirs:
        ours[-1].strike(theirs[-1])
        theirs[-1].strike(ours[-1])
        blows += 2
        for team in (ours, theirs):
            if team[-1].hp <= 0:
                team.pop()
    return {{"win": bool(ours), "blows": blows}}
"""
SKIRMISH_SETUP = """
import csv
from {module} import Rules, Unit, play

kinds = dict(name=str, hp=int, attack=int, armour=int, crit=float)
rows = [{{k: kinds[k](v) for k, v in row.items()}} for row in csv.DictReader(open("{module}.csv"))]
cells = [{cell}]
"""


def natural_games(folder: Path) -> list[Game]:
    shutil.copytree(NATURAL, folder, dirs_exist_ok=True)
    players = len((NATURAL / "players.csv").read_text("utf-8").splitlines()) - 1
    return [
        Game("the roguelike", "rogue.toml", 1, ROGUE),
        Game("the economy", "economy.toml", players, ECONOMY),
    ]


def skirmish(folder: Path, rows: int, form: str, team: int) -> Game:
    """Write a skirmish whose roster has this many rows: "frozen dataclasses", "dataclasses" or "dicts"."""
    module, is_dict = f"skirmish_{rows}_{form.split()[0]}_{team}", form == "dicts"
    reads = {name: f'["{name}"]' if is_dict else f".{name}" for name in "hp attack crit armour units".split()}
    argument = "rules" if is_dict else "rules: Rules"
    code = SKIRMISH.format(frozen=form.startswith("frozen"), argument=argument, team=team, **reads)
    (folder / f"{module}.py").write_text(code, "utf-8")
    spec = f'tables.units = "{module}.csv"\n[[sweep]]\nmodel = "{module}.py:play"\nset.units.table = "units"'
    (folder / f"{module}.toml").write_text(spec, "utf-8")
    roll = random.Random(0).randint
    with (folder / f"{module}.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerow(["name", "hp", "attack", "armour", "crit"])
        csv.writer(file).writerows(
            [f"unit{i}", roll(40, 120), roll(6, 16), roll(0, 3), roll(1, 30) / 100] for i in range(rows)
        )
    cell = '{"units": rows}' if is_dict else "Rules([Unit(**row) for row in rows])"
    setup = SKIRMISH_SETUP.format(module=module, cell=cell)
    return Game(f"{team} against {team}, from {rows:,} {form}", f"{module}.toml", 1, setup)
