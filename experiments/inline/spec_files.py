"""Writes a spec that is given in Python as files, which lie over the project's and only in its snapshots."""

import contextlib
import functools
import inspect
import keyword
import re
import sys
from collections.abc import Callable, Mapping
from typing import Any

from steelyard.core.errors import InputError, at, suggest
from steelyard.experiments.catalog import built_in_games
from steelyard.experiments.inline.arguments import FROM_PYTHON
from steelyard.experiments.inline.frames import frame_rows, holds_rows, is_frame, rows_as_json
from steelyard.experiments.inline.plain_values import as_toml, plain
from steelyard.experiments.sources.source import Overlay, Source, join
from steelyard.experiments.spec import Spec, SweepSpec


class InlineSource(Overlay):
    """A project with the files of a spec that was given in Python."""

    def __init__(
        self, under: Source, files: dict[str, bytes], shown: dict[str, str], notices: list[str]
    ) -> None:
        super().__init__(under, files)
        self.made_files, self._shown, self._notices = files, shown, notices

    def over(self, under: Source) -> "InlineSource":
        """Return the same files over another version of the project."""
        return InlineSource(under, self.made_files, self._shown, self._notices)

    def show(self, name: str) -> str:
        return self._shown.get(name) or super().show(name)

    @property
    def notices(self) -> list[str]:
        return self._under.notices + self._notices


def with_keys(spec: Mapping[str, Any], keys: Mapping[str, Any]) -> dict[str, Any]:
    """Return a spec with keyword arguments put in: a sweep's into each sweep, and tables among the others."""
    merged, known = dict(spec), [*Spec.model_fields, *SweepSpec.model_fields]
    sweeps = merged.get("sweep", [])
    sweeps = [sweeps] if isinstance(sweeps, Mapping) else sweeps
    if not (isinstance(sweeps, list | tuple) and all(isinstance(sweep, Mapping) for sweep in sweeps)):
        raise InputError('"sweep" must be a list of dicts, each with a "model".')
    merged["sweep"] = [dict(sweep) for sweep in sweeps]
    for key, value in keys.items():
        if key not in known:
            raise InputError(f"{key}= is no argument, and no key of a spec. {suggest(key, known)}")
        if value is None:
            continue
        if key == "tables" and isinstance(value, Mapping):
            merged[key] = {**merged.get(key, {}), **value}
        elif key in Spec.model_fields:
            merged[key] = value
        else:
            merged["sweep"] = [sweep | {key: value} for sweep in merged["sweep"]]
    return merged


