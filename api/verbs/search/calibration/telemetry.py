"""Reads the table of what real players did, and matches its rows with the cells of a sweep."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from steelyard.core import wording
from steelyard.core.errors import InputError, suggest
from steelyard.core.metrics import MetricKind
from steelyard.experiments.experiment import Experiment
from steelyard.experiments.planning.plan import SweepPlan
from steelyard.experiments.spec import SD, CalibrateSpec
from steelyard.experiments.tables import BLANK, Table
from steelyard.experiments.tables.lines import FORMULA_ERROR, NO_VALUE
from steelyard.experiments.tables.name_matching import loose, matches
from steelyard.sims.params import Param
from steelyard.verbs.search.calibration.likelihood import Observations


def load_telemetry(experiment: Experiment, keys: CalibrateSpec, row_names: list[str] | None = None) -> Table:
    """Read the table. With `row_names`, those columns name its rows, unless the spec gives a `key`."""
    tables = experiment.spec.table_specs
    if keys.observed not in tables:
        cure = suggest(keys.observed, tables) if tables else ""
        raise InputError(
            f'{experiment.shown}: calibrate, observed: there is no table "{keys.observed}". '
            + (
                cure
                if cure.startswith("Did")
                else 'Name the file under [tables], as in: telemetry = "players.csv"'
            )
        )
    written = tables[keys.observed]
    named = written.model_copy(update={"key": written.key or row_names or None})
    spec = experiment.spec.model_copy(update={"tables": tables | {keys.observed: named}})
    return replace(experiment, spec=spec).load_table(keys.observed, ())


class Telemetry:
    """The observations of one sweep. Any fault raises InputError, with the line and the cure."""

    def __init__(
        self, experiment: Experiment, keys: CalibrateSpec, sweep_plan: SweepPlan, kind: MetricKind
    ) -> None:
        self._keys, self._sweep_plan = keys, sweep_plan
        axes = sweep_plan.sweep.axes
        table = load_telemetry(experiment, keys)
        self._columns = {axis: column for axis in axes if (column := table.find_column(axis))}
        _require_columns(table, keys)
        self.table = table = load_telemetry(experiment, keys, list(map(table.header, self._columns.values())))
        # A whole number with no spread given may stand for a rate, being always 0 or 1.
        self._is_rate = kind.is_rate or (kind is not MetricKind.FLOAT and not table.find_column(SD))
        self._may_be_mean = not kind.is_rate
        if not self._is_rate and not table.find_column(SD):
            raise self.lacks_sd()
        self._cells_by_label: dict[str, dict[str, set[int]]] = {axis: defaultdict(set) for axis in axes}
        for place, cell in enumerate(sweep_plan.cells):
            for axis, label in cell.labels.items():
                self._cells_by_label[axis][wording.label(label)].add(place)
        self._use_row_names()
        self.observed = self._read()

    def lacks_sd(self) -> InputError:
        return InputError(
            f"{self.table.source}: {self._keys.metric} is a mean, so the table needs a column `{SD}`, with "
            "the standard deviation of the players' games. Add it."
        )

    def _use_row_names(self) -> None:
        """Let the rows' names stand for the one axis that varies, if no column is named after an axis."""
        varied = [axis for axis, labels in self._cells_by_label.items() if len(labels) > 1]
        if varied and not self._columns:
            key, labels = self.table.keys[0], self._cells_by_label[varied[0]]
            is_number = key in map(self.table.find_column, self._keys.columns)
            if len(varied) > 1 or is_number or not any(matches(row, labels) for row in self.table.rows):
                raise InputError(
                    f"{self.table.source} has no column that picks the cells. Name a column after each axis "
                    f'of the sweep "{self._sweep_plan.sweep.name}": {", ".join(varied)}.'
                )
            self._columns[varied[0]] = key

    def _read(self) -> Observations:
        table = self.table
        axes = sorted(self._columns, key=lambda axis: table.columns.index(self._columns[axis]))
        lines: dict[int, str] = {}
        above: dict[str, str] = {}
        figures: dict[int, tuple[float, int, float]] = {}
        for first, *repeats in map(table.lines_of, table.rows):
            if repeats:
                raise _twice(repeats[0], first)
        for row in table.rows:
            line = table.lines_of(row)[0]
            # As in a pivot table, the empty labels at the start of a row repeat those above them.
            first_given = next(
                (at for at, axis in enumerate(axes) if table.text(row, self._columns[axis])), None
            )
            above = dict.fromkeys(axes, row) | {axis: above.get(axis, row) for axis in axes[:first_given]}
            cell = self._cell_of(above, line)
            if lines.setdefault(cell, line) != line:
                raise _twice(line, lines[cell])
            if found := self._figures(row):
                figures[cell] = found
        if not figures:
            raise InputError(f"{table.source} has no observation. Fill in {self._keys.metric} for some rows.")
        cells = sorted(figures)
        value, games, sd = np.array([figures[cell] for cell in cells], float).T
        return Observations(np.array(cells), value, games, None if self._is_rate else sd)

    def _cell_of(self, rows: dict[str, str], line: str) -> int:
        """Return the cell that a line picks. `rows` gives, by axis, the row that holds the label."""
        cells, sweep = self._sweep_plan.cells, self._sweep_plan.sweep
        found = set(range(len(cells)))
        for axis, row in rows.items():
            found &= self._cells_with(axis, row)
        if not found:
            picked = {axis: self.table.text(row, self._columns[axis]) for axis, row in rows.items()}
            raise InputError(
                f'{line}: the sweep "{sweep.name}" has no cell with {wording.labelled(picked)}. '
                "Add that cell to the sweep, or remove the row."
            )
        if len(found) > 1:
            lacking = [
                axis for axis in sweep.axes if len({str(cells[i].labels.get(axis)) for i in found}) > 1
            ]
            raise InputError(
                f"{line}: the row fits {len(found):,} cells. Add a column for {' and '.join(lacking)}, or "
                "give it one value under [sweep.set]."
            )
        return found.pop()

    def _cells_with(self, axis: str, row: str) -> set[int]:
        """Return the cells that have this row's label on an axis, however the sheet spells it."""
        table, column, by_label = self.table, self._columns[axis], self._cells_by_label[axis]
        text = table.text(row, column)
        if text in by_label:
            return by_label[text]
        if not text:
            raise InputError(f"{table.place(row, column)}: it is empty. Fill it in. {suggest('', by_label)}")
        cells = self._sweep_plan.cells
        labels = {written: cells[min(places)].labels[axis] for written, places in by_label.items()}
        if (
            len(found := matches(text, (name for name, label in labels.items() if isinstance(label, str))))
            == 1
        ):
            return by_label[found[0]]
        param = self._sweep_plan.param_names.params.get(axis)
        value = table.value(row, column, param if param and param.kind != "table" else Param(axis, "any"))
        for written, label in labels.items():
            if label == value:
                return by_label[written]
        raise InputError(
            f"{table.place(row, column)}: no cell has {axis} = {text}. "
            f"{suggest(text, by_label)} If the row is right, add its value to the sweep's axis."
        )

    def _figures(self, row: str) -> tuple[float, int, float] | None:
        """Return a row's value, games and sd, or None for content that nobody has played yet."""
        table, metric, count = self.table, self._keys.metric, self._keys.games
        games = self._number(row, count, "int")
        if games == 0 and FORMULA_ERROR.fullmatch(table.text(row, metric)):  # It divides by the games.
            return None
        value = self._number(row, metric, "float")
        if (value is None and not games) or value == games == 0:
            return None
        if value is None:
            raise InputError(
                f"{table.place(row, metric)}: it is empty, though the row has games. Fill it in, or empty "
                f"{count} too for a forecast."
            )
        if games is None or games < 1:
            shown = "missing" if games is None else games
            raise InputError(
                f"{table.place(row, count)}: the number of real games is {shown}. "
                f"Give how many games {metric} was measured on, or empty {metric} too for a forecast."
            )
        if self._is_rate:
            value /= 100 if self._is_in_percent else 1
            self._check_rate(row, value, games)
            return value, games, np.nan
        sd = self._number(row, SD, "float")
        if (sd is None and games > 1) or (sd or 0) < 0:
            raise InputError(
                f"{table.place(row, SD)}: give the standard deviation of the players' games, 0 or more."
            )
        return value, games, sd or 0

    @cached_property
    def _is_in_percent(self) -> bool:
        """Whether the rates are bare percentages, as 63 is under the header "Win %"."""
        table, metric = self.table, self._keys.metric
        texts = {row: table.text(row, metric) for row in table.rows}
        if "%" not in table.header(metric) or any("%" in text for text in texts.values()):
            return False
        return any(
            text[:1].isdigit() and self._number(row, metric, "float") > 1 for row, text in texts.items()
        )

    def _check_rate(self, row: str, value: float, games: int) -> None:
        if 0 <= value <= 1:
            return
        if self._may_be_mean:
            raise self.lacks_sd()
        metric, text = self._keys.metric, self.table.text(row, self._keys.metric)
        cure = "Write it as in 63% or 0.63"
        if 1 < value <= 100 and "%" not in text:
            cure = f"Write {value:g}% or {value / 100:g}"
        if 1 < value <= games and value == int(value):
            cure += f"; if it counts games, divide it by {self._keys.games}"
        raise InputError(
            f"{self.table.place(row, metric)}: {metric} is a rate, from 0 to 1, but it is {text}. {cure}."
        )

    def _number(self, row: str, column: str, kind: Any) -> Any:
        if self.table.text(row, column).casefold() in NO_VALUE:
            return None
        value = self.table.value(row, column, Param(column, kind))
        return None if value is BLANK else value


def _require_columns(table: Table, keys: CalibrateSpec) -> None:
    def lacks(name: str, meaning: str, cure: str) -> InputError:
        return InputError(
            f'{table.source} has no column "{name}", for {meaning}. {suggest(name, table.columns)} {cure}'
        )

    if not table.find_column(keys.metric):
        alike = (each for each in map(table.header, table.columns) if loose(keys.metric) in loose(each))
        columns = table.request.spec.columns | {next(alike, "its header"): keys.metric}
        cure = f"Map it as in: {table.request.line(columns=columns)}"
        raise lacks(keys.metric, "the players' rate or mean", cure)
    if not table.find_column(keys.games):
        raise lacks(keys.games, "the number of real games", 'Name it under [calibrate], as games = "..."')


def _twice(line: str, earlier: str) -> InputError:
    return InputError(
        f"{line}: {earlier.rpartition(', ')[2]} is about the same cell. Merge the rows: add up their "
        "games, and weigh their values by those. If they differ in something else, make that an axis."
    )
