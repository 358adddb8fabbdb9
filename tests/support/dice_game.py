"""A project whose game is a single roll: quick to play, with odds that are known exactly."""

import steelyard

GAME = """
from typing import NamedTuple

import rules
from steelyard.sims import Rng, log, model


class Unit(NamedTuple):
    skill: int = 50
    gear: int = 0
    cost: float = 1.0


class Params(NamedTuple):
    unit: Unit = Unit()
    luck: int = 0


class Outcome(NamedTuple):
    win: bool
    spent: float


@model(compile=False)
def roll(p: Params, rng: Rng) -> Outcome:
    die = rng.below(100)
    log("rolls {}", die)
    win = die < p.unit.skill + p.unit.gear + p.luck + rules.BONUS
    log("wins" if win else "loses")
    return Outcome(win, p.unit.cost * die)
"""
SPEC = """
trials = 400

[tables]
units = "units.csv"

[[sweep]]
model = "game.py:roll"
vary = { unit = { table = "units" } }
"""
UNITS = "name,skill,gear,cost\nKnight,50,0,1.5\nArcher,40,0,2\nMage,30,0,3\n"


def write_dice_game(project):
    for name, text in {
        "game.py": GAME,
        "rules.py": "BONUS = 0\n",
        "spec.toml": SPEC,
        "units.csv": UNITS,
    }.items():
        project.write(name, text)
    return project


def verdicts(rows, metric="win"):
    return {row["labels"]["unit"]: row["verdict"] for row in rows if row["metric"] == metric}


def commit_dice_game(project):
    write_dice_game(project).write(".gitignore", ".steelyard\n")
    project.commit("start")
    return project


def compare(project, *refs, **options):
    return steelyard.compare(
        project.folder / "spec.toml", *refs, store=project.store_path, engine="local", workers=1, **options
    )
