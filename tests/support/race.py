"""A game of four seats whose chances are known exactly. The first seat has a head start."""

import itertools

import numpy as np

SEATS = ["north", "east", "south", "west"]
GAME = """
    from typing import NamedTuple

    from steelyard.sims import model

    class Runner(NamedTuple):
        speed: int = 10

    class Race(NamedTuple):
        north: Runner = Runner()
        east: Runner = Runner()
        south: Runner = Runner()
        west: Runner = Runner()

    @model(compile=False)
    def race(p: Race, rng):
        if rng.chance(0.1):
            return {"winner": None}
        weights = [1.5 * p.north.speed, p.east.speed, p.south.speed, p.west.speed]
        roll = rng.random() * sum(weights)
        for seat, weight in zip(p._fields, weights):
            roll -= weight
            if roll < 0:
                return {"winner": seat}
"""
SPEC = """trials = 1000
tables.runners = "runners.csv"
[[sweep]]
model = "race.py:race"
matchup = ["north", "east", "south", "west"]
[sweep.vary]
""" + "".join(f'{seat} = {{ table = "runners" }}\n' for seat in SEATS)
BAND = '[[sweep.band]]\nmetric = "score"\nagainst = "field"\nlow = "21%"\nhigh = "29%"\n'


def write_race(project, spec, speeds):
    project.write("race.py", GAME)
    project.write("runners.csv", "name,speed\n" + "".join(f"{name},{v}\n" for name, v in speeds.items()))
    project.write("spec.toml", spec)


def exact_chances(speeds):
    """Each seat's score in one line-up, with the draws shared."""
    weights = np.array(speeds) * [1.5, 1, 1, 1]
    return 0.9 * weights / weights.sum() + 0.1 / 4


def exact_scores(speeds):
    """Each pick's score over all line-ups, and each seat's share."""
    lineups = np.array(list(itertools.product(range(len(speeds)), repeat=4)))
    chances = np.array([exact_chances(np.array(speeds)[lineup]) for lineup in lineups])
    return np.array([chances[lineups == pick].mean() for pick in range(len(speeds))]), chances.mean(axis=0)
