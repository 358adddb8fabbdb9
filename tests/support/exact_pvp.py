"""The shipped PvP fight solved exactly. It shares no code with the game."""

import numpy as np


def _alive(unit, target, rounds):
    """The chance that the target still stands after 0, 1, ... `rounds` attacks."""
    lands = min(max(unit["hit"] - target["dodge"], 0), 100) / 100
    strike = np.zeros(unit["max"] + 2)
    strike[0] = 1 - lands
    for roll in range(unit["min"], unit["max"] + 1):
        strike[max(1, roll - target["armor"])] += lands / (unit["max"] - unit["min"] + 1)
    taken, alive = np.ones(1), [1.0]
    for _ in range(rounds):
        for _ in range(unit["strikes"]):
            taken = np.convolve(taken, strike)[: target["hp"]]
        alive.append(taken.sum())
    return np.array(alive)


def exact_seats(units, rounds=15):
    """[first, second]: the first unit's score."""

    def score(first, second):
        second_alive, first_alive = _alive(first, second, rounds), _alive(second, first, rounds)
        return -np.diff(second_alive) @ first_alive[:-1] + second_alive[-1] * first_alive[-1] / 2

    return np.array([[score(first, second) for second in units] for first in units])


def exact_field(units, rounds=15):
    seats = exact_seats(units, rounds)
    return ((seats + 1 - seats.T).sum(axis=1) / 2 - 0.5) / (len(units) - 1)
