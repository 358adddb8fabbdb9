"""A cell as a user names it: by its number, or by the labels that a report shows."""

import json
import re
from typing import Any

from steelyard.core.errors import InputError, suggest
from steelyard.core.wording import label, labelled, some
from steelyard.results.runs.run import Run


def find_cell(run: Run, written: str) -> int:
    """Each part between commas is a label, `axis=label` or a sweep's name. All must fit one cell."""
    if re.fullmatch(r"\s*[+-]?\d+\s*", written):
        return int(written)
    sweeps, labels = run.cells["sweep"].to_pylist(), map(json.loads, run.cells["labels"].to_pylist())
    names = [_names(sweep, each) for sweep, each in zip(sweeps, labels)]
    known = {key: name for each in names for key, name in each.items()}
    parts = [written] if _key(written) in known else written.split(",")
    for part in parts:
        if _key(part) not in known:
            alike = [name for name in known.values() if ("=" in name) == ("=" in part)]
            raise InputError(f'--cell: run {run.id} has no cell "{part.strip()}". {suggest(part, alike)}')
    wanted = [_key(part) for part in parts]
    found = [cell for cell, each in enumerate(names) if all(key in each for key in wanted)]
    if not found:
        raise InputError(f"--cell {written}: no cell has all of these. See: steelyard show {run.id}")
    if len(found) > 1:
        shown = [f"{cell}: {sweeps[cell]}, {labelled(run.labels(cell))}" for cell in found[:10]]
        listed = some([*shown, *found[10:]], 10, "\n  ")
        raise InputError(f"--cell {written} fits several cells. Give a number, or more labels:\n  {listed}")
    return found[0]


def _names(sweep: str, labels: dict[str, Any]) -> dict[str, str]:
    names = [sweep, *map(label, labels.values()), *(f"{axis}={label(v)}" for axis, v in labels.items())]
    return {_key(name): name for name in names}


def _key(name: str) -> str:
    return re.sub(r"\s*=\s*", "=", name.strip()).casefold()
