"""The duel solved exactly, by carrying probabilities forward. It shares no code with the game."""

import numpy as np

HEROES = {"Barbarian": (40, 70, 4, 9), "Amazon": (40, 80, 3, 7), "Witch": (24, 85, 3, 8)}
ENEMIES = {"Rat": (9, 60, 1, 3), "Wolf": (18, 70, 2, 5), "Golem": (40, 60, 3, 6), "Warden": (54, 70, 3, 7)}


def _survival(striker, hp, turns):
    """The chance that a target with `hp` is still alive after 0, 1, ... `turns` strikes."""
    _, hit, least, most = striker
    strike = np.zeros(most + 1)
    strike[least:] = hit / 100 / (most - least + 1)
    strike[0] += 1 - hit / 100
    taken, alive = np.ones(1), [1.0]
    for _ in range(turns):
        taken = np.convolve(taken, strike)[:hp]
        alive.append(taken.sum())
    return np.array(alive)


def exact_duel(hero, enemy, turns=300):
    """The win chance and the mean turns. Each side is (hp, hit, min, max)."""
    enemy_alive, hero_alive = _survival(hero, enemy[0], turns), _survival(enemy, hero[0], turns)
    return float(-np.diff(enemy_alive) @ hero_alive[:-1]), float(enemy_alive[:-1] @ hero_alive[:-1])
