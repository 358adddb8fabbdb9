"""Puts tuned values back into the spec or the table that they came from."""

import contextlib
import os
import re
import shutil
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from steelyard.core.errors import InputError, SteelyardError
from steelyard.core.files import swap_in, temp_path
from steelyard.core.text import Splice, decode
from steelyard.experiments.changes.knobs import Knob, Number
from steelyard.experiments.experiment import Experiment
from steelyard.experiments.inline.arguments import is_from_python
from steelyard.experiments.planning.cells import SweepCells
from steelyard.experiments.planning.entries import Path, entry_at, find_path, leaves
from steelyard.experiments.planning.plan import Plan, SweepPlan
from steelyard.experiments.tables.table import Spot, Table
from steelyard.results.analysis.tuning import KnobEdit
from steelyard.results.format.manifest import SPECS

_LINE_END = re.compile(r"\r+\n?|\n")


@dataclass
class PendingWrites:
    """The edits that tuning asks for, and each file's new bytes. An unwritten edit is the user's to make."""

    made: list[KnobEdit] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)

    def add(self, knob: Knob, value: Number, place: str, written: bool) -> None:
        self.made.append({"knob": knob.name, "value": value, "place": place, "written": written})


def check_writable(experiment: Experiment) -> None:
    if is_from_python(experiment.file):
        raise InputError(
            "write=True needs a spec's file, as it is. Leave it out, and apply the result yourself."
        )
    if experiment.file.startswith(SPECS):
        raise InputError(
            f"--write: {experiment.name} is a shipped spec. Copy it and its tables into your project, "
            "or leave --write out."
        )


def plan_edits(
    experiment: Experiment,
    plan: Plan,
    changes: Sequence[tuple[Knob, Number]],
    varied: Mapping[str, list[str]],
) -> PendingWrites:
    """Work out where each knob's new value belongs, without writing anything.

    `varied` gives, by sweep, the knobs that the spec makes an axis.
    """
    edits = PendingWrites()
    param_names = plan.sweep_plans[0].param_names
    by_table: dict[Table, list[tuple[Knob, Number, Spot, str]]] = defaultdict(list)
    for knob, value in changes:
        sources: dict[str, None] = {}
        for number, sweep_plan in enumerate(plan.sweep_plans):
            name = sweep_plan.sweep.name
            if not any(sweep == name for sweep, _ in knob.slots):
                continue
            place = f'{experiment.shown}, sweep "{name}"'
            written = experiment.spec.sweep[number].set
            key = _key_in(written, sweep_plan.sweep_cells, knob.label)
            if not key and (source := _source(knob, sweep_plan, plan.sweep_plans)):
                key = _key_in(written, sweep_plan.sweep_cells, source)
                if not key:
                    sources[source] = None
                    continue
                sources.pop(source, None)
            if not key and knob.label in varied[name]:
                edits.add(knob, value, f"{place}, where it is an axis", False)
            else:
                edits.add(knob, value, place, _edit_spec(edits, plan, number, key or knob.label, value))
        for source in sources:
            address = param_names.address(source)
            assert address
            table = param_names.tables[address.table]
            holder, spot = table.holder(address.row, address.column)
            by_table[holder].append((knob, value, spot, table.place(address.row, address.column)))
    for table, table_changes in by_table.items():
        done = _edit_table(edits, table, {spot: value for _, value, spot, _ in table_changes})
        for knob, value, _, place in table_changes:
            edits.add(knob, value, place, done)
    return edits


def write_edits(experiment: Experiment, plan: Plan, edits: PendingWrites) -> None:
    """Write all the files, or none if any of them has changed since the plan was made."""
    paths = {name: (experiment.source.root / name).resolve() for name in edits.files}
    temp_paths = {name: temp_path(path) for name, path in paths.items()}
    try:
        for name, path in paths.items():
            if path.read_bytes() != plan.snapshot.files[name]:
                raise SteelyardError(f"{path} changed while tuning, so nothing was written. Tune again.")
            if not os.access(path, os.W_OK):
                raise SteelyardError(f"{path} is read-only, so nothing was written. Make it writable.")
            temp_paths[name].write_bytes(edits.files[name])
            shutil.copymode(path, temp_paths[name])
        for name, path in paths.items():
            swap_in(temp_paths[name], path)
    except OSError as error:
        raise SteelyardError(f"--write: {error}. Close the file in other programs, and tune again.") from None
    finally:
        for path in temp_paths.values():
            path.unlink(missing_ok=True)


