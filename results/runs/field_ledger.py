"""Learns the fields and the members of each sweep from its parts, and finds what no single shard can see."""

from collections import defaultdict
from collections.abc import Container, Iterator
from functools import lru_cache

import numpy as np

from steelyard.core.columns import FamilyColumn, is_missing, row_at
from steelyard.core.members import EVERY, MOST_MEMBERS, in_order, member_of, step_of, too_many_members
from steelyard.core.metrics import Family, FieldKind, MetricKind, common_kind, shape_change
from steelyard.results.format.arrow import text_codes
from steelyard.results.format.bands import FIELD, decode_bands
from steelyard.results.format.manifest import Failure, Part, SweepRecord
from steelyard.results.format.parts import read_blocks
from steelyard.results.format.tallies import Tallies, whole_family
from steelyard.results.runs.run import Run
from steelyard.results.runs.run_tallies import RunTallies, Stretch

_ENOUGH_GAMES = 100  # If no text recurs in this many games of a cell, it is taken to differ in every game.


class FieldLedger:
    """Keeps the `fields`, `metrics` and `unproduced` of a run's sweeps up to date."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._planned = {sweep.name: list(sweep.fields) for sweep in run.manifest.sweeps}
        self._keys: dict[tuple[str, str], set[str]] = defaultdict(set)  # by sweep and family
        texts, codes = text_codes(run.cells["bands"])
        self._banded = {
            sweep.name: {
                band.metric
                for code in set(codes[sweep.first : sweep.cells.stop].tolist())
                for band in decode_bands(texts[code])
                if band.stat != FIELD
            }
            for sweep in run.manifest.sweeps
        }

    def add(self, part: Part, tallies: Tallies, failed: Container[int]) -> list[Failure]:
        """Take in a part that has just been listed, and return the failures that it brings to light."""
        sweep = self._run.manifest.sweep_of(part.spans[0][0])
        fields, failures = dict(sweep.fields), []
        for name, kind in _kinds_shown(part, tallies).items():
            known = fields.get(name, MetricKind.UNKNOWN)
            if agreed := common_kind(known, kind):
                fields[name] = agreed
            else:
                failures += self._shape_changes(part, name, known)
        if fields != sweep.fields:
            # Which part brings a late field first depends on the workers, so those are put in order of name.
            order = dict.fromkeys([*self._planned[sweep.name], *in_order(fields)])
            sweep.set_fields({name: fields[name] for name in order})
        for name in tallies.metrics if sweep.families else ():
            if member := member_of(name, fields):
                self._keys[sweep.name, member.family].add(member.key)
        for family in sweep.families:
            if len(self._keys[sweep.name, family]) > MOST_MEMBERS:
                failures += self._overflow(sweep, family, failed)
        return failures

    def list_members(self, tallies: RunTallies, failed: list[int]) -> None:
        """List each sweep's members. Those of failed cells depend on when play ended, and are left out."""
        merged_in = lru_cache(1)(Stretch.merged)  # Many small sweeps share a stretch.
        for sweep in self._run.manifest.sweeps:
            banded = self._banded[sweep.name]
            if not sweep.fields or not (sweep.families or banded - sweep.fields.keys()):
                continue
            produced: set[str] = set()
            for merged in map(merged_in, tallies.holding(sweep.cells)):
                mine = (merged.cell >= sweep.first) & (merged.cell < sweep.cells.stop)
                codes = merged.metric[mine & ~np.isin(merged.cell, failed)]
                produced.update(merged.metrics[code] for code in set(codes.tolist()))
            sweep.set_fields(sweep.fields, produced)
            unproduced = [name for name in in_order(banded) if not _has_rows(sweep, name)]
            if possible := {name for name in unproduced if _may_be(sweep, name)}:
                sweep.set_fields(sweep.fields, produced | possible)
            sweep.unproduced = unproduced if produced else []

    def unrepeated_text(self, tallies: RunTallies, failed: Container[int]) -> Iterator[Failure]:
        """Fail each cell in which a category or a list of text differs in every game."""
        merged_in = lru_cache(1)(Stretch.merged)
        for sweep in self._run.manifest.sweeps:
            for name in (name for name, family in sweep.families.items() if family.shape.is_text):
                for merged in map(merged_in, tallies.holding(sweep.cells)):
                    cells = _cells_without_repeats(merged, sweep, name)
                    yield from (self._unrepeated(cell, name, n) for cell, n in cells if cell not in failed)

    def _unrepeated(self, cell: int, name: str, games: int) -> Failure:
        trial, value = next(
            (block.start + game, column.value_at(game))
            for block in self._run.blocks(cell, [name])
            if (column := block.columns.get(name)) is not None
            for game in np.flatnonzero(column.lengths)[:1].tolist()
        )
        return Failure(
            cell,
            trial,
            f"the metric {name} is {value!r:.60}, and its text is different in each of {games:,} games, so "
            "there is nothing to count. Return a few names that recur, and write the rest with log()",
        )

    def _shape_changes(self, part: Part, name: str, known: FieldKind) -> list[Failure]:
        """Fail each cell of a part at the first trial that gives the field a value."""
        failures: dict[int, Failure] = {}
        for block in read_blocks(self._run.folder, part, [name]):
            column = block.columns[name]
            given = column.applies if isinstance(column, FamilyColumn) else ~is_missing(column)
            for place, (cell, flags) in enumerate(zip(block.cells, given.reshape(len(block.cells), -1))):
                if flags.any() and cell not in failures:
                    game = int(flags.argmax())
                    value = row_at(block.columns, place * block.count + game)[name]
                    message = shape_change(name, f"{value!r:.60}", known)
                    failures[cell] = Failure(cell, block.start + game, message)
        return list(failures.values())

    def _overflow(self, sweep: SweepRecord, family: str, failed: Container[int]) -> list[Failure]:
        """Fail the sweep at the trial that brings one member too many, unless only failed cells do that."""
        keys = self._keys[sweep.name, family] = set()
        for cell in (cell for cell in sweep.cells if cell not in failed):
            for trial, key in self._first_uses(cell, family):
                keys.add(key)
                if len(keys) > MOST_MEMBERS:
                    problem = too_many_members(family, sweep.families[family])
                    return [
                        Failure(each, trial, problem if each == cell else f"with cell {cell}, {problem}")
                        for each in sweep.cells
                    ]
        return []

    def _first_uses(self, cell: int, family: str) -> Iterator[tuple[int, str]]:
        """Yield (trial, key) for the first use of each key in each block of a cell."""
        for block in self._run.blocks(cell, [family]):
            if (column := block.columns.get(family)) is not None:
                games, codes, _ = column.entries()
                for entry in np.sort(np.unique(codes, return_index=True)[1]).tolist():
                    yield block.start + int(games[entry]), column.keys[codes[entry]]


