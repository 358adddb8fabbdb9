"""Finds the numbers that `tune` and `sensitivity` may move, and the parameters that each one feeds."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from steelyard.core.errors import at, key_text, suggest
from steelyard.experiments.changes.knob_names import KnobNames, Slots, is_pattern, written_knobs
from steelyard.experiments.changes.knob_values import Number, is_number, read_values, usual_step
from steelyard.experiments.experiment import Experiment
from steelyard.experiments.planning.axes import NumberRange
from steelyard.experiments.planning.cells import Slot
from steelyard.experiments.planning.entries import entry_at, with_entry
from steelyard.experiments.planning.plan import SweepPlan
from steelyard.experiments.spec import SweepSpec
from steelyard.results.format.bands import BASELINE
from steelyard.sims.params import Param

Params = dict[str, Any]


@dataclass(frozen=True)
class Knob:
    """A number that may be moved, with its legal values and its slots in each cell."""

    name: str  # The spec writes it this way.
    label: str  # Its table or model writes it this way.
    values: NumberRange | list[Number] | None  # These rise. They are None if the spec gives none.
    slots: Slots

    @property
    def param(self) -> Param:
        """What the first parameter or entry that it feeds takes."""
        return next(iter(self.slots.values()))[0].param

    @property
    def size(self) -> int:
        return self.values.size if isinstance(self.values, NumberRange) else len(self.values or ())

    def at(self, i: int) -> Number:
        """Return the legal value with this index."""
        assert self.values
        return self.plain(self.values[i])

    def plain(self, value: Number) -> Number:
        """Return the value as the type of number that the knob's parameter takes."""
        kind = self.param.kind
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
        step = self.values.step if self.values else usual_step(value, self.param)
        whole = isinstance(value, int) and step == int(step)
        moved = [(int if whole else float)(Decimal(str(value)) + each) for each in (step, -step)]
        return sorted(
            moved, key=lambda v: bool(self.values) and not self.at(0) <= v <= self.at(self.size - 1)
        )


def value_in(params: Params, slot: Slot) -> Any:
    return entry_at(params[slot.name], slot.path)


def with_value(sweep_plan: SweepPlan, params: Params, slots: Sequence[Slot], value: Number) -> Params:
    """Return a copy of `params` with `value` in the slots. Raise ValueError if a parameter refuses it."""
    params = dict(params)
    for slot in slots:
        plain = sweep_plan.param_names.plain(slot.param, value)
        params[slot.name] = with_entry(params[slot.name], slot.path, plain)
    return params


def read_knobs(
    experiment: Experiment, sweep_plans: Sequence[SweepPlan], *, fitted: bool = False
) -> list[Knob]:
    """Read and check the knobs under [tune], or if `fitted` those under [calibrate].

    A name beats a pattern that it fits.
    """
    spec = experiment.spec
    place, keys = ("calibrate, fit", spec.calibrate.fit) if fitted and spec.calibrate else ("tune", spec.tune)
    names = KnobNames(sweep_plans)
    knobs: dict[str, Knob] = {}
    written = list(written_knobs(keys))
    for key, values in sorted(written, key=lambda pair: is_pattern(pair[0])):
        with at(f"{experiment.shown}: {place} {key_text(key)}"):
            if is_pattern(key):
                new = [
                    _read_match(names, label, values, sweep_plans, fitted) for label in names.matching(key)
                ]
            elif (label := sweep_plans[0].sweep_cells.label(key)) in knobs:
                raise ValueError("it is given twice. Remove one")
            else:
                new = [_read_knob(names, key, label, values, sweep_plans, fitted)]
            if isinstance(values, dict) and "within" in values and all(knob.size == 1 for knob in new):
                raise ValueError("no other value lies so near today's. Widen it, or give `from` and `to`")
            knobs |= {knob.label: knob for knob in new if knob.label not in knobs}
    return list(knobs.values())