def _key_in(keys: Mapping[str, Any], sweep_cells: SweepCells, label: str) -> str | None:
    """Return the dotted name by which these keys write `label`, if they have it."""
    return next(
        (name for name, _ in sweep_cells.param_names.entries(keys) if sweep_cells.label(name) == label), None
    )


def _source(knob: Knob, sweep_plan: SweepPlan, sweep_plans: Sequence[SweepPlan]) -> str | None:
    """Return the table's value that stands for the knob in this sweep, if editing it moves nothing else."""
    if sweep_plan.param_names.address(knob.label):
        return knob.label
    found = {
        s.source for (sweep, _), slots in knob.slots.items() if sweep == sweep_plan.sweep.name for s in slots
    }
    own = {(s.name, s.path) for slots in knob.slots.values() for s in slots}
    every = (s for each in sweep_plans for slots in each.sweep_cells.slots for s in slots)
    fed = {(s.name, s.path) for s in every if s.source in found}
    return found.pop() if len(found) == 1 and fed <= own else None


def _edit_table(edits: PendingWrites, table: Table, changes: dict[Spot, Number]) -> bool:
    file = table.name_in_source
    if file in edits.files:  # Another table lies in the same file.
        table = table.reread(edits.files[file])
    if (data := table.edited(changes)) is None:
        return False
    edits.files[file] = data
    return True


def _edit_spec(edits: PendingWrites, plan: Plan, number: int, key: str, value: Number) -> bool:
    """Give `key` this value under `set` in the sweep with this number, and say whether that worked."""
    import tomlkit

    name = plan.manifest.spec
    file = decode(edits.files.get(name) or plan.snapshot.files[name] or b"")

    def meaning(text: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the sweep's `set` by the dotted name of each entry, and all the rest of the spec."""
        keys = tomllib.loads(_LINE_END.sub("\n", text))
        given = _sweep_in(keys, number).pop("set", {})
        return {name: entry for key in sorted(given) for name, _, entry in leaves(key, given[key])}, keys

    try:
        document = tomlkit.parse(_LINE_END.sub("\n", file.text).removesuffix("\n") + "\n")
        before = document.as_string()
        sweep = _sweep_in(document, number)
        if "set" in sweep:
            path = _path_in(sweep["set"].unwrap(), key)
            entry_at(sweep["set"], path[:-1])[path[-1]] = value
        elif isinstance(sweep, tomlkit.items.InlineTable):
            sweep["set"] = {key: value}
        else:
            sweep.add(tomlkit.key(["set", key]), value)
    except tomlkit.exceptions.TOMLKitError:
        return False
    old_values, rest = meaning(file.text)
    for start, end, new in _carried_back(before, document.as_string(), file.text):
        with contextlib.suppress(tomllib.TOMLDecodeError):
            if meaning(file.text[:start] + new + file.text[end:]) == (old_values | {key: value}, rest):
                edits.files[name] = file.edited([(start, end, new)])
                return True
    return False


def _carried_back(before: str, after: str, original: str) -> Iterator[Splice]:
    """Yield each way to make in `original` the one change of lines that lies between `before` and `after`.

    tomlkit regroups sections and unifies line ends, so only the line that it changed is taken from it.
    """
    old, new = before.split("\n"), after.split("\n")
    first = next((at for at, pair in enumerate(zip(old, new)) if pair[0] != pair[1]), len(old) - 1)
    added = len(new) - len(old)
    first -= added > 0  # New lines go with the line above them.
    line_end = _LINE_END.search(original)
    changed = (line_end[0] if line_end else "\n").join(new[first : first + added + 1])
    for line in re.finditer(rf"(?<![^\r\n]){re.escape(old[first])}(?![^\r\n])", original):
        yield *line.span(), changed


def _sweep_in(spec_keys: Mapping[str, Any], number: int) -> Any:
    sweeps = spec_keys["sweep"]
    return sweeps[number] if isinstance(sweeps, list) else sweeps


def _path_in(keys: dict[str, Any], name: str) -> Path:
    """Return the path to a dotted name, however it is quoted. A name that is not there is a new key."""
    for key in sorted(keys, key=len, reverse=True):  # An entry wins over its whole dict or list.
        if f"{name}.".startswith(f"{key}."):
            with contextlib.suppress(ValueError):
                return key, *find_path(key, keys[key], name)
    return (name,)