def _kinds_shown(part: Part, tallies: Tallies) -> dict[str, FieldKind]:
    """Return the kinds of a part's fields, without the plain ones to which no game gave a value."""
    tallied = {tallies.metrics[code] for code in set(tallies.metric.tolist())}
    return {name: kind for name, kind in part.kinds.items() if isinstance(kind, Family) or name in tallied}


def _has_rows(sweep: SweepRecord, banded: str) -> bool:
    member = member_of(banded, sweep.fields)
    return bool(sweep.members(member.family)) if member and member.key == EVERY else banded in sweep.metrics


def _may_be(sweep: SweepRecord, banded: str) -> bool:
    """Return whether a band names a member that games could produce."""
    member = member_of(banded, sweep.fields)
    if member is None or member.key == EVERY:
        return False
    return sweep.families[member.family].shape.is_named or step_of(member.key) is not None


def _cells_without_repeats(merged: Tallies, sweep: SweepRecord, family: str) -> Iterator[tuple[int, int]]:
    """Yield (cell, games) where there are as many members as games, and no member came in two games."""
    members = [member_of(name, sweep.fields) for name in merged.metrics]
    rows = np.array([bool(member and member.family == family) for member in members], bool)[merged.metric]
    size = int(merged.cell.max(initial=0)) + 1
    distinct = np.bincount(merged.cell[rows], minlength=size)
    held = np.bincount(merged.cell[rows], merged.n[rows], size)
    for row in merged.rows_of(whole_family(family)).tolist():
        cell, games = int(merged.cell[row]), int(merged.n[row])
        if cell in sweep.cells and _ENOUGH_GAMES <= games <= distinct[cell] == held[cell]:
            yield cell, games
