"""Lists the values that the cells of a plan hold, by each name that a spec may give them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from steelyard.core.errors import suggest
from steelyard.experiments.changes.knob_values import RANGE_KEYS, is_number
from steelyard.experiments.planning.cells import Slot
from steelyard.experiments.planning.entries import entry_at, entry_param, find_path, leaves
from steelyard.experiments.planning.plan import SweepPlan

Place = tuple[str, int]  # It is a sweep's name and the index of a cell in that sweep.
Slots = dict[Place, list[Slot]]
EVERY = "*"


def written_knobs(keys: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each key of [tune] with its dotted name, whether the spec quotes the name or nests its keys."""
    for key, value in keys.items():
        if isinstance(value, dict) and value and not _is_range(value):
            yield from written_knobs(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _is_range(keys: Mapping[str, Any]) -> bool:
    """Tell a range, even a misspelt one, from a group whose members have values of their own."""
    given = [key for key, value in keys.items() if not isinstance(value, dict | list)]
    return any(key in RANGE_KEYS or suggest(key, ["within"]).startswith("Did") for key in given)


def is_pattern(name: str) -> bool:
    return EVERY in name.split(".")


def matches(pattern: str, name: str) -> bool:
    """Say whether a name fits a pattern, in which `*` stands for any row, column, key or place."""
    parts = (".+" if part == EVERY else re.escape(part) for part in pattern.split("."))
    return re.fullmatch(r"\.".join(parts), name, re.IGNORECASE) is not None


class KnobNames:
    """Finds the slots that a name stands for: those of a parameter, a table's value or an entry."""

    def __init__(self, sweep_plans: Sequence[SweepPlan]) -> None:
        self._sweep_plans = {sweep_plan.sweep.name: sweep_plan for sweep_plan in sweep_plans}
        self._first = sweep_plans[0]
        self._by_label: dict[str, Slots] = defaultdict(lambda: defaultdict(list))
        for sweep, sweep_plan in self._sweep_plans.items():
            for cell, slots in enumerate(sweep_plan.sweep_cells.slots):
                for slot in slots:
                    for label in filter(None, (slot.source, None if slot.path else slot.name)):
                        self._by_label[label][sweep, cell].append(slot)

    def value(self, place: Place, slot: Slot) -> Any:
        return entry_at(self._sweep_plans[place[0]].cells[place[1]].params[slot.name], slot.path)

    def slots(self, label: str) -> Slots:
        """Return the slots by cell. Raise ValueError if it names an entry that no cell has."""
        found, error = dict(self._by_label.get(label, {})), None
        for sweep, sweep_plan in self._sweep_plans.items():
            holder = sweep_plan.param_names.holder(label)
            for place in self._by_label.get(holder.name, ()) if holder else ():
                if holder and place[0] == sweep:
                    try:
                        found[place] = [_entry_slot(sweep_plan, place[1], holder.name, label)]
                    except ValueError as missing:
                        error = missing
        if error and not found:
            raise error
        return found

    def numbers(self, label: str) -> Slots:
        """Return the slots in those cells where the name stands for a number."""
        held = self.slots(label).items()
        return {
            place: slots
            for place, slots in held
            if slots[0].param.kind in ("int", "float", "any") and is_number(self.value(place, slots[0]))
        }

    def within(self, name: str) -> list[str]:
        """List the names of the numbers in a parameter. One that a table gives goes by the table's name."""
        names: dict[str, None] = {}
        seen = set()
        for (sweep, cell), slots in self._by_label.get(name, {}).items():
            value = self.value((sweep, cell), slots[0])
            if id(value) in seen:  # Most cells share one list.
                continue
            seen.add(id(value))
            own = self._sweep_plans[sweep].sweep_cells.slots[cell]
            sources = {slot.path: slot.source for slot in own if slot.name == name and slot.path}
            for label, path, entry in leaves(name, value):
                if is_number(entry):
                    names[sources.get(path) or label] = None
        return list(names)

    def matching(self, pattern: str) -> list[str]:
        """List the labels of the numbers that fit a pattern, or raise ValueError if none does."""
        param_names = self._first.param_names
        if table := next((t for key, t in param_names.tables.items() if pattern.startswith(f"{key}.")), None):
            start, _, column = pattern.partition(f".{EVERY}.")
            if start == table.name and EVERY not in column:  # Spell the column as the table's values do.
                address = param_names.address(f"{table.name}.{table.rows[0]}.{column}")
                pattern = f"{table.name}.{EVERY}.{address.column if address else column}"
            labels = [f"{table.name}.{row}.{column}" for row in table.rows for column in table.columns]
        else:
            labels = self._entry_labels()
        fitting = [label for label in labels if matches(pattern, label)]
        if found := [label for label in fitting if self.numbers(label)]:
            return found
        if fitting:
            raise ValueError("it would change nothing: no cell takes a number from there")
        starred = dict.fromkeys(_starred(label, pattern) for label in [*self._by_label, *labels])
        patterns = [name for name in starred if is_pattern(name)]
        raise ValueError(f"it fits no name. {suggest(pattern, patterns)}")

    def _entry_labels(self) -> list[str]:
        """List the parameters and their entries, each by the parameter's own name."""
        labels: dict[str, None] = {}
        for sweep_plan in self._sweep_plans.values():
            values = {(name, id(v)): v for cell in sweep_plan.cells for name, v in cell.params.items()}
            for (name, _), value in values.items():
                labels |= dict.fromkeys(label for label, _, _ in leaves(name, value))
        return list(labels)


def _starred(label: str, pattern: str) -> str:
    """Put `*` into a name where the pattern has it."""
    stars = {place for place, part in enumerate(pattern.split(".")) if part == EVERY}
    return ".".join(EVERY if place in stars else part for place, part in enumerate(label.split(".")))


def _entry_slot(sweep_plan: SweepPlan, cell: int, name: str, label: str) -> Slot:
    value = sweep_plan.cells[cell].params[name]
    path = find_path(name, value, label)
    from_table = (
        slot for slot in sweep_plan.sweep_cells.slots[cell] if (slot.name, slot.path) == (name, path)
    )
    return next(from_table, Slot(name, entry_param(sweep_plan.param_names.params[name], value, path), path))
