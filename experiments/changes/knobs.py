"""Finds the numbers that `tune` and `sensitivity` may move, and the parameters that each one feeds."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from steelyard.core.errors import at, key_text, suggest
from steelyard.experiments.experiment import Experiment
from steelyard.experiments.planning.axes import NumberRange
from steelyard.experiments.planning.cells import Slot
from steelyard.experiments.planning.plan import SweepPlan
from steelyard.experiments.spec import SweepSpec

Number = int | float
Params = dict[str, Any]
Place = tuple[str, int]  # It is a sweep's name and the index of a cell in that sweep.


@dataclass(frozen=True)
class Knob:
    """A number that may be moved, with its legal values and its slots in each cell."""

    name: str  # The spec writes it this way.
    label: str  # Its table or model writes it this way.
    values: NumberRange | list[Number] | None  # These rise. They are None if the spec gives none.
    slots: dict[Place, list[Slot]]

    @property
    def size(self) -> int:
        return self.values.size if isinstance(self.values, NumberRange) else len(self.values or ())

    def at(self, i: int) -> Number:
        """Return the legal value with this index."""
        assert self.values
        return self.plain(self.values[i])

    def plain(self, value: Number) -> Number:
        """Return the value as the type of number that the knob's parameter takes."""
        kind = next(iter(self.slots.values()))[0].param.kind
        return int(value) if kind == "int" else float(value) if kind == "float" else value

    def place(self, value: Number) -> int:
        """Return the index of the first legal value that is not below `value`, or `size` if none is."""
        return bisect_left(range(self.size), value, key=self.at)

    def share(self, one: Number, other: Number) -> float:
        """Return the distance between two values, as a share of the range."""
        return abs(one - other) / (self.at(self.size - 1) - self.at(0) or 1)

    def one_step(self, value: Number) -> list[Number]:
        """Return the values a step up and a step down, with those within the range first."""
        if isinstance(self.values, list):
            return [v for v in self.values if v > value][:1] + [v for v in self.values if v < value][-1:]
        step = self.values.step if self.values else _usual_step(value, next(iter(self.slots.values()))[0])
        whole = isinstance(value, int) and step == int(step)
        moved = [(int if whole else float)(Decimal(str(value)) + each) for each in (step, -step)]
        return sorted(
            moved, key=lambda v: bool(self.values) and not self.at(0) <= v <= self.at(self.size - 1)
        )


def value_in(params: Params, slot: Slot) -> Any:
    return params[slot.name] if slot.row is None else params[slot.name][slot.row][slot.param.name]


def with_value(sweep_plan: SweepPlan, params: Params, slots: Sequence[Slot], value: Number) -> Params:
    """Return a copy of `params` with `value` in the slots. Raise ValueError if a parameter refuses it."""
    params = dict(params)
    for slot in slots:
        plain = sweep_plan.param_names.plain(slot.param, value)
        if slot.row is not None:
            plain = [
                r | {slot.param.name: plain} if i == slot.row else r for i, r in enumerate(params[slot.name])
            ]
        params[slot.name] = plain
    return params


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def read_knobs(experiment: Experiment, sweep_plans: Sequence[SweepPlan]) -> list[Knob]:
    """Read and check the knobs that the spec lists under [tune]."""
    knobs: dict[str, Knob] = {}
    for name, written in sweep_plans[0].param_names.entries(experiment.spec.tune):
        with at(f"{experiment.shown}: tune {key_text(name)}"):
            label = sweep_plans[0].sweep_cells.label(name)
            if label in knobs:
                raise ValueError("it is given twice. Remove one")
            knobs[label] = Knob(name, label, _read_values(written), _slots(sweep_plans, label))
            _check(knobs[label], sweep_plans)
    return list(knobs.values())


def every_number(sweep_plans: Sequence[SweepPlan]) -> list[Knob]:
    """Return a knob for each numeric parameter of each sweep."""
    knobs = []
    for sweep_plan in sweep_plans:
        for name in sweep_plan.param_names.params:
            slots = {
                place: held
                for place, held in _slots([sweep_plan], name).items()
                if held[0].param.kind in ("int", "float", "any")
                and is_number(sweep_plan.cells[place[1]].params[name])
            }
            knobs += [Knob(name, name, None, slots)] if slots else []
    return knobs


def without_knob_axes(
    experiment: Experiment, sweep_plans: Sequence[SweepPlan]
) -> tuple[Experiment, dict[str, list[str]]]:
    """Return the experiment with no sweep varying a knob, and by sweep the knobs that it did vary."""
    labels = [knob.label for knob in read_knobs(experiment, sweep_plans)]
    varied = {d.sweep.name: [label for label in labels if label in d.sweep_cells.labels] for d in sweep_plans}
    sweeps = [_without(sweep_plan, labels) for sweep_plan in sweep_plans]
    return replace(experiment, spec=experiment.spec.model_copy(update={"sweep": sweeps})), varied


