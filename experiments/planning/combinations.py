"""Counts, numbers and draws the ways to choose some of a table's rows, without building them all."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from steelyard.sims.rng import Rng

Combination = tuple[int, ...]  # These are the places of the chosen rows, and they never fall.

_MOST_COUNTS = 4_000_000
_MOST_SHUFFLED = 20_000
_MOST_MISSES = 20_000  # After this many draws in a row that are over budget, drawing is given up.


class Budget(NamedTuple):
    """What each row costs, and the most that the chosen rows may cost together."""

    costs: Sequence[Fraction]
    limit: Fraction

    def totals(self, size: int, repeat: bool) -> tuple[Fraction, Fraction]:
        """Return the least and the most that `size` rows can cost."""
        costs = sorted(self.costs)
        if repeat:
            return costs[0] * size, costs[-1] * size
        return Fraction(sum(costs[:size])), Fraction(sum(costs[-size:]))


class _WholeBudget(NamedTuple):
    """A budget in whole numbers, of which none is negative."""

    costs: list[int]
    limit: int

    @classmethod
    def of(cls, budget: Budget, size: int) -> "_WholeBudget":
        least = min(budget.costs)
        scale = math.lcm(*(cost.denominator for cost in budget.costs))
        costs = [int((cost - least) * scale) for cost in budget.costs]
        unit = math.gcd(*costs) or 1
        return cls([cost // unit for cost in costs], (budget.limit - least * size) * scale // unit)

    def coarse(self, steps: int) -> "_WholeBudget":
        """Return a budget with a limit below `steps`, which allows all that this one does and maybe more."""
        unit = self.limit // steps + 1
        return _WholeBudget([cost // unit for cost in self.costs], self.limit // unit)


class Combinations:
    """The ways to choose `size` of `rows` rows within some budgets, numbered in the order of a dictionary.

    Where costs are too fine to count by, they are rounded down. Then `is_exact` is false, and some of the
    `count` combinations are over budget. Each budget by itself must allow at least one combination.
    """

    def __init__(self, rows: int, size: int, repeat: bool = False, budgets: Sequence[Budget] = ()) -> None:
        self._rows, self._size, self._step = rows, size, 0 if repeat else 1
        binding = [budget for budget in budgets if budget.totals(size, repeat)[1] > budget.limit]
        self._budgets = [_WholeBudget.of(budget, size) for budget in binding]
        self._coarse = _fitted(self._budgets, _MOST_COUNTS // ((rows + 1) * (size + 1)))
        self.is_exact = self._coarse == self._budgets
        self._ways = self._count_ways()
        self.count = int(self._ways[size, *(budget.limit for budget in self._coarse), 0])

    def __getitem__(self, number: int) -> Combination:
        chosen, first = [], 0
        left = [budget.limit for budget in self._coarse]
        for size in range(self._size, 0, -1):
            ways = self._ways[size, *left]
            from_end = int(ways[first]) - number
            row = bisect_left(range(self._rows + 1), True, first, key=lambda i: ways[i] < from_end) - 1
            number = int(ways[row]) - from_end
            left = [room - budget.costs[row] for room, budget in zip(left, self._coarse)]
            chosen.append(row)
            first = row + self._step
        return tuple(chosen)

    def __iter__(self) -> Iterator[Combination]:
        """Yield every combination that is within budget."""
        return filter(self.fits, map(self.__getitem__, range(self.count)))

    def fits(self, chosen: Combination) -> bool:
        return all(sum(budget.costs[row] for row in chosen) <= budget.limit for budget in self._budgets)

    def sample(self, wanted: int) -> list[Combination]:
        """Draw different combinations within budget, each as likely as any other, and sort them.

        The draws depend on nothing but the rows' number and costs. So both sides of a matchup get the same
        teams, as do runs with different seeds, and a larger sample of many holds a smaller one.
        """
        found: list[Combination] = []
        misses = 0
        for number in self._random_numbers(wanted):
            if self.fits(chosen := self[number]):
                found.append(chosen)
                misses = 0
            elif (misses := misses + 1) > _MOST_MISSES:
                raise ValueError(
                    "too few combinations meet the budget to draw from. Raise it, or limit the `rows`"
                )
            if len(found) == wanted:
                break
        return sorted(found)

    def _random_numbers(self, wanted: int) -> Iterator[int]:
        """Yield the numbers of the combinations in a random order."""
        rng = Rng(self._rows, self._size)
        if self.count <= max(_MOST_SHUFFLED, 2 * wanted):
            numbers = list(range(self.count))
            rng.shuffle(numbers)
            yield from numbers
            return
        seen: set[int] = set()
        words = self.count.bit_length() // 32 + 3  # The spare bits leave the remainder without bias.
        while len(seen) < self.count:
            number = sum(rng.below(2**32) << 32 * word for word in range(words)) % self.count
            if number not in seen:
                seen.add(number)
                yield number

    def _count_ways(self) -> np.ndarray:
        """Count the ways to choose, indexed [how many, room in each budget..., first row that is allowed]."""
        rows, size = self._rows, self._size
        rooms = [budget.limit + 1 for budget in self._coarse]
        is_small = math.comb(rows + size, size) < 2**63
        ways = np.zeros((rows + 1, size + 1, *rooms), np.int64 if is_small else object)
        ways[:, 0] = 1
        for row in reversed(range(rows)):
            ways[row] = ways[row + 1]
            costs = [budget.costs[row] for budget in self._coarse]
            if all(cost < room for cost, room in zip(costs, rooms)):
                before = tuple(slice(cost, None) for cost in costs)
                after = tuple(slice(room - cost) for cost, room in zip(costs, rooms))
                for n in range(1, size + 1):
                    ways[row, n, ...][before] += ways[row + self._step, n - 1, ...][after]
        return np.moveaxis(ways, 0, -1)


def _fitted(budgets: Sequence[_WholeBudget], most: int) -> list[_WholeBudget]:
    """Make the budgets just coarse enough that there are at most `most` ways to leave room in them."""
    fitted = list(budgets)
    order = sorted(range(len(budgets)), key=lambda place: budgets[place].limit)
    for done, place in enumerate(order):
        steps = max(1, int(most ** (1 / (len(budgets) - done))))
        fitted[place] = budgets[place].coarse(steps)
        most //= fitted[place].limit + 1
    return fitted
