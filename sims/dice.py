"""Provides dice notation as a parameter type."""

from __future__ import annotations

import re
from dataclasses import dataclass

from steelyard.sims.rng import Rng

_NOTATION = re.compile(r"\+?(?:(\d*)d(\d+)([+-]\d+)?|(-?\d+))")


@dataclass(frozen=True, init=False)
class Dice:
    """Stands for `count` dice of `sides` sides, plus `bonus`: `Dice("2d6+3")` or `Dice(2, 6, 3)`."""

    count: int
    sides: int
    bonus: int

    def __init__(self, count: int | str, sides: int = 1, bonus: int = 0) -> None:
        if isinstance(count, str):
            count, sides, bonus = _parse(count)
        if not (0 <= count <= 10**6 and 1 <= sides <= 10**9 and abs(bonus) <= 10**15):
            raise ValueError("dice need a count of 0 to 1,000,000 and 1 to 1,000,000,000 sides")
        self.__dict__.update(count=count, sides=sides, bonus=bonus)

    def roll(self, rng: Rng) -> int:
        return rng.dice(self.count, self.sides) + self.bonus

    def __str__(self) -> str:
        if self.count == 0:
            return str(self.bonus)
        return f"{self.count}d{self.sides}" + (f"{self.bonus:+}" if self.bonus else "")


def _parse(text: str) -> tuple[int, int, int]:
    spaced_digits = re.search(r"\d\s+\d", text)
    match = _NOTATION.fullmatch("".join(text.lower().replace("\N{MINUS SIGN}", "-").split()))
    if not match or spaced_digits:
        raise ValueError(f'"{text}" is not dice. Write them like "2d6+3", "d8" or "4"')
    count, sides, bonus, flat = match.groups()
    if flat:
        return 0, 1, int(flat)
    return int(count or 1), int(sides), int(bonus or 0)
