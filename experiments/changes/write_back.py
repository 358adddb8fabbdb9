"""Puts tuned values back where they came from, and leaves every other byte as it is."""

import codecs
import json
import os
import re
import shutil
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from steelyard.core.errors import InputError, SteelyardError, key_text
from steelyard.core.files import swap_in, temp_path
from steelyard.experiments.changes.knobs import Knob, Number
from steelyard.experiments.experiment import Experiment
from steelyard.experiments.planning.cells import SweepCells
from steelyard.experiments.planning.plan import Plan, SweepPlan
from steelyard.experiments.tables import Table
from steelyard.results.format.manifest import SPECS

_VALUE = re.compile(r"""(?<==)[ \t]*("[^"\n]*"|'[^'\n]*'|[\w.+-]+)""")
_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be", codecs.BOM_UTF8: "utf-8"}


@dataclass
class PendingWrites:
    """Each edit is {knob, value, place, written}. What is not written is the user's to make."""

    made: list[dict[str, Any]] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)

    def add(self, knob: Knob, value: Number, place: str, written: bool) -> None:
        self.made.append({"knob": knob.name, "value": value, "place": place, "written": written})


def check_writable(experiment: Experiment) -> None:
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
    """`varied` has, by sweep, the knobs that the spec makes an axis."""
    edits, cells = PendingWrites(), defaultdict[str, list[tuple[Knob, Number, tuple[str, str]]]](list)
    for knob, value in changes:
        sources: dict[str, None] = {}
        for number, sweep_plan in enumerate(plan.sweep_plans):
            if not any(sweep == sweep_plan.sweep.name for sweep, _ in knob.slots):
                continue
            place = f'{experiment.shown}, sweep "{sweep_plan.sweep.name}"'
            written = experiment.spec.sweep[number].set
            if key := _key_in(written, sweep_plan.sweep_cells, knob.label):
                edits.add(
                    knob, value, place, _edit_spec(edits, plan, number, sweep_plan.sweep_cells, key, value)
                )
            elif source := _source(knob, sweep_plan, plan.sweep_plans):
                sources[source] = None
                if key := _key_in(written, sweep_plan.sweep_cells, source):
                    edits.add(
                        knob,
                        value,
                        place,
                        _edit_spec(edits, plan, number, sweep_plan.sweep_cells, key, value),
                    )
                    del sources[source]
            elif knob.label in varied[sweep_plan.sweep.name]:
                edits.add(knob, value, f"{place}, where it is an axis", False)
            else:
                edits.add(
                    knob,
                    value,
                    place,
                    _edit_spec(edits, plan, number, sweep_plan.sweep_cells, knob.label, value),
                )
        for source in sources:
            address = plan.sweep_plans[0].param_names.address(source)
            assert address
            cells[address.table].append((knob, value, (address.row, address.column)))
    for name, mine in cells.items():
        table = plan.sweep_plans[0].param_names.tables[name]
        done = _edit_table(edits, experiment, name, table, {cell: value for _, value, cell in mine})
        for knob, value, cell in mine:
            edits.add(knob, value, table.place(*cell), done)
    return edits


def write_edits(experiment: Experiment, plan: Plan, edits: PendingWrites) -> None:
    """Nothing is written if any of the files has changed since the plan was made."""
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
    return next(
        (name for name, _ in sweep_cells.param_names.entries(keys) if sweep_cells.label(name) == label), None
    )


def _source(knob: Knob, sweep_plan: SweepPlan, sweep_plans: Sequence[SweepPlan]) -> str | None:
    """The value of a table that stands for the knob in this sweep, if editing it moves nothing else."""
    if sweep_plan.param_names.address(knob.label):
        return knob.label
    found = {
        s.source for (sweep, _), slots in knob.slots.items() if sweep == sweep_plan.sweep.name for s in slots
    }
    fed = {
        s.name for each in sweep_plans for slots in each.sweep_cells.slots for s in slots if s.source in found
    }
    return found.pop() if len(found) == 1 and fed == {knob.label} else None


def _edit_table(
    edits: PendingWrites,
    experiment: Experiment,
    name: str,
    table: Table,
    changes: dict[tuple[str, str], Number],
) -> bool:
    file = experiment.source.name_of(experiment.spec.table_specs[name].path, experiment.folder)
    if file in edits.files or (data := table.edited(changes)) is None:
        return False
    edits.files[file] = data
    return True


def _edit_spec(
    edits: PendingWrites, plan: Plan, sweep: int, sweep_cells: SweepCells, key: str, value: Number
) -> bool:
    """Try each likely edit of the text, and keep the one that reads back as the spec with this one change."""
    data = edits.files.get(plan.manifest.spec) or plan.snapshot.files[plan.manifest.spec] or b""
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), "utf-8")
    text = data.decode(encoding, "surrogateescape")

    def read(text: str) -> tuple[dict[str, Any], dict[str, Any]]:
        keys = tomllib.loads(re.sub(r"\r+\n?", "\n", text.removeprefix("\ufeff")))
        mine = keys["sweep"][sweep] if isinstance(keys["sweep"], list) else keys["sweep"]
        return keys, dict(sweep_cells.param_names.entries(mine.pop("set", {})))

    rest, old = read(text)
    for attempt in (
        _replacements(text, value) if key in old else _insertions(text, f"{key_text(key)} = {value}")
    ):
        try:
            if read(attempt) == (rest, old | {key: value}):
                edits.files[plan.manifest.spec] = attempt.encode(encoding, "surrogateescape")
                return True
        except tomllib.TOMLDecodeError:
            continue
    return False


def _replacements(text: str, value: Number) -> Iterator[str]:
    for found in _VALUE.finditer(text):
        yield text[: found.start(1)] + json.dumps(value) + text[found.end(1) :]


def _insertions(text: str, entry: str) -> Iterator[str]:
    newline = "\r\n" if "\r\n" in text else "\n"
    additions = {
        r"\[\s*sweep\.set\s*\][^\r\n]*": f"{newline}{entry}",
        r"\bset\s*=\s*\{": f" {entry},",
        r"(?m)^[ \t]*model\s*=[^\r\n]*": f"{newline}set.{entry}",
        r"\[\s*sweep\s*\][^\r\n]*": f"{newline}set.{entry}",
    }
    for pattern, addition in additions.items():
        for found in re.finditer(pattern, text):
            yield text[: found.end()] + addition + text[found.end() :]
