"""Builds the cells of one sweep, and finds those that a `where` or an `exclude` names."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from typing import Any, NamedTuple

from steelyard.core.errors import at, key_text, suggest
from steelyard.core.row_lists import BASELINES, rows_of
from steelyard.experiments.planning.axes import SweepAxis, latin_hypercube, read_axis, read_row_axis
from steelyard.experiments.planning.entries import Path, entry_at, find_path
from steelyard.experiments.planning.names import Choice, ParamNames
from steelyard.experiments.planning.row_axes import is_row_axis
from steelyard.experiments.planning.table_fills import Fill
from steelyard.experiments.spec import SweepSpec
from steelyard.results.format.baselines import base_places
from steelyard.sims.params import Param

_MOST_SEARCHED = 100_000  # A sampled axis is searched this far for its baseline.


class Cell(NamedTuple):
    """One combination of parameters. Its labels are the values that set it apart in its sweep."""

    labels: dict[str, Any]
    params: dict[str, Any]


class Slot(NamedTuple):
    """The place of one value among a cell's parameters."""

    name: str
    param: Param  # For an entry of a dict, a list or a whole table, this says what the entry takes.
    path: Path = ()  # This leads to such an entry.
    source: str | None = None  # If a table fills it, this is the table.row.column.


class SweepCells:
    """Crosses a sweep's axes into cells. `size` is known before any cell is built.

    A value comes from the last of these that gives it: the model's default, a table's row, `set`, an axis,
    `--set`. `--set` on an axis replaces the axis.
    """

    def __init__(self, sweep: SweepSpec, param_names: ParamNames, overrides: Mapping[str, Any]) -> None:
        self.param_names, self._sweep = param_names, sweep
        self._fixed, self._forced = Choice(), Choice()
        self._baseline_notices: list[str] = []
        self.overridden = {self.label(n): v for n, v in overrides.items() if param_names.knows(n)}
        for name, value in param_names.entries(sweep.set):
            with at(f"set {key_text(name)}"):
                self._fixed.absorb(param_names.choose(name, value))
        written: dict[str, Any] = {}
        for name, value in param_names.entries(sweep.vary):
            with at(f"vary {key_text(name)}"):
                if self.label(name) in written:
                    raise ValueError("it is varied twice. Remove one")
                written[self.label(name)] = value
        self._listed = self._read_listed(written)
        self._narrowed: dict[str, Any] = {}  # These are the lists that `--set` names, by their axis.
        with at("baseline"):
            self.baseline = {self.label(name): value for name, value in param_names.entries(sweep.baseline)}
        for name, value in self.overridden.items():
            with at(f"--set {name}"):
                self._override(written, name, value)
        self._axes: list[SweepAxis] = []
        for name, value in written.items():
            with at(f"--set {name}" if name in self.overridden else f"vary {key_text(name)}"):
                self._axes.append(self._read_axis(name, value))
        for name in [*written, *(fill.name for fill in self._forced.fills)]:
            self._fixed.values.pop(name, None)  # Or it would win over a list of rows.
        self.row_axes = {axis.name: axis.rows for axis in self._axes if axis.rows}
        self.baseline = self.baseline or {
            name: BASELINES[rows.form] for name, rows in self.row_axes.items() if rows.form in BASELINES
        }
        self.labels = list(
            dict.fromkeys([*(name for each in self._listed for name in each.labels), *written])
        )
        self._check_names()
        self.size = len(self._listed) * (sweep.sample or math.prod(axis.size for axis in self._axes))

    def cells(self) -> list[Cell]:
        """Build every cell that `exclude` leaves."""
        cells = [cell for cell, _ in self._combine()]
        for number, keys in enumerate(self._sweep.exclude, 1):
            with at(f"exclude {number}"):
                if not keys:
                    raise ValueError("it is empty, and would exclude every cell. Name some values")
                self.select(keys, cells)
        excluded = [self.matcher(keys) for keys in self._sweep.exclude]
        cells = (
            [cell for cell in cells if not any(matches(cell) for matches in excluded)] if excluded else cells
        )
        if not cells:
            raise ValueError("exclude leaves no cell. Exclude less")
        with at("baseline"):
            self._find_baseline(cells)
        for address in self.param_names.edited:
            name = ".".join(address)
            if name not in self.overridden and address.column not in self.param_names.fills.columns_read.get(
                address.table, ()
            ):
                raise ValueError(
                    f'"{name}" would change nothing: no parameter here is filled from that column'
                )
        return cells

    def notices(self, count: int) -> list[str]:
        """Say where the sweep's `count` cells are not quite what was written."""
        notices = [f"{axis.name}: {axis.notice}." for axis in self._axes if axis.notice]
        notices += self._baseline_notices
        if self._sweep.sample and count < self.size:
            drawn = len(self._listed) * len(self._places())
            reasons = ["its axes have few values, so some draws were alike"] * (drawn < self.size)
            reasons += ["`exclude` removes some"] * (count < drawn)
            notices.append(
                f"sample gives {count:,} of the {self.size:,} cells asked for: {', and '.join(reasons)}."
            )
        return notices

    @cached_property
    def slots(self) -> list[list[Slot]]:
        """The slots of all the values of each cell, in the order of `cells()`."""
        excluded = [self.matcher(keys) for keys in self._sweep.exclude]
        kept = (each for each in self._combine() if not any(matches(each[0]) for matches in excluded))
        return [list(self._slots(*each)) for each in kept]

    def is_filled(self, name: str) -> bool:
        """Say whether a table would give the parameter a value if no key did."""
        fills = self._fills(next(self._combine())[1])
        return any(name in self.param_names.fills.filled(fill, {}) for fill in fills)

    def select(self, where: Mapping[str, Any], cells: list[Cell]) -> list[int]:
        """Return the indexes of the cells that match. Matching none is an error, unless due to `--set`."""
        matches = self.matcher(where)
        found = [i for i, cell in enumerate(cells) if matches(cell)]
        for name, wanted in self.param_names.entries(where):
            for value in (
                self._wanted(self.label(name), wanted) if self.label(name) not in self.overridden else ()
            ):
                one = self.matcher({name: [value]})
                if not any(map(one, cells)):
                    seen = dict.fromkeys(str(_look_up(cell, self.label(name))) for cell in cells[:10_000])
                    raise ValueError(f"no cell has {key_text(name)} = {value}. {suggest(value, seen)}")
        if not found and not any(
            self.label(name) in self.overridden for name, _ in self.param_names.entries(where)
        ):
            raise ValueError("it matches no cell. Name values that occur together")
        return found

    def matcher(self, where: Mapping[str, Any]) -> Callable[[Cell], bool]:
        """Return a test of whether a cell has the values that `where` names."""
        tests = {}
        for written, wanted in self.param_names.entries(where):
            name = self.label(written)
            if name not in self.labels and not self.param_names.declared(name):
                cure = suggest(name, [*self.labels, *self.param_names.params])
                raise ValueError(f'"{name}" is no axis or parameter. {cure}')
            tests[name] = [_folded(value) for value in self._wanted(name, wanted)]
        return lambda cell: all(_folded(_look_up(cell, name)) in values for name, values in tests.items())

    def _wanted(self, name: str, written: Any) -> list[Any]:
        if name in self.row_axes:
            with at(key_text(name)):
                return self.row_axes[name].labels_named(written)
        param = self.param_names.declared(name)
        several = isinstance(written, list) and not (
            param and param.item and not any(isinstance(v, list) for v in written)
        )
        values = written if several else [written]
        if (
            param is None
            or param.kind in ("path", "table")
            or (param.item and all(isinstance(v, str) for v in values))
        ):
            return values
        with at(key_text(name)):
            return [self.param_names.plain(param, value) for value in values]

    def label(self, name: str) -> str:
        """Return a name as the cells' labels spell it."""
        address = self.param_names.address(name)
        return ".".join(address) if address else name

    def _read_axis(self, name: str, written: Any) -> SweepAxis:
        sampled = self._sweep.sample is not None
        if not (is_row_axis(written) and self.param_names.is_form(name, written)):
            return read_axis(self.param_names, name, written, sampled=sampled)
        edits = self._fixed.edits | self._forced.edits
        baseline, only = self.baseline.get(name), self._narrowed.get(name)
        return read_row_axis(
            self.param_names, name, written, edits, sampled=sampled, baseline=baseline, only=only
        )

    def _check_names(self) -> None:
        """Refuse a baseline that names no axis, and an axis on a cost that a budget adds up."""
        for name in self.baseline:
            if name not in self.labels:
                cure = suggest(name, self.labels) if self.labels else "Give it values under [sweep.vary]."
                raise ValueError(f'baseline: "{name}" is no axis. {cure}')
        for name in self.labels if self.param_names.fills.budgeted else ():
            address = self.param_names.address(name)
            if address and (address.table, address.column) in self.param_names.fills.budgeted:
                raise ValueError(f'"{name}" cannot vary, since a budget adds it up. Give it one value')

    def _find_baseline(self, cells: list[Cell]) -> None:
        """Spell the baseline's labels as the cells do, and note the cells that lack one."""
        if not self.baseline:
            return
        for name, written in self.baseline.items():
            if len(self._wanted(name, written)) != 1:
                raise ValueError(f"{key_text(name)} has several values. Give it one")
        if found := self.select(self.baseline, cells):
            self.baseline = {name: cells[found[0]].labels.get(name) for name in self.baseline}
        compared = len(base_places(self.baseline, [cell.labels for cell in cells]))
        if alone := len(cells) - len(found) - compared:
            self._baseline_notices = [f"the baseline of {alone:,} of {len(cells):,} cells is not played."]

    def _with_baselines(self, places: list[tuple[int, ...]]) -> list[tuple[int, ...]]:
        """Add to a sample of the axes' values the baseline of each."""
        base: dict[int, int] = {}
        for number, axis in enumerate(self._axes):
            if axis.name in self.baseline:
                matches = self.matcher({axis.name: self.baseline[axis.name]})
                tried = range(min(axis.size, _MOST_SEARCHED))
                found = (i for i in tried if matches(Cell(axis.choice(i).labels, {})))
                if (place := next(found, None)) is not None:
                    base[number] = place
        return sorted({*places, *(tuple(base.get(n, i) for n, i in enumerate(place)) for place in places)})

    def _read_listed(self, axes: Mapping[str, Any]) -> list[Choice]:
        if self._sweep.cells == []:
            raise ValueError("cells is empty. List at least one, or remove the key")
        listed = {}
        for number, keys in enumerate(self._sweep.cells or [{}], 1):
            choice = Choice()
            for name, value in self.param_names.entries(keys):
                with at(f"cells {number}, {key_text(name)}"):
                    if self.label(name) in axes:
                        raise ValueError("it is also an axis. Give it in one place")
                    if self.label(name) not in self.overridden:
                        choice.absorb(self.param_names.choose(name, value))
            listed[repr(sorted(choice.labels.items()))] = choice
        return list(listed.values())

    def _override(self, axes: dict[str, Any], name: str, value: Any) -> None:
        """Apply one `--set`: it replaces or adds an axis, or else forces a value on every cell."""
        param, old = self.param_names.declared(name), axes.get(name)
        if is_row_axis(old) and not isinstance(value, dict):
            self._narrowed[name] = value
            return
        if isinstance(old, dict) and "table" in old and not isinstance(value, dict):
            value = {"table": old["table"], "rows": value}
        elif old is None:
            value = self._rows_in_place_of(name, value)
        takes_lists = param is not None and (
            param.kind in ("list", "table") or isinstance(param.default, list)
        )
        if isinstance(value, list) and takes_lists and not any(isinstance(item, list) for item in value):
            value, several = [value], False
        else:
            several = isinstance(value, list) or (
                self.param_names.is_form(name, value) and ("table" not in value or is_row_axis(value))
            )
        if name in axes or several:
            axes[name] = value
        else:
            self._forced.absorb(self.param_names.choose(name, value[0] if isinstance(value, list) else value))

    def _rows_in_place_of(self, name: str, value: Any) -> Any:
        """Read names as rows of the table from which `set` gives the parameter a list, if it does."""
        tables = [fill.table for fill in self._fixed.fills if fill.name == name and fill.rows is not None]
        if tables and isinstance(value, str):
            value = rows_of(value, self.param_names.tables[tables[0]].find_row) or value.split("+")
        if tables and isinstance(value, list) and all(isinstance(each, str) for each in value):
            return {"table": tables[0], "rows": value}
        return value

    def _fills(self, choice: Choice) -> list[Fill]:
        fills = self._fixed.fills + choice.fills + self._forced.fills
        return list({fill.name: fill for fill in fills}.values())

    def _entries(self, choice: Choice) -> dict[str, Any]:
        """Return a cell's entries. Those under `set` give way where `--set` gives their whole parameter."""
        replaced = tuple(f"{name}." for name in self.overridden)
        fixed = {name: value for name, value in self._fixed.entries.items() if not name.startswith(replaced)}
        return fixed | choice.entries | self._forced.entries

    def _slots(self, cell: Cell, choice: Choice) -> Iterator[Slot]:
        given, sources = self._fixed.values | choice.values | self._forced.values, {}
        replaced = {
            (holder.name, find_path(holder.name, cell.params[holder.name], name))
            for name in self._entries(choice)
            if (holder := self.param_names.holder(name)) and holder.name not in given
        }
        edits = self._fixed.edits | choice.edits | self._forced.edits
        for fill in self._fills(choice):
            for (name, *steps), param, address in self.param_names.fills.feeds(fill, edits):
                if not steps and name not in given:
                    sources[name] = ".".join(address)
                elif name not in given:
                    path = tuple(steps)
                    yield Slot(name, param, path, None if (name, path) in replaced else ".".join(address))
        yield from (Slot(name, self.param_names.params[name], (), sources.get(name)) for name in cell.params)

    def _places(self) -> list[tuple[int, ...]]:
        """Return the combinations of the axes' values, each value given by its place on its axis."""
        if self._sweep.sample:
            return self._with_baselines(list(latin_hypercube(self._axes, self._sweep.sample)))
        return list(itertools.product(*(range(axis.size) for axis in self._axes)))

    def _combine(self) -> Iterator[tuple[Cell, Choice]]:
        """Yield every cell, excluded or not, with the choice that its axes and listed values make."""
        pickers = [cache(axis.choice) for axis in self._axes]
        fixed, forced, param_names = self._fixed, self._forced, self.param_names
        defaults = {name: param.default for name, param in param_names.params.items() if not param.required}
        required = [name for name, param in param_names.params.items() if param.required]
        for listed, place in itertools.product(self._listed, self._places()):
            choice = Choice().absorb(listed)
            for pick, i in zip(pickers, place):
                choice.absorb(pick(i))
            params = {} if param_names.open else dict(defaults)
            if fixed.fills or choice.fills or forced.fills:
                edits = fixed.edits | choice.edits | forced.edits
                for fill in self._fills(choice):
                    params |= param_names.fills.filled(fill, edits)
            params |= fixed.values
            params |= choice.values
            params |= forced.values
            if fixed.entries or choice.entries or forced.entries:
                param_names.set_entries(params, self._entries(choice))
            for name in required:
                if name not in params:
                    raise ValueError(
                        f'the parameter "{name}" has no default. Give it a value under [sweep.set]'
                    )
            ordered = {name: params[name] for name in param_names.params} if required else params
            yield Cell(choice.labels, ordered), choice


def _look_up(cell: Cell, name: str) -> Any:
    if name in cell.labels or name in cell.params:
        return cell.labels[name] if name in cell.labels else cell.params[name]
    with contextlib.suppress(ValueError):  # It may be an entry of a dict or a list.
        return entry_at(cell.params, find_path("", cell.params, f".{name}"))
    return None


def _folded(value: Any) -> Any:
    """Return a form in which row names match in any letter case, and also when written as numbers."""
    if isinstance(value, str):
        return value.strip().casefold()
    return str(int(value)) if type(value) in (int, float) and value == int(value) else value
