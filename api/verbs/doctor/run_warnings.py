"""Finds the faults that show in a finished run's summary or its source, with no further play."""

import ast
import posixpath
import warnings
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from steelyard.experiments.sources.snapshot import Snapshot
from steelyard.results.analysis.unproduced import unproduced_warnings
from steelyard.results.format.arrow import to_numpy
from steelyard.results.format.manifest import ModelRecord, SweepRecord
from steelyard.results.runs.run import Run

ENOUGH_GAMES = 20  # With fewer, games may be alike by luck.
_MOST_CELLS = 20_000  # A larger sweep is not searched for idle axes, since that reads every label.


def warnings_for(run: Run) -> list[str]:
    cell, n, least, most, mean, sd = (
        to_numpy(run.measures[name]) for name in ("cell", "n", "min", "max", "mean", "sd")
    )
    found = unproduced_warnings(run.manifest)
    for sweep in run.manifest.sweeps:
        mine = (cell >= sweep.first) & (cell < sweep.cells.stop) & (n > 0)
        if not mine.any() or n[mine].max() < ENOUGH_GAMES:
            continue
        if np.array_equal(least[mine], most[mine]):
            found.append(
                f'Warning: in sweep "{sweep.name}" every game of a cell is the same. If {sweep.model.name} '
                "has chance in it, it ignores the seed, and the intervals mean nothing."
            )
        if sweep.size <= _MOST_CELLS:
            results = np.nan_to_num(np.column_stack([n, least, most, mean, sd])[mine])
            found += [
                f'Warning: in sweep "{sweep.name}", varying "{axis}" changes nothing. Does the game read it?'
                for axis in _idle_axes(run, sweep, cell[mine], results)
            ]
    slow = [
        s.model
        for s in run.manifest.sweeps
        if s.compiled is False and s.model.module and not s.model.built_in
    ]
    files = Snapshot.of_run(run).files if slow else {}
    return found + [f"Warning: {advice}" for model in slow if (advice := f_string_advice(model, files))]


def _idle_axes(run: Run, sweep: SweepRecord, cells: np.ndarray, results: np.ndarray) -> Iterator[str]:
    """Yield the axes that change no result. `cells` is sorted, and has the cell of each row of `results`."""
    numbers, starts = np.unique(cells, return_index=True)
    fingerprints = [rows.tobytes() for rows in np.split(results, starts[1:])]
    if len(set(fingerprints)) == len(fingerprints):
        return
    labels = [run.cell_labels[number] for number in numbers]
    for axis in sweep.axes:
        groups = rival_cells(labels, axis)
        if groups and all(
            fingerprints[place] == fingerprints[group[0]] for group in groups for place in group
        ):
            yield axis


def rival_cells(labels: Sequence[Mapping[str, object]], axis: str) -> list[list[int]]:
    """Return the places of the cells, in groups of two or more that differ in `axis` alone."""
    groups: dict[str, list[int]] = {}
    for place, each in enumerate(labels):
        groups.setdefault(repr([item for item in each.items() if item[0] != axis]), []).append(place)
    return [group for group in groups.values() if len(group) > 1]


def f_string_advice(model: ModelRecord, files: Mapping[str, bytes | None]) -> str:
    """Return advice if the model's source builds the text of a `log` line itself, or else no text."""
    places = [
        f"{posixpath.basename(name)}, line {line}"
        for name in model.files
        if name.endswith(".py") and b"log" in (code := files.get(name) or b"")
        for line in _f_string_lines(code)
    ]
    if not places:
        return ""
    more = f" and {len(places) - 3} more" if len(places) > 3 else ""
    return (
        f"{'; '.join(places[:3])}{more}: an f-string inside log is built in every interpreted trial, "
        'although only a replay prints it. Write log("hits for {}", damage).'
    )


def _f_string_lines(code: bytes) -> list[int]:
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError):
        return []
    names = {"steelyard.sims.log"}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            stem = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                bound, whole = alias.asname or alias.name, stem + alias.name
                ways = {
                    "steelyard.sims": f"{bound}.log",
                    "steelyard.sims.log": bound,
                    "steelyard.sims.*": "log",
                }
                names.add(ways.get(whole, ""))
    calls = (node for node in nodes if isinstance(node, ast.Call) and node.args)
    return sorted(
        c.lineno for c in calls if isinstance(c.args[0], ast.JoinedStr) and ast.unparse(c.func) in names
    )
