"""Stands in for real games in `best` and `calibrate`, by drawing them from the duel's exact win chances."""

import itertools
from functools import cache

import numpy as np

from steelyard.results.stats.cell_means import CellMeans
from steelyard.results.stats.means import Lean
from steelyard.verbs.search.race import race
from support.exact_duel import ENEMIES, exact_duel

BUILDS = {"hp": range(24, 46, 2), "hit": range(50, 90, 4), "max": range(5, 15)}  # They make 1,100 cells.


@cache
def win_chance(hero, enemy):
    return min(exact_duel(hero, enemy, turns=80)[0], 1.0)


def build_chances(enemy=ENEMIES["Warden"], least=2):
    """Each build's exact chance, in the order of a sweep's cells."""
    return np.array(
        [win_chance((hp, hit, least, most), enemy) for hp, hit, most in itertools.product(*BUILDS.values())]
    )


def means_of(games, rate):
    """`games` is indexed [cell, trial]."""
    cells, trials = games.shape
    mean, batches = games.mean(axis=1), min(trials, 512)
    padded = np.zeros((cells, -(-trials // batches) * batches))
    padded[:, :trials] = (games - mean[:, None]) / trials
    errors = padded.reshape(cells, -1, batches).sum(axis=1)
    lean, failed = Lean(np.zeros(cells), np.zeros(cells)), np.zeros(cells, bool)
    n, sd = np.full(cells, trials), games.std(axis=1, ddof=1)
    return CellMeans(rate, failed, n, mean, sd, lean, errors, float(games.min()), float(games.max()))


def draw_wins(chances, trials, rng, shared):
    """Wins indexed [cell, trial]. In the share `shared` of games, a cell meets the dice that all share."""
    dice = rng.random((len(chances), trials), np.float32)
    common = rng.random((len(chances), trials), np.float32) < shared
    return (np.where(common, rng.random(trials, np.float32), dice) < chances[:, None]).astype(np.int8)


def race_on(chances, trials, seed, shared=0.7):
    """Race cells with these chances. As in a store, a cell's later rounds hold its earlier games."""
    rng, games = np.random.default_rng(seed), {"wins": np.zeros((len(chances), 0), np.int8), "cells": None}

    def play(cells, count):
        kept = games["wins"] if games["cells"] is None else games["wins"][np.isin(games["cells"], cells)]
        more = draw_wins(chances[cells], count - kept.shape[1], rng, shared)
        games.update(wins=np.hstack([kept, more]), cells=cells)
        return means_of(games["wins"], rate=True)

    return race(play, len(chances), trials, rate=True, lowest=False, confidence=0.95)
