"""Reads the legal values of a knob: a list, `{ from, to, step }`, or `{ within }` around today's value."""

import json
from collections.abc import Collection, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from steelyard.core.errors import suggest
from steelyard.experiments.planning.axes import NumberRange, geometric_range
from steelyard.sims.params import Param, percent

Number = int | float
RANGE_KEYS = ("from", "to", "step", "times", "within")
_MOST_SINGLE_STEPS = 100  # A whole number up to this steps by 1.


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def read_values(
    written: Any, today: Collection[Number], param: Param, *, fine: bool = False
) -> NumberRange | list[Number]:
    """Return the values in rising order. `today` has the knob's present values, which may differ by cell.

    With `fine`, a range that has no step gets the smallest one that could matter.
    """
    if isinstance(written, list) and written and all(map(is_number, written)):
        return sorted(set(written))
    if not isinstance(written, dict):
        raise ValueError(
            'give its legal values, as { from = 20, to = 60, step = 1 }, { within = "25%" } or a list'
        )
    for key in written:
        if key not in RANGE_KEYS:
            raise ValueError(f'unknown key "{key}". {suggest(key, RANGE_KEYS)}')
    if fine and written.keys().isdisjoint(("step", "times")):
        written = written | {"step": _fine_step(written, today, param)}
    if "within" in written:
        return _around(written, today, param)
    if "times" in written:
        return sorted(geometric_range(written, rounded=param.kind == "int")[0])
    numbers = NumberRange.read(written)
    last = numbers.first + (numbers.size - 1) * numbers.step
    return replace(numbers, first=min(numbers.first, last), step=abs(numbers.step))


def usual_step(value: Number, param: Param) -> Decimal:
    """Return the step of a knob that has no range in the spec.

    It is the power of ten that is 1-10% of the value, or of the parameter's range if the value is 0.
    A small whole number steps by 1.
    """
    if isinstance(value, int) and abs(value) <= _MOST_SINGLE_STEPS:
        return Decimal(1)
    low, high = param.low, param.high
    size = abs(value) or (min(high - low, 10) if low is not None and high is not None else 0) or 1
    return _tenth_of(Decimal(str(size)))


def _fine_step(written: Mapping[str, Any], today: Collection[Number], param: Param) -> Number:
    """Return 1 for a whole number, and else about a millionth of the range."""
    if "within" in written:
        ends = [0, max(map(abs, today))]
    else:
        numbers = NumberRange.read(written, fine=True)
        ends = [numbers[0], numbers[numbers.size - 1]]
    is_untyped_decimal = param.kind == "any" and float in map(type, [*today, *ends])
    if param.kind != "float" and not is_untyped_decimal:
        return 1
    return float(_tenth_of(Decimal(str(ends[1] - ends[0])) or Decimal(1)) / 10_000)


def _tenth_of(size: Decimal) -> Decimal:
    """Return the power of ten that is 1-10% of `size`."""
    return Decimal(10) ** (size.adjusted() - 1)


def _around(written: Mapping[str, Any], today: Collection[Number], param: Param) -> NumberRange:
    """Return the values within a share of today's that the parameter accepts. Today's is among them."""
    if written.keys() & {"from", "to", "times"}:
        raise ValueError("give either `within`, or `from` and `to`")
    share = _share(written["within"])
    least, most = Decimal(str(min(today))), Decimal(str(max(today)))
    low, high = least - abs(least) * share, most + abs(most) * share
    whole = all(isinstance(value, int) for value in today)
    step = max(_tenth_of((high - low) / 2 or Decimal(1)), Decimal(whole))
    if "step" in written:
        step = abs(NumberRange.read({"from": 0, "to": 0, "step": written["step"]}).step)
    if param.low is not None:
        low = max(low, Decimal(str(param.low)))
    if param.high is not None:
        high = min(high, Decimal(str(param.high)))
    below, above = int((least - low) / step), int((high - least) / step)
    return NumberRange(least - below * step, step, below + above + 1, whole and step == int(step))


def _share(written: Any) -> Decimal:
    share = percent(written) if isinstance(written, str) else written
    if share is None or not is_number(share) or not share > 0 or (share > 1 and share is written):
        shown = json.dumps(written, default=str)
        raise ValueError(f'within is a share of today\'s value, such as "25%" or 0.25, got {shown}')
    return Decimal(str(share))
