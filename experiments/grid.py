"""The cells of one sweep."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from steelyard.experiments.axes import Axis, latin_hypercube, read_axis
from steelyard.experiments.spec import SweepSpec
from steelyard.experiments.spec_file import at, key_text
from steelyard.experiments.vocabulary import Choice, Vocabulary
from steelyard.results.errors import suggest


class Cell(NamedTuple):
    labels: dict[str, Any]
    params: dict[str, Any]


class Grid:
    """Later wins: model defaults, table rows, `set`, an axis, `--set`. `--set` on an axis replaces it."""

    def __init__(self, sweep: SweepSpec, words: Vocabulary, overrides: Mapping[str, Any]) -> None:
        self.words, self._sweep = words, sweep
        self._fixed, self._forced = Choice(), Choice()
        self.overridden = {self._label(n): v for n, v in overrides.items() if words.knows(n)}
        for name, value in words.entries(sweep.set):
            with at(f"set {key_text(name)}"):
                self._fixed.absorb(words.choose(name, value))
        written: dict[str, Any] = {}
        for name, value in words.entries(sweep.vary):
            with at(f"vary {key_text(name)}"):
                if self._label(name) in written:
                    raise ValueError("it is varied twice. Remove one")
                written[self._label(name)] = value
        self._listed = self._read_listed(written)
        for name, value in self.overridden.items():
            with at(f"--set {name}"):
                self._override(written, name, value)
        self._axes: list[Axis] = []
        for name, value in written.items():
            with at(f"--set {name}" if name in self.overridden else f"vary {key_text(name)}"):
                self._axes.append(read_axis(words, name, value, sampled=sweep.sample is not None))
        self.labels = list(
            dict.fromkeys([*(name for each in self._listed for name in each.labels), *written])
        )
        self.size = len(self._listed) * (sweep.sample or math.prod(axis.size for axis in self._axes))

    def cells(self) -> list[Cell]:
        cells = list(self._combine())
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
        for address in self.words.edited:
            name = ".".join(address)
            if name not in self.overridden and address.column not in self.words.read.get(address.table, ()):
                raise ValueError(
                    f'"{name}" would change nothing: no parameter here is filled from that column'
                )
        return cells

    def select(self, where: Mapping[str, Any], cells: list[Cell]) -> list[int]:
        """The places of the cells that match. None matching is an error, unless `--set` took them away."""
        matches = self.matcher(where)
        found = [i for i, cell in enumerate(cells) if matches(cell)]
        for name, wanted in self.words.entries(where):
            for value in (
                self._wanted(self._label(name), wanted) if self._label(name) not in self.overridden else ()
            ):
                one = self.matcher({name: [value]})
                if not any(map(one, cells)):
                    seen = dict.fromkeys(str(_look_up(cell, self._label(name))) for cell in cells[:10_000])
                    raise ValueError(f"no cell has {key_text(name)} = {value}. {suggest(value, seen)}")
        if not found and not any(
            self._label(name) in self.overridden for name, _ in self.words.entries(where)
        ):
            raise ValueError("it matches no cell. Name values that occur together")
        return found

    def matcher(self, where: Mapping[str, Any]) -> Callable[[Cell], bool]:
        tests = {}
        for written, wanted in self.words.entries(where):
            name = self._label(written)
            if name not in self.labels and name not in self.words.params:
                raise ValueError(
                    f'"{name}" is no axis or parameter. {suggest(name, [*self.labels, *self.words.params])}'
                )
            tests[name] = [_folded(value) for value in self._wanted(name, wanted)]
        return lambda cell: all(_folded(_look_up(cell, name)) in values for name, values in tests.items())

    def _wanted(self, name: str, written: Any) -> list[Any]:
        param = self.words.params.get(name)
        several = isinstance(written, list) and not (
            param and param.item and not any(isinstance(v, list) for v in written)
        )
        values = written if several else [written]
        if param is None or param.kind in ("path", "table"):
            return values
        with at(key_text(name)):
            return [self.words.plain(param, value) for value in values]

    def _label(self, name: str) -> str:
        address = self.words.address(name)
        return ".".join(address) if address else name

    def _read_listed(self, axes: Mapping[str, Any]) -> list[Choice]:
        if self._sweep.cells == []:
            raise ValueError("cells is empty. List at least one, or remove the key")
        listed = {}
        for number, keys in enumerate(self._sweep.cells or [{}], 1):
            choice = Choice()
            for name, value in self.words.entries(keys):
                with at(f"cells {number}, {key_text(name)}"):
                    if self._label(name) in axes:
                        raise ValueError("it is also an axis. Give it in one place")
                    if self._label(name) not in self.overridden:
                        choice.absorb(self.words.choose(name, value))
            listed[repr(sorted(choice.labels.items()))] = choice
        return list(listed.values())

    def _override(self, axes: dict[str, Any], name: str, value: Any) -> None:
        param, old = self.words.params.get(name), axes.get(name)
        takes_lists = param is not None and (
            param.kind in ("list", "table") or isinstance(param.default, list)
        )
        if isinstance(value, list) and takes_lists and not any(isinstance(item, list) for item in value):
            value, several = [value], False
        else:
            several = isinstance(value, list) or (self.words.is_form(name, value) and "table" not in value)
        if isinstance(old, dict) and "table" in old and not isinstance(value, dict):
            value = {"table": old["table"], "rows": value}
        if name in axes or several:
            axes[name] = value
        else:
            self._forced.absorb(self.words.choose(name, value[0] if isinstance(value, list) else value))

    def _combine(self) -> Iterator[Cell]:
        pickers = [cache(axis.choice) for axis in self._axes]
        if self._sweep.sample:
            places = list(latin_hypercube(self._axes, self._sweep.sample))
        else:
            places = list(itertools.product(*(range(axis.size) for axis in self._axes)))
        fixed, forced, words = self._fixed, self._forced, self.words
        defaults = {name: param.default for name, param in words.params.items() if not param.required}
        required = [name for name, param in words.params.items() if param.required]
        for listed, place in itertools.product(self._listed, places):
            cell = Choice(dict(listed.labels), dict(listed.values), list(listed.fills), dict(listed.edits))
            for pick, i in zip(pickers, place):
                cell.absorb(pick(i))
            params = {} if words.open else dict(defaults)
            if fills := fixed.fills + cell.fills + forced.fills:
                edits = fixed.edits | cell.edits | forced.edits
                for fill in {fill.name: fill for fill in fills}.values():
                    params |= words.filled(fill, edits)
            params |= fixed.values
            params |= cell.values
            params |= forced.values
            for name in required:
                if name not in params:
                    raise ValueError(
                        f'the parameter "{name}" has no default. Give it a value under [sweep.set]'
                    )
            yield Cell(cell.labels, {name: params[name] for name in words.params} if required else params)


def _look_up(cell: Cell, name: str) -> Any:
    return cell.labels[name] if name in cell.labels else cell.params.get(name)


def _folded(value: Any) -> Any:
    """Row names match in any letter case, and also when written as numbers."""
    if isinstance(value, str):
        return value.strip().casefold()
    return str(int(value)) if type(value) in (int, float) and value == int(value) else value