def _read_match(
    names: KnobNames, label: str, written: Any, sweep_plans: Sequence[SweepPlan], fine: bool
) -> Knob:
    with at(f"for {label}"):
        return _read_knob(names, label, label, written, sweep_plans, fine)


def _read_knob(
    names: KnobNames, name: str, label: str, written: Any, sweep_plans: Sequence[SweepPlan], fine: bool
) -> Knob:
    slots = names.slots(label)
    if not slots:
        raise ValueError(_why_unknown(name, sweep_plans))
    today = [names.value(place, held[0]) for place, held in slots.items()]
    for value in today:
        if isinstance(value, dict | list):
            raise ValueError(f'it holds several values. Name one of them, or all as "{name}.*"')
        if not is_number(value):
            raise ValueError(f"only a number can be a knob, and it is {value!r}")
    knob = Knob(
        name, label, read_values(written, today, next(iter(slots.values()))[0].param, fine=fine), slots
    )
    _check_values(knob, sweep_plans)
    return knob


def refuse_overlap(knobs: Sequence[Knob]) -> None:
    """Raise ValueError if two knobs set the same parameter."""
    setters: dict[object, str] = {}
    for knob in knobs:
        for spot in ((place, slot.name, slot.path) for place, own in knob.slots.items() for slot in own):
            if (other := setters.setdefault(spot, knob.name)) != knob.name:
                raise ValueError(f'"{other}" and "{knob.name}" set the same parameter. Remove one.')


def without_knob_axes(
    experiment: Experiment, sweep_plans: Sequence[SweepPlan], *, fitted: bool = False
) -> tuple[Experiment, dict[str, list[str]]]:
    """Return the experiment with no sweep varying a knob, and by sweep the knobs that it did vary."""
    labels = [knob.label for knob in read_knobs(experiment, sweep_plans, fitted=fitted)]
    varied = {d.sweep.name: [label for label in labels if label in d.sweep_cells.labels] for d in sweep_plans}
    sweeps = [_without(sweep_plan, labels) for sweep_plan in sweep_plans]
    return replace(experiment, spec=experiment.spec.model_copy(update={"sweep": sweeps})), varied


def _without(sweep_plan: SweepPlan, labels: Sequence[str]) -> SweepSpec:
    """Return the sweep without its axes on these knobs.

    A band, a baseline or an `exclude` that names a knob's value goes too: it is not about the answer.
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
    if not is_free(sweep.baseline):
        bands = [band for band in bands if band.against != BASELINE]
    changes = {
        "set": dict(_starting_values(sweep_plan, labels)) | sweep.set,
        "baseline": sweep.baseline if is_free(sweep.baseline) else {},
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


def _why_unknown(name: str, sweep_plans: Sequence[SweepPlan]) -> str:
    if sweep_plans[0].param_names.address(name):
        return "it would change nothing: no parameter of any cell is filled from it"
    if any(sweep_plan.param_names.open for sweep_plan in sweep_plans):
        return "it has no value to start from. Give it one under [sweep.set]"
    known = dict.fromkeys(each for sweep_plan in sweep_plans for each in sweep_plan.param_names.params)
    return f'no model here has a parameter "{name}". {suggest(name, known)}'


def _check_values(knob: Knob, sweep_plans: Sequence[SweepPlan]) -> None:
    """Raise ValueError if a parameter that the knob feeds refuses its values."""
    by_name = {sweep_plan.sweep.name: sweep_plan for sweep_plan in sweep_plans}
    assert knob.values
    few = knob.values if isinstance(knob.values, list) else [knob.values[i] for i in _ends(knob.size)]
    for (sweep, i), slots in knob.slots.items():
        for value in few:
            with_value(by_name[sweep], by_name[sweep].cells[i].params, slots, value)


def _ends(size: int) -> list[int]:
    """Return the indexes of the first two values and the last, which stand for a whole range."""
    return [0, min(1, size - 1), size - 1]
