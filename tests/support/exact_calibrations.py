"""Calibrations whose truth is known exactly. The search is the real one, and its games are drawn."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from steelyard.verbs.search.calibration.likelihood import Observations
from steelyard.verbs.search.calibration.rounds import Rounds
from support.exact_searches import draw_wins, means_of, win_chance

# Each is (hp, hit, min, max). The last has no observation.
LADDER = [
    (18, 70, 2, 5),
    (40, 60, 3, 6),
    (46, 65, 3, 7),
    (54, 70, 3, 7),
    (60, 75, 3, 8),
    (70, 70, 4, 8),
    (50, 68, 3, 7),
]


def ladder(hit=70, hp=40):
    """The hero's exact chance against each enemy."""
    return np.array([win_chance((hp, hit, 4, 9), enemy) for enemy in LADDER])


class Case(NamedTuple):
    """`truth` gives every cell's mean for values of the knobs. The last cell is the forecast."""

    truth: Callable[..., np.ndarray]
    legal: Sequence[Sequence[float]]
    planted: Sequence[float]
    players: int = 1000
    trials: int = 10_000
    sd: float | None = None  # With this, the metric is a mean, and not a rate.
    real: Callable[[np.random.Generator], np.ndarray] | None = None  # The players' game, if it is another.


class DrawnGame:
    def __init__(self, case, rng):
        self._case, self._rng = case, rng
        self.games = self.runs = 0

    def refused(self, points):
        return np.zeros(len(points), bool)

    def play(self, points, trials):
        case, rng = self._case, self._rng
        true = np.concatenate([case.truth(*values_at(case, point)) for point in points])
        self.games, self.runs = self.games + len(points) * trials, self.runs + 1
        if case.sd is None:
            return means_of(draw_wins(true, trials, rng, shared=0.7), rate=True)
        luck = 0.6 * rng.standard_normal(trials) + 0.8 * rng.standard_normal((len(true), trials))
        return means_of(true[:, None] + case.sd * luck, rate=False)


def values_at(case, point):
    return [legal[index] for legal, index in zip(case.legal, point)]


def calibrate_on(case, seed):
    """Calibrate once, and tell what came of it."""
    rng = np.random.default_rng(seed)
    real = case.real(rng) if case.real else case.truth(*case.planted)
    cells, players = np.arange(len(real) - 1), np.full(len(real) - 1, float(case.players))
    if case.sd is None:
        observed = Observations(cells, rng.binomial(case.players, real[:-1]) / players, players, None)
    else:
        games = real[:-1, None] + case.sd * rng.standard_normal((len(cells), case.players))
        observed = Observations(cells, games.mean(axis=1), players, games.std(axis=1, ddof=1))
    game = DrawnGame(case, rng)
    rounds = Rounds(game, [len(legal) for legal in case.legal], observed, 0.95)
    fit = rounds.run(case.trials)
    low, high = (np.array(values_at(case, end)) for end in fit.interval)
    predicted = fit.predictions()
    return {
        "knobs held": (low <= case.planted) & (case.planted <= high),
        "width": high - low,
        "forecast held": predicted.low[-1] <= real[-1] <= predicted.high[-1],
        "forecast width": predicted.high[-1] - predicted.low[-1],
        "misfit": not fit.fits,
        "inseparable": bool(fit.inseparable(rounds.whole)),
        "sweeps": game.games / case.trials,
        "runs": game.runs,
    }


def _logistic(x):
    return 1 / (1 + np.exp(-x))


_SHARES = np.linspace(0, 1, 10_001)
_LEVELS = np.array([-1.5, -0.5, 0, 0.5, 1, 2, 0.3])
_MANY_LEVELS = np.append(np.linspace(-3, 4, 60), 0.3)
_VOCABULARY = [10, 20, 35, 40, 50, 55, 60, 70]


def _skill(skill):
    return _logistic(4 * skill - 2 - _LEVELS)


def _scores(level):
    return 80 + 5 * _LEVELS + (4 + _LEVELS) * np.searchsorted(_VOCABULARY, level, "right")


def _four(a, b, c, d):
    x = np.linspace(-1, 1, 13)[[*range(6), *range(7, 13), 6]]
    return _logistic(3 * a - 1.5 + 2 * b * x - 2 * c * x**2 + d * np.sin(6 * x) * (0.5 + a))


def _other_game(rng):
    """Here the enemies' hit points are not what the model has."""
    enemies = [(round(hp * rng.uniform(0.85, 1.15)), *rest) for hp, *rest in LADDER]
    return np.array([win_chance((40, 70, 4, 9), enemy) for enemy in enemies])


CASES = {
    "duel: hero.hit": Case(ladder, [range(40, 101)], [70]),
    "duel: 100 players": Case(ladder, [range(40, 101)], [63], players=100),
    "duel: 100,000 players, 1,000 trials": Case(ladder, [range(40, 101)], [63], players=100_000, trials=1000),
    "duel: at the range's end": Case(ladder, [range(70, 101)], [70]),
    "duel: a range of 1 to 1,000": Case(lambda hp: ladder(hp=hp), [range(1, 1001)], [40]),
    "duel: hero.hit and hero.hp": Case(ladder, [range(40, 101), range(20, 71)], [70, 40], players=20_000),
    "duel: another game": Case(ladder, [range(40, 101)], [70], real=_other_game),
    "a decimal skill": Case(_skill, [_SHARES], [0.62]),
    "a decimal skill, 100,000 players": Case(_skill, [_SHARES], [0.62], players=100_000, trials=2000),
    "rates of 0.1-3%": Case(lambda skill: _logistic(4 * skill - 7.5 - _LEVELS), [_SHARES], [0.62], 500),
    "60 levels, 20 players": Case(lambda s: _logistic(4 * s - 2 - _MANY_LEVELS), [_SHARES], [0.62], 20, 2000),
    "60 levels, 100,000 players": Case(
        lambda s: _logistic(4 * s - 2 - _MANY_LEVELS), [_SHARES], [0.62], 100_000, 2000
    ),
    "means, a knob that acts in steps": Case(_scores, [range(10, 71)], [35], 200, 1500, sd=9),
    "means, 8 players": Case(lambda skill: 100 * _skill(skill), [_SHARES], [0.62], 8, 2000, sd=20),
    "only the product matters": Case(lambda a, b: _skill(a * b), [_SHARES, _SHARES], [0.8, 0.6]),
    "four knobs": Case(_four, [_SHARES] * 4, [0.6, 0.4, 0.5, 0.3], players=2000),
}
