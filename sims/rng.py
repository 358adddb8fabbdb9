"""Provides the random stream of one trial.

The generator is SplitMix64 (Steele, Lea and Flood 2014, with Stafford's Mix13 finaliser). Bounded draws
use Lemire's multiply-and-reject method (2019), so they have no modulo bias. Stored runs replay only while
every method here gives the same numbers: test vectors freeze them.

The methods from `between` on are also what compiled games run, so they keep to what Numba accepts.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import index
from typing import Any

GENERATOR = "splitmix64-lemire-1"
MASK = 2**64 - 1
GAMMA = 0x9E3779B97F4A7C15
STREAM_GAMMA = 0xD1B54A32D192ED03
MAX_STREAMS = 1024
BAD_BOUND = "rng: nothing to draw from (below needs n >= 1, between needs low <= high, dice need sides >= 1)"
TOO_MANY_STREAMS = "rng.stream: one game may use at most 1023 streams"


def mix(z: int) -> int:
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & MASK
    z = (z ^ z >> 27) * 0x94D049BB133111EB & MASK
    return z ^ z >> 31


def seed_key(seed: int) -> int:
    return mix(seed + GAMMA & MASK)


def trial_key(seed: int, trial: int) -> int:
    """Return where a trial's stream starts, which is a hash of the seed and the trial number alone."""
    return mix(seed_key(seed) + (trial + 1) * GAMMA & MASK)


class Rng:
    """Rolls the dice of one game. `Rng(seed, trial)` gives the very stream that this trial meets in a run."""

    __slots__ = ("_key", "_state", "_streams")

    def __init__(self, seed: int = 0, trial: int = 0) -> None:
        self._key = self._state = trial_key(seed, trial)
        self._streams: dict[int, Rng] = {}

    def stream(self, k: int) -> Rng:
        """Return a separate stream for one system of the game. Asking for the same `k` continues it."""
        key = mix(mix(self._key) + (index(k) + 1) * STREAM_GAMMA & MASK)
        if key not in self._streams:
            if len(self._streams) + 1 >= MAX_STREAMS:
                raise ValueError(TOO_MANY_STREAMS)
            child = self._streams[key] = Rng.__new__(type(self))
            child._key = child._state = key
            child._streams = self._streams
        return self._streams[key]

    def below(self, n: int) -> int:
        """Return a whole number from 0 to n - 1."""
        n = index(n)
        if not 0 < n <= MASK:
            raise ValueError(BAD_BOUND)
        while True:
            self._state = state = self._state + GAMMA & MASK
            product = mix(state) * n
            low = product & MASK
            if low >= n or low >= 2**64 % n:
                return product >> 64

    def random(self) -> float:
        """Return a float from 0 up to, but not including, 1."""
        self._state = state = self._state + GAMMA & MASK
        return (mix(state) >> 11) * 2.0**-53

    def between(self, low: int, high: int) -> int:
        """Return a whole number from `low` to `high`, both included."""
        return low + self.below(high - low + 1)

    def chance(self, p: float) -> bool:
        """Return True with probability `p`. It always draws, so a sure thing does not shift later rolls."""
        return self.random() < p

    def dice(self, count: int, sides: int) -> int:
        """Return the sum of `count` dice."""
        total = 0
        for _ in range(count):
            total += 1 + self.below(sides)
        return total

    def normal(self, mean: float = 0.0, sd: float = 1.0) -> float:
        """Return a value from a bell curve. It uses the Box-Muller method, and always draws twice."""
        radius = math.sqrt(-2.0 * math.log(1.0 - self.random()))
        return mean + sd * radius * math.cos(2.0 * math.pi * self.random())

    def weighted(self, weights: Sequence[float] | Any) -> int:
        """Return an index into `weights`, drawn in proportion to them."""
        total = 0.0
        last = -1
        for i in range(len(weights)):
            if not weights[i] >= 0:
                raise ValueError("rng.weighted: a weight is negative or not a number")
            if weights[i] > 0:
                total += float(weights[i])
                last = i
        if last < 0:
            raise ValueError("rng.weighted: at least one weight must be above 0")
        point = self.random() * total
        for i in range(last):
            point -= float(weights[i])
            if point < 0:
                return i
        return last

    def shuffle(self, items: Any) -> None:
        """Shuffle a list or a one-dimensional array in place (Fisher-Yates)."""
        if _has_rows(items):
            raise ValueError("rng.shuffle takes a list or a one-dimensional array: shuffle row numbers")
        for i in range(len(items) - 1, 0, -1):
            j = self.below(i + 1)
            items[i], items[j] = items[j], items[i]


def _has_rows(items: Any) -> bool:
    """Return whether `items` is an array with rows, where a swap would copy one row over the other."""
    return getattr(items, "ndim", 1) > 1