class SpecFiles:
    """Makes the files of a spec that lies in `folder` of the source.

    With `across_commits`, a function that has a file is played as each commit has it, and not as it is now.
    `own_python` says that another interpreter is to play the games.
    """

    def __init__(self, source: Source, folder: str, across_commits: bool, own_python: bool) -> None:
        self._own_python = own_python
        self._source, self._folder, self._across_commits = source, folder, across_commits
        self._files: dict[str, bytes] = {}
        self._shown: dict[str, str] = {}
        self._notices: list[str] = []
        self._models: dict[int, str] = {}  # by the id of the function

    def write(self, spec: dict[str, Any]) -> tuple[Source, str]:
        """Return the source with the spec's files, and the spec's name in it."""
        sweeps = [self._sweep(sweep) for sweep in spec["sweep"]]
        name = spec.get("name") or next(map(_name_of_sweep, sweeps), "spec")
        tables = spec.get("tables", {})
        if not isinstance(tables, Mapping):
            raise InputError('tables must be a dict that names each table, such as {"units": frame}.')
        tables = dict(tables)
        sweeps = [_with_frames_named(sweep, tables) for sweep in sweeps]
        tables = {table: self._table(table, each) for table, each in tables.items()}
        text = as_toml(plain({**spec, "name": name, "sweep": sweeps, "tables": tables or None}))
        file = self._add(str(name), ".toml", text, f"the spec of {name}")
        return InlineSource(self._source, self._files, self._shown, self._notices), join(self._folder, file)

    def _add(self, name: str, suffix: str, data: bytes, shown: str) -> str:
        """Add a file under a name of its own, and return that as the spec would write it."""
        stem = FROM_PYTHON + re.sub(r"\W", "_", name)[:60]
        while join(self._folder, stem + suffix).casefold() in map(str.casefold, self._files):
            stem += "_"
        self._files[join(self._folder, stem + suffix)] = data
        self._shown[join(self._folder, stem + suffix)] = shown
        return stem + suffix

    def _table(self, name: str, table: Any) -> Any:
        options = dict(table) if isinstance(table, Mapping) else {"path": table}
        if not holds_rows(options.get("path")):
            return table
        with at(f'the table "{name}"'):
            rows, keys = frame_rows(options["path"])
            try:
                data = rows_as_json(plain(rows))
            except TypeError as error:
                raise InputError(f"it must hold numbers, text, lists and dicts. {error}.") from None
        path = self._add(name, ".json", data, f'the table "{name}"')
        return {"key": keys or None, **options, "path": path}

    def _sweep(self, sweep: dict[str, Any]) -> dict[str, Any]:
        model = sweep.get("model")
        if isinstance(model, Mapping) and callable(model.get("function")):
            own_python = self._own_python or bool(model.get("python") or model.get("requirements"))
            named = self._function(model["function"], own_python)
            return sweep | {"model": {**model, "function": named}}
        return sweep | {"model": self._function(model, self._own_python)} if callable(model) else sweep

    def _function(self, function: Callable[..., Any], own_python: bool) -> str:
        """Return how the spec names a function: by its own module if that will do, or else by a copy."""
        from steelyard.experiments.inline.capture import capture
        from steelyard.experiments.inline.modules import users_modules

        name, module = _name_of(function), getattr(function, "__module__", None) or ""
        _refuse_loose_parameters(function, name)
        importable, of_session = users_modules()
        if getattr(sys.modules.get(module), name, None) is function and module not in (
            *of_session,
            "__main__",
        ):
            if built_in_games(self._source).get(name) == module:
                return name
            if module not in importable or self._across_commits or own_python:
                return f"{module}:{name}"
        if own_python:
            raise InputError(
                f"Another Python can only import {name}. Put it in a file, and import it from there."
            )
        if id(function) not in self._models:
            root = self._source.root
            copy = capture(function, name, root, root / self._folder, with_globals=not self._across_commits)
            self._models[id(function)] = f"{self._add(name, '.py', copy.text.encode(), name)}:{name}"
            self._notices += [
                f"{each} has been edited since it was imported. The run plays the file as it is now."
                for each in copy.edited_modules
            ]
            if self._across_commits and copy.is_copied:
                self._notices.append(
                    f"{name} is not imported from a file, so every commit plays it as it is now. "
                    "What it imports and reads does come from each commit."
                )
        return self._models[id(function)]


def _with_frames_named(sweep: dict[str, Any], tables: dict[str, Any]) -> dict[str, Any]:
    """Return a sweep whose axes name their DataFrames. One that is not among `tables` is added to them."""

    def named(axis: str, values: Any) -> Any:
        keys = values if isinstance(values, Mapping) else {"table": values}
        if not is_frame(frame := keys.get("table")):
            return values
        name = next((name for name, table in tables.items() if table is frame), f"{axis}_table")
        if tables.setdefault(name, frame) is not frame:
            raise InputError(f'vary, {axis}: another table is called "{name}". Name this one in tables.')
        return {**keys, "table": name}

    if not isinstance(vary := sweep.get("vary"), Mapping):
        return sweep
    return sweep | {"vary": {axis: named(axis, values) for axis, values in vary.items()}}


def _refuse_loose_parameters(function: Callable[..., Any], name: str) -> None:
    """Refuse `fight(hp=10, armour=2)`, which would be handed all the parameters as its `hp`."""
    with contextlib.suppress(TypeError, StopIteration):
        first = next(iter(inspect.signature(function).parameters.values()))
        if isinstance(first.default, int | float | str):
            raise InputError(
                f"{name}: a model's first argument holds all its parameters. Give: lambda p: {name}(**p)"
            )


def _name_of(function: Any) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    name = getattr(function, "__name__", type(function).__name__)
    return name if name.isidentifier() and not keyword.iskeyword(name) else "model"


def _name_of_sweep(sweep: Mapping[str, Any]) -> str:
    model = sweep.get("model")
    written = model.get("function") if isinstance(model, Mapping) else model
    return sweep.get("name") or str(written or "spec").rpartition(":")[2]