def _without(sweep_plan: SweepPlan, labels: Sequence[str]) -> SweepSpec:
    """Return the sweep without its axes on these knobs.

    A band or an `exclude` that names a knob's value goes too: it is about that value, not about the answer.
    """
    sweep_cells, sweep = sweep_plan.sweep_cells, sweep_plan.spec

    def rest(keys: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: value
            for name, value in sweep_cells.param_names.entries(keys)
            if sweep_cells.label(name) not in labels
        }

    def is_free(keys: Mapping[str, Any]) -> bool:
        return len(rest(keys)) == len(list(sweep_cells.param_names.entries(keys)))

    bands = [band for band in sweep.band if is_free(band.where)]
    changes = {
        "set": dict(_starting_values(sweep_plan, labels)) | sweep.set,
        "vary": rest(sweep.vary),
        "cells": sweep.cells and [rest(cell) for cell in sweep.cells],
        "exclude": list(filter(is_free, sweep.exclude)),
        "band": [band.model_copy(update={"accept": list(filter(is_free, band.accept))}) for band in bands],
    }
    return sweep.model_copy(update=changes)


def _starting_values(sweep_plan: SweepPlan, labels: Sequence[str]) -> Iterator[tuple[str, Any]]:
    """Yield the first value of the axis for each knob that gets a value from nowhere else."""
    for label in labels:
        param = sweep_plan.param_names.params.get(label)
        if param and param.default is None and label in sweep_plan.cells[0].labels:
            if not sweep_plan.sweep_cells.is_filled(label):
                yield label, sweep_plan.cells[0].params[label]


def _read_values(written: Any) -> NumberRange | list[Number]:
    if isinstance(written, list) and written and all(map(is_number, written)):
        return sorted(set(written))
    if not isinstance(written, dict):
        raise ValueError("give its legal values, as { from = 20, to = 60, step = 1 } or a list of numbers")
    numbers = NumberRange.read(written)
    last = numbers.first + (numbers.size - 1) * numbers.step
    return replace(numbers, first=min(numbers.first, last), step=abs(numbers.step))


def _slots(sweep_plans: Sequence[SweepPlan], label: str) -> dict[Place, list[Slot]]:
    return {
        (sweep_plan.sweep.name, i): held
        for sweep_plan in sweep_plans
        for i, slots in enumerate(sweep_plan.sweep_cells.slots)
        if (held := [s for s in slots if label == s.source or (label == s.name and s.row is None)])
    }


def _check(knob: Knob, sweep_plans: Sequence[SweepPlan]) -> None:
    by_name = {sweep_plan.sweep.name: sweep_plan for sweep_plan in sweep_plans}
    if not knob.slots:
        if sweep_plans[0].param_names.address(knob.label):
            raise ValueError("it would change nothing: no parameter of any cell is filled from it")
        known = dict.fromkeys(name for sweep_plan in sweep_plans for name in sweep_plan.param_names.params)
        if any(sweep_plan.param_names.open for sweep_plan in sweep_plans):
            raise ValueError("it has no value to start from. Give it one under [sweep.set]")
        raise ValueError(f'no model here has a parameter "{knob.name}". {suggest(knob.name, known)}')
    assert knob.values
    few = knob.values if isinstance(knob.values, list) else [knob.values[i] for i in _ends(knob.size)]
    for (sweep, i), slots in knob.slots.items():
        params = by_name[sweep].cells[i].params
        if not is_number(value_in(params, slots[0])):
            raise ValueError(f"only a number can be a knob, and it is {value_in(params, slots[0])!r}")
        for value in few:
            with_value(by_name[sweep], params, slots, value)


def _ends(size: int) -> list[int]:
    """Return the indexes of the first two values and the last, which stand for a whole range."""
    return [0, min(1, size - 1), size - 1]


def _usual_step(value: Number, slot: Slot) -> Decimal:
    """Return the step of a knob that has no range in the spec.

    It is 1 for a whole number. For others it is the power of ten that is 1-10% of the value, or of the
    parameter's range if the value is 0.
    """
    if isinstance(value, int):
        return Decimal(1)
    low, high = slot.param.low, slot.param.high
    size = abs(value) or (min(high - low, 10) if low is not None and high is not None else 0) or 1
    return Decimal(10) ** (Decimal(str(size)).adjusted() - 1)
