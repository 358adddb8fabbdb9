"""Reads the axes of a sweep. An axis is counted before any of it is built."""

import json
import math
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from typing import Any

from steelyard.core.errors import suggest
from steelyard.experiments.planning.names import Choice, ParamNames
from steelyard.experiments.planning.row_axes import RowAxis
from steelyard.experiments.planning.table_fills import Edits
from steelyard.sims.params import Param, percent
from steelyard.sims.rng import Rng

_FINE_STEPS = 1_000_000  # A sampled range with no step is cut into this many.
_MOST_MULTIPLES = 10_000
_TWELVE_DIGITS = Context(prec=12)


@dataclass(frozen=True)
class NumberRange:
    """The values of `{ from, to, step }`. It steps in decimal, so no value has a rounding error."""

    first: Decimal
    step: Decimal
    size: int
    whole: bool
    notice: str = ""  # If the steps miss `to`, this says so.

    def __getitem__(self, i: int) -> int | float:
        value = self.first + i * self.step
        return int(value) if self.whole else float(value)

    @property
    def stride(self) -> int | float:
        return int(self.step) if self.whole else float(self.step)

    @classmethod
    def read(cls, keys: Mapping[str, Any], *, fine: bool = False, decimals: bool = False) -> "NumberRange":
        """Read a range, or raise ValueError.

        With `fine`, a range of decimals needs no step. With `decimals`, one that has no step is such a range
        even if its ends are whole.
        """
        for key in keys:
            if key not in ("from", "to", "step"):
                raise ValueError(f'unknown key "{key}". {suggest(key, ["from", "to", "step", "times"])}')
        if "from" not in keys or "to" not in keys:
            raise ValueError("a range needs both ends: { from = 1, to = 9, step = 2 }")
        first, last, step = (_decimal(key, keys.get(key, 1)) for key in ("from", "to", "step"))
        whole = all(isinstance(value, int) for value in keys.values()) and not (
            decimals and "step" not in keys
        )
        if "step" not in keys and not whole:
            if not fine:
                raise ValueError("a range of decimals needs a step, such as step = 0.05")
            step = (last - first) / _FINE_STEPS or step
        if step == 0:
            raise ValueError("step is 0, so the range never ends. Use a step above 0")
        if (last - first) * step < 0:
            raise ValueError(
                f"from {first} to {last} by {step} is empty. Swap the ends, or change the step's sign"
            )
        steps = int((last - first) / step)
        notice = ""
        if (end := first + steps * step) != last:
            notice = f"steps of {step} from {first} end at {end.normalize():f}, so {last} is not reached"
        return cls(first, step, steps + 1, whole, notice)


def geometric_range(keys: Mapping[str, Any], *, rounded: bool = False) -> tuple[list[int | float], str]:
    """Return the values of `{ from, to, times }`, with a notice if they miss `to`, or raise ValueError."""
    if "step" in keys:
        raise ValueError("a range takes step or times, and not both. Remove one")
    NumberRange.read({key: 1 for key in keys if key != "times"})  # This checks the keys' names.
    first, last, times = (_decimal(key, keys[key]) for key in ("from", "to", "times"))
    if first * last <= 0:
        raise ValueError("with times, neither end may be 0 or differ in sign. Try from = 1, or use step")
    if times <= 0 or times == 1:
        raise ValueError(f"times is {times}, so the range never ends. Use one such as times = 2")
    steps = math.floor((last / first).ln() / times.ln() + Decimal("1e-9"))
    if steps < 0:
        raise ValueError(f"from {first} to {last} times {times} is empty. Swap the ends")
    if steps >= _MOST_MULTIPLES:
        raise ValueError(f"it has {steps + 1:,} values, and the limit is {_MOST_MULTIPLES:,}. Raise times")
    exact = [first * times**i for i in range(steps + 1)]
    values: list[int | float]
    if rounded or (isinstance(keys["from"], int) and all(each == int(each) for each in exact)):
        values = list(dict.fromkeys(map(round, exact)))
    else:
        values = [float(_TWELVE_DIGITS.plus(each)) for each in exact]
    if math.isclose(values[-1], last):
        return values, ""
    return values, f"multiplying {first} by {times} ends at {values[-1]}, so {last} is not reached"


