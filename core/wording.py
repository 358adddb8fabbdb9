"""Writes numbers and labels as people read them, with no more digits than an interval supports."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any


def count(n: int, noun: str) -> str:
    """Write a number with its noun, such as "1 cell" or "2,000 cells"."""
    return f"{n:,} {noun}" + ("" if n == 1 else "s")


def measure(row: Mapping[str, Any]) -> str:
    """Name what a row measures: its metric, followed by its statistic unless that is the mean."""
    return row["metric"] + f" {row['stat']}" * (row["stat"] != "mean")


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
    """Return the decimal places that show an interval's width to one or two digits, if it has a width."""
    if low is None or high is None or not 0 < high - low < math.inf:
        return None
    return min(max(0, 1 - math.floor(math.log10((high - low) * (100 if rate else 1) * 1.5))), 12)


def number(value: float | None, places: int | None, rate: bool, *, sign: bool = False) -> str:
    """Write a number to `places` decimals. A rate is written in percent, but without the % sign."""
    if value is None:
        return "?"
    value, plus = value * (100 if rate else 1), "+" * sign
    if places is None or abs(value) >= 1e12 or 0 < abs(value) < 1e-9:
        return f"{value:{plus},.{4 if places is not None else 7}g}"
    return f"{value:{plus}z,.{places}f}"


def estimate(
    value: float | None, low: float | None, high: float | None, rate: bool, *, sign: bool = False
) -> str:
    """Write a value with its interval, such as "50.4% [50.1, 50.7]"."""
    if value is None:
        return "n/a"
    places = decimals(low, high, rate)
    middle, start, end = (number(each, places, rate, sign=sign) for each in (value, low, high))
    return middle + "%" * rate + ("" if low == high == value else f" [{start}, {end}]")


def band(low: float | None, high: float | None, rate: bool) -> str:
    """Write a band, such as "45-55%" or "at most 12"."""
    start, end = (number(each, None, rate) + "%" * rate for each in (low, high))
    if low is None:
        return "" if high is None else f"at most {end}"
    return f"at least {start}" if high is None else f"{start.rstrip('%')}{'-' if low >= 0 else ' to '}{end}"
