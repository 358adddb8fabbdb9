"""Moves many knobs at once, as a roster needs, by taking each target to follow each knob in a straight line.

It measures the slopes, solves for the smallest change that would meet every band, and plays that. What the
play shows corrects the slopes (Broyden's method), so a few rounds do what single moves need hundreds for.
"""

from typing import NamedTuple

import numpy as np

from steelyard.experiments.changes.knobs import Knob
from steelyard.verbs.search.evaluator import Evaluator
from steelyard.verbs.search.objective import CHANGE_COST, Candidate, put

_SURVEYS = (4, 8, 16)  # The slopes are measured afresh up to this often, over this fraction of each range.
_ROUNDS = 4  # This many answers are tried with each measurement.
_SAFETY = 1.75  # An answer stays this many half-widths of the interval away from a band's edge,
_MOST_MARGIN = 0.4  # but no more than this share of the band's width.
_MISS_COST = 100  # Missing a band by its width counts as moving this many knobs over their whole range.
_MOST_NODES = 500  # This limits the solver's work. A limit in seconds would not repeat.


class _Goals(NamedTuple):
    """For each figure that a band judges: its key, its present value, and the ends to keep it between."""

    keys: list[tuple[int, str]]
    values: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    widths: np.ndarray


class LinearSearch:
    """Works on places: the index of each knob's value among its legal ones."""

    def __init__(self, evaluator: Evaluator, current: Candidate) -> None:
        self._evaluator, self._knobs, self._current = evaluator, evaluator.knobs, current
        self._lasts = np.array([knob.size - 1 for knob in self._knobs])
        self._start = self._places(current)

    def run(self) -> Candidate:
        """Return the first candidate that is inside, or else the one that missed least."""
        evaluator, here = self._evaluator, self._current
        if here not in evaluator.tried:
            return here
        for fraction in _SURVEYS:
            evaluator.measure([here], evaluator.full)
            here = self._follow(here, fraction)
            if evaluator.verdict(here) == "inside":
                break
        return here

    def _follow(self, here: Candidate, fraction: int) -> Candidate:
        """Measure the slopes around a candidate, and return the best one that they lead to."""
        evaluator, goals = self._evaluator, self._goals(here)
        if not goals.keys:
            return here
        slopes = self._slopes(here, goals.keys, fraction)
        seen = [here]
        for _ in range(_ROUNDS):
            answer = self._solve(goals, slopes, self._places(seen[-1]))
            if answer in seen or not evaluator.add([answer]):
                break
            evaluator.measure([answer], evaluator.full)
            if evaluator.verdict(answer) == "inside":
                return answer
            move = (self._places(answer) - self._places(seen[-1])).astype(float)
            seen.append(answer)
            values = self._values(answer, goals.keys)
            if np.isnan(values).any() or not move.any():
                break
            weights = move / np.maximum(self._lasts, 1) ** 2 * (slopes != 0)  # No slope arises from nothing.
            totals = weights @ move
            shares = weights / np.where(totals == 0, 1, totals)[:, None]
            slopes = slopes + (values - goals.values - slopes @ move)[:, None] * shares
            goals = goals._replace(values=values)
        return min(seen, key=evaluator.miss)

    def _goals(self, here: Candidate) -> _Goals:
        keys, figures = [], []
        for (place, metric), reading in self._evaluator.figures(here).items():
            target, value = self._evaluator.targets[place], reading["value"]
            if value is None:
                continue
            ends = [end for end in (reading["low"], reading["high"]) if end is not None]
            margin = _SAFETY * max((abs(end - value) for end in ends), default=0)
            margin = min(margin, _MOST_MARGIN * target.width)
            low = -np.inf if target.band.low is None else target.band.low + margin
            high = np.inf if target.band.high is None else target.band.high - margin
            if low > high:  # The band is a single value.
                low = high = (low + high) / 2
            if here == self._current and reading["verdict"] == "inside":  # It need not move for its own sake.
                low, high = min(low, value), max(high, value)
            keys.append((place, metric))
            figures.append((value, low, high, target.width))
        return _Goals(keys, *np.array(figures).reshape(-1, 4).T)

    def _values(self, candidate: Candidate, keys: list[tuple[int, str]]) -> np.ndarray:
        """Return a candidate's figures, with NaN for each that it lacks."""
        figures = self._evaluator.figures(candidate) if candidate in self._evaluator.tried else {}
        return np.array([figures[key]["value"] if key in figures else None for key in keys], np.float64)

    def _slopes(self, here: Candidate, keys: list[tuple[int, str]], fraction: int) -> np.ndarray:
        """Return what one place of each knob does to each figure, indexed [figure, knob]."""
        evaluator, places = self._evaluator, self._places(here)
        strides = np.maximum(self._lasts // fraction, 1)
        ends = [np.maximum(places - strides, 0), np.minimum(places + strides, self._lasts)]
        sides = [[put(here, i, knob.at(int(end[i]))) for i, knob in enumerate(self._knobs)] for end in ends]
        evaluator.measure(evaluator.add([*sides[0], *sides[1]]), max(evaluator.full - 1, 0))
        values = self._values(here, keys)[:, None]
        rises, runs = np.zeros((2, len(keys), len(places)))
        for sign, end, side in zip((-1, 1), ends, sides):
            moved = np.array([self._values(candidate, keys) for candidate in side]).T - values
            rises += sign * np.nan_to_num(moved)
            runs += sign * (end - places) * ~np.isnan(moved)
        fed = np.array([[i in evaluator.knobs_of[place] for i in range(len(places))] for place, _ in keys])
        return rises / np.maximum(runs, 1) * fed

    def _solve(self, goals: _Goals, slopes: np.ndarray, places: np.ndarray) -> Candidate:
        """Return the cheapest candidate that the slopes put inside, or as near to it as they allow."""
        from scipy import sparse
        from scipy.optimize import Bounds, LinearConstraint, milp

        knobs, figures = len(places), len(goals.keys)
        at_start = goals.values + slopes @ (self._start - places)
        scaled, spans = sparse.coo_array(slopes / goals.widths[:, None]), np.maximum(self._lasts, 1)
        each_knob, each_figure = sparse.eye_array(knobs), sparse.eye_array(figures)
        # The unknowns are each knob's places up, its places down and whether it moves, then each miss twice.
        rows = sparse.block_array(
            [
                [scaled, -scaled, None, each_figure, -each_figure],
                [each_knob, each_knob, sparse.diags_array(-spans.astype(float)), None, None],
            ]
        )
        least = np.append((goals.lows - at_start) / goals.widths, np.full(knobs, -np.inf))
        most = np.append((goals.highs - at_start) / goals.widths, np.zeros(knobs))
        limits = [self._lasts - self._start, self._start, np.ones(knobs), np.full(2 * figures, np.inf)]
        costs = [1 / spans, 1 / spans, np.full(knobs, CHANGE_COST), np.full(2 * figures, _MISS_COST)]
        solved = milp(
            np.concatenate(costs),
            integrality=np.arange(3 * knobs + 2 * figures) < 3 * knobs,
            bounds=Bounds(0, np.concatenate(limits)),
            constraints=LinearConstraint(rows, least, most),
            options={"node_limit": _MOST_NODES},
        )
        if solved.x is None:
            return self._current
        moves = np.rint(solved.x[:knobs] - solved.x[knobs : 2 * knobs]).astype(int).tolist()
        return tuple(
            knob.at(int(start) + move) if move else value
            for knob, start, move, value in zip(self._knobs, self._start, moves, self._current)
        )

    def _places(self, candidate: Candidate) -> np.ndarray:
        return np.array(list(map(_nearest_place, self._knobs, candidate)))


def _nearest_place(knob: Knob, value: float) -> int:
    return min(knob.place(value), knob.size - 1)
