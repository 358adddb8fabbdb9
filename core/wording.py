"""Writes numbers and labels as people read them, with no more digits than are sure and of use."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

ROUNDING_ERROR = 1e-13  # Two figures that differ by this share of their size differ only by float arithmetic.
_MOST_PLACES = 12


def count(n: int, noun: str) -> str:
    """Write a number with its noun, such as "1 cell" or "2,000 cells"."""
    return f"{n:,} {noun}" + ("" if n == 1 else "s")


def measure(row: Mapping[str, Any]) -> str:
    """Name what a row measures: its metric, followed by its statistic unless that is the mean."""
    stat = "against the baseline" if row["stat"] == "baseline" else row["stat"]
    return row["metric"] + f" {stat}" * (stat != "mean")


def some(items: Sequence[object], most: int, separator: str = ", ") -> str:
    """List at most `most` items, and say how many more there are."""
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return separator.join(map(str, items[:most])) + more


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def size(n: float) -> str:
    """Write a number of bytes, such as "1.5 MB"."""
    power = min(int(math.log10(max(n, 1000)) // 3), 5)
    return f"{n / 1000**power:,.1f} {' kMGTP'[power]}B"


def label(value: Any) -> str:
    """Write text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def labelled(labels: Mapping[str, Any]) -> str:
    """Write a cell's labels, such as "hero = knight, level = 3"."""
    return ", ".join(f"{name} = {label(value)}" for name, value in labels.items())


def decimals(low: float | None, high: float | None, rate: bool) -> int | None:
    """Return the decimal places for a figure with this interval, if the interval has a width.

    They show that width to one or two digits, unless that is finer than anyone would act on.
    """
    if low is None or high is None or not _has_width(low, high):
        return None
    return min(_places_of_width(low, high, rate), _useful_places(max(abs(low), abs(high)), rate))


def _has_width(low: float, high: float) -> bool:
    return ROUNDING_ERROR * max(abs(low), abs(high)) < high - low < math.inf


def _places_of_width(low: float, high: float, rate: bool) -> int:
    return min(max(0, 1 - math.floor(math.log10((high - low) * (100 if rate else 1) * 1.5))), _MOST_PLACES)


def _useful_places(size: float, rate: bool) -> int:
    """Return the places for a tenth of a point or two digits of a rate, or about three digits of a number."""
    if not 0 < size < math.inf:
        return 0
    places = max(1, 1 - math.floor(math.log10(size * 100))) if rate else 2 - math.floor(math.log10(size / 2))
    return min(max(0, places), _MOST_PLACES)


def number(value: float | None, places: int | None, rate: bool, *, sign: bool = False) -> str:
    """Write a number to `places` decimals. A rate is written in percent, but without the % sign."""
    if value is None:
        return "?"
    value, plus = value * (100 if rate else 1), "+" * sign
    if places is None or abs(value) >= 1e12 or 0 < abs(value) < 1e-9:
        return f"{value:{plus},.{4 if places is not None else 7}g}"
    return f"{value:{plus}z,.{places}f}"


def exact(value: float, rate: bool, *, sign: bool = False) -> str:
    """Write a figure that has no interval to about four digits, without zeros at its end."""
    text = number(value, _useful_places(abs(value), rate) + 1, rate, sign=sign)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def estimate(
    value: float | None,
    low: float | None,
    high: float | None,
    rate: bool,
    *,
    sign: bool = False,
    band: Sequence[float | None] | None = None,
) -> str:
    """Write a value with its interval, such as "50.4% [50.1, 50.7]".

    More digits are shown where it takes them to see on which side of the ends of `band` the interval lies.
    """
    if value is None:
        return "n/a"
    unit, places = "%" * rate, decimals(low, high, rate)
    if low is None or high is None or places is None:
        middle, start, end = (
            "?" if each is None else exact(each, rate, sign=sign) for each in (value, low, high)
        )
        return middle + unit + ("" if start == middle == end else f" [{start}, {end}]")
    if rate and not value and not sign:
        places = min(places, 1)  # Nothing came up, so there is no small figure to show.
    scale, ends = 100 if rate else 1, [end for end in band or () if end is not None]

    def is_clear(shown: tuple[float, float]) -> bool:
        pairs = zip((low, high), shown)
        return all((true - end) * (seen - end * scale) > 0 for true, seen in pairs for end in ends)

    shown = _rounded_ends(low * scale, high * scale, places)
    while not is_clear(shown) and places < _places_of_width(low, high, rate):
        places += 1
        shown = _rounded_ends(low * scale, high * scale, places)
    middle = number(value, places, rate, sign=sign)
    start, end = (number(each, places, False, sign=sign) for each in shown)
    if rate and not sign and value < 1 and round(value * 100, places) == 100:
        middle = f">{number(100 - 10**-places, places, False)}"  # It must not read as every game.
    return f"{middle}{unit} [{start}, {end}]"


def _rounded_ends(low: float, high: float, places: int) -> tuple[float, float]:
    """Round an interval's ends. They are rounded outward if the interval would otherwise vanish."""
    if places == _MOST_PLACES:
        return low, high  # They are so small that they are written with an exponent.
    if round(low, places) < round(high, places):
        return round(low, places), round(high, places)
    steps = 10**places
    return math.floor(round(low * steps, 9)) / steps, math.ceil(round(high * steps, 9)) / steps


def band(low: float | None, high: float | None, rate: bool) -> str:
    """Write a band, such as "45-55%" or "at most 12"."""
    start, end = (number(each, None, rate) + "%" * rate for each in (low, high))
    if low is None:
        return "" if high is None else f"at most {end}"
    return f"at least {start}" if high is None else f"{start.rstrip('%')}{'-' if low >= 0 else ' to '}{end}"