def _decimal(key: str, value: Any) -> Decimal:
    number = percent(value) if isinstance(value, str) else value
    if type(number) not in (int, float) or not Decimal(str(number)).is_finite():
        raise ValueError(f"{key} must be a number, got {json.dumps(value, default=str)}")
    return Decimal(str(number))


@dataclass(frozen=True)
class SweepAxis:
    """One key under `vary`. `choice(i)` returns what its value number i gives a cell."""

    name: str
    size: int
    choice: Callable[[int], Choice]
    notice: str = ""
    rows: RowAxis | None = None  # An axis with `choose`, `leave_out` or `add` has this.


def read_row_axis(
    param_names: ParamNames,
    name: str,
    written: Mapping[str, Any],
    edits: Edits,
    *,
    sampled: bool,
    baseline: Any = None,
    only: Any = None,
) -> SweepAxis:
    """Read an axis that fills a list of rows. `only` is what `--set` gives in place of its values."""
    rows = RowAxis(param_names, name, written, edits)
    if only is not None:
        return _listed_axis(name, rows.choices_named(only), rows=rows)
    size, choice = rows.values(baseline, sampled=sampled)
    choice(size - 1)  # This shows whether the parameter takes such a list.
    return SweepAxis(name, size, choice, rows.notice, rows)


def read_axis(param_names: ParamNames, name: str, written: Any, *, sampled: bool) -> SweepAxis:
    """Read any other key under `vary`, or raise ValueError with the cure."""
    if param_names.is_form(name, written) and "table" not in written:
        kinds = {_number_kind(param) for param in param_names.params_set_by(name)}
        if "times" in written:
            multiples, notice = geometric_range(written, rounded="int" in kinds)
            return _listed_axis(name, [param_names.choose(name, value) for value in multiples], notice)
        numbers = NumberRange.read(
            written, fine=sampled and "int" not in kinds, decimals=sampled and kinds == {"float"}
        )
        for end in (0, numbers.size - 1):
            param_names.choose(name, numbers[end])
        return SweepAxis(name, numbers.size, lambda i: param_names.choose(name, numbers[i]), numbers.notice)
    param = param_names.params.get(name)
    values = written if isinstance(written, list) else [written]  # A string is one value.
    if param_names.is_form(name, written) and not param_names.is_one_list(name, written):
        table, rows = param_names.table(written)
        values = [{"table": table.name, "row": row} for row in rows]
    elif param and param.item and not param.item.item and values and not isinstance(values[0], list | dict):
        raise ValueError(
            f"it takes a list, so its axis is a list of lists: [{json.dumps(written, default=str)}, ...]"
        )
    return _listed_axis(name, [param_names.choose(name, value) for value in values if written != {}])


def _listed_axis(
    name: str, choices: Sequence[Choice], notice: str = "", rows: RowAxis | None = None
) -> SweepAxis:
    if not choices:
        raise ValueError("the axis is empty. Give it at least one value")
    seen = set()
    for choice in choices:
        if (label := json.dumps(list(choice.labels.values()), ensure_ascii=False, default=str)[1:-1]) in seen:
            raise ValueError(f"the label {label} appears twice. Remove the duplicate")
        seen.add(label)
    return SweepAxis(name, len(choices), choices.__getitem__, notice, rows)


def _number_kind(param: Param) -> str:
    """Return a parameter's kind. One that declares none takes decimals if its default is one."""
    return "float" if param.kind == "any" and type(param.default) is float else param.kind


def latin_hypercube(axes: Sequence[SweepAxis], count: int) -> Iterator[tuple[int, ...]]:
    """Return points on the axes, such that each of `count` equal slices of every axis is used once.

    They do not depend on the spec's seed, so runs with different seeds have the same cells.
    """
    columns = []
    for axis in axes:
        rng = Rng(zlib.crc32(axis.name.encode()))
        slices = list(range(count))
        rng.shuffle(slices)
        edges = [(each * axis.size // count, (each + 1) * axis.size // count) for each in slices]
        columns.append([low + int(rng.random() * (high - low)) for low, high in edges])
    return iter(sorted(set(zip(*columns)))) if axes else iter([()])
