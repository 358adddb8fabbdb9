"""Finds what was edited between two runs, and how to take each edit back alone."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from steelyard.core.wording import some
from steelyard.experiments.changes.knob_values import is_number
from steelyard.experiments.changes.stored import StoredExperiment
from steelyard.experiments.dotted_keys import is_whole_form
from steelyard.experiments.experiment import Experiment
from steelyard.experiments.inline.arguments import FROM_PYTHON, is_from_python
from steelyard.experiments.planning.entries import entry_at, with_entry
from steelyard.experiments.sources.dependencies import DISTRIBUTION, PYTHON, Dependencies
from steelyard.experiments.sources.source import Overlay
from steelyard.experiments.tables.contents import Contents
from steelyard.results.analysis.diff.rows import EditRow
from steelyard.results.format.manifest import GAMES, SPECS

CODE = "code"
_DATA = {
    ".csv",
    ".tsv",
    ".txt",
    ".json",
    ".jsonl",
    ".toml",
    ".yaml",
    ".yml",
    ".xml",
    ".ini",
    ".cfg",
    ".xlsx",
    ".ods",
    ".jsonc",
    ".json5",
    ".cdb",
    ".asset",
    ".tres",
}
_MOST_PLACES = 8  # A list that differs in more places than this is one edit.
_Revert = Callable[[], Experiment]


@dataclass(frozen=True)
class Edit:
    """One difference between the inputs of two runs.

    `kind` is value, table, spec, set, code, file or environment. `base` or `head` is None for a run that
    lacks the thing. `revert` returns the head's experiment without this edit. It is None if the edit moves
    no cell that both runs have.
    """

    kind: str
    name: str
    base: Any
    head: Any
    text: str
    revert: _Revert | None = None
    together: str = ""  # Edits that share this name are taken back as one.

    def to_row(self) -> EditRow:
        return EditRow(kind=self.kind, name=self.name, base=self.base, head=self.head, text=self.text)


def find_edits(base: StoredExperiment, head: StoredExperiment) -> list[Edit]:
    tables = [edit for name in head.tables if name in base.tables for edit in _table_edits(base, head, name)]
    return [*tables, *_spec_edits(base, head), *_file_edits(base, head), *_environment_edits(base, head)]


def _change(
    kind: str, name: str, base: Any, head: Any, revert: _Revert | None = None, together: str = ""
) -> Edit:
    """Make an edit that is described as "name old -> new"."""

    def shown(value: Any) -> str:
        text = (
            "(none)"
            if value is None
            else value
            if isinstance(value, str)
            else json.dumps(value, ensure_ascii=False, default=str)
        )
        return text if len(text) <= 120 else text[:117] + "..."

    return Edit(kind, name, base, head, f"{name} {shown(base)} -> {shown(head)}", revert, together)


def _differing(base: Mapping[str, Any], head: Mapping[str, Any]) -> list[str]:
    return [key for key in {**head, **base} if base.get(key) != head.get(key)]


def _with(mapping: Mapping[str, Any], key: str, value: Any) -> dict[str, Any]:
    """Return a copy with one value replaced, or taken away if it is None."""
    return {k: v for k, v in {**mapping, key: value}.items() if v is not None}


def _table_edits(base: StoredExperiment, head: StoredExperiment, name: str) -> Iterator[Edit]:
    old_files, new_files = (
        {file: side.files[file] for file in side.table_files[name]} for side in (base, head)
    )
    if base.tables[name] == head.tables[name] and old_files == new_files:
        return
    old, new = base.table(name).contents(), head.table(name).contents()
    # Files that the game opens by itself can only be taken back whole.
    path = head.tables[name].path
    is_opened = base.tables[name].path == path and not head.model_files.isdisjoint(new_files)
    together = head.experiment.source.name_of(path, head.experiment.folder) if is_opened else ""

    def undo(
        headers: Callable[[], dict[str, str]] = lambda: new.headers,
        rows: Callable[[], dict[str, Any]] = lambda: new.rows,
    ) -> _Revert:
        if is_opened:
            return partial(_swap_files, head, dict.fromkeys(new_files) | old_files)
        return lambda: _swap_table(head, name, replace(new, headers=headers(), rows=rows()))

    def restored(rows: list[str], column: str) -> dict[str, Any]:
        return new.rows | {row: new.rows[row] | {column: old.entry(row, column)} for row in rows}

    def change(what: str, text: str, revert: _Revert) -> Edit:
        return Edit("table", f"{name}.{what}".rstrip("."), None, None, f"{name}: {text}", revert, together)

    shared = [row for row in new.rows if row in old.rows]
    for row in shared:
        for column in (column for column in new.headers if column in old.headers):
            before, after = old.entry(row, column).text, new.entry(row, column).text
            if _plain(before) != _plain(after):
                revert = undo(rows=partial(restored, [row], column))
                edit = _change(
                    "value", f"{name}.{row}.{column}", before or None, after or None, revert, together
                )
                yield replace(edit, base=_plain(before), head=_plain(after))
    for row in (row for row in {**new.rows, **old.rows} if (row in old.rows) != (row in new.rows)):
        verb = "added" if row in new.rows else "removed"
        yield change(row, f"row {row} {verb}", undo(rows=partial(_with, new.rows, row, old.rows.get(row))))
    for column in (c for c in {**new.headers, **old.headers} if (c in old.headers) != (c in new.headers)):
        verb = "added" if column in new.headers else "removed"
        headers = partial(_with, new.headers, column, column if column in old.headers else None)
        yield change(column, f"column {column} {verb}", undo(headers, partial(restored, shared, column)))
    if shared != (order := [row for row in old.rows if row in new.rows]):
        yield change("", "rows reordered", undo(rows=lambda: dict.fromkeys(order) | new.rows))


def _plain(text: str) -> Any:
    """Return the text as a number where it plainly is one. 1.000 is not: somewhere that is a thousand."""
    try:
        number = json.loads(text, parse_constant=str)
    except ValueError:
        return text or None
    return number if type(number) in (int, float) and str(number) == text else text


def _swap_table(head: StoredExperiment, name: str, contents: Contents) -> Experiment:
    return replace(head.experiment, table_contents={name: contents})


def _swap_files(head: StoredExperiment, files: Mapping[str, bytes | None]) -> Experiment:
    return replace(head.experiment, source=Overlay(head.experiment.source, files))


def _swap_sweeps(
    experiment: Experiment, head: StoredExperiment, updates: Mapping[str, dict[str, Any]]
) -> Experiment:
    sweeps = [s.model_copy(update={"name": name, **updates.get(name, {})}) for name, s in head.sweeps.items()]
    return replace(experiment, spec=head.spec.model_copy(update={"sweep": sweeps}))


def _dotted(keys: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return nested keys by dotted name. A range or a reference to a table stays whole."""
    flat: dict[str, Any] = {}
    for key, value in keys.items():
        nested = isinstance(value, dict) and value and not is_whole_form(value)
        flat |= _dotted(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat


def _value_changes(base: dict[str, Any], head: dict[str, Any]) -> Iterator[tuple[str, Any, Any, Any]]:
    """Yield each value that differs, down to an entry of a dict or a list.

    It comes as its name, its two values, and `head` with that one difference taken back.
    """
    old, new = _dotted(base), _dotted(head)
    for name in _differing(old, new):
        before, after = old.get(name), new.get(name)
        places = _changed_places(before, after)
        for place in places:
            without = _put(head, base, name, with_entry(after, (place,), entry_at(before, (place,))))
            yield f"{name}.{place}", entry_at(before, (place,)), entry_at(after, (place,)), without
        if not places:
            yield name, before, after, _put(head, base, name, before)


def _changed_places(before: Any, after: Any) -> list[int]:
    """List the places at which two lists of numbers differ, if a few places tell the whole difference."""
    if not (isinstance(before, list) and isinstance(after, list) and len(before) == len(after)):
        return []
    if not all(map(is_number, before + after)):
        return []
    places = [place for place, (old, new) in enumerate(zip(before, after)) if old != new]
    return places if len(places) <= min(_MOST_PLACES, len(before) - 1) else []


def _put(keys: dict[str, Any], other: dict[str, Any], name: str, value: Any) -> dict[str, Any]:
    """Return a copy of nested keys with one dotted name replaced, or taken away if `value` is None.

    They stay nested, since a whole dict is not the same as its entries. `other` shows where a new name goes.
    """
    for key, inner in keys.items():
        if isinstance(inner, dict) and name.startswith(f"{key}."):
            rest, theirs = name.removeprefix(f"{key}."), other.get(key)
            theirs = theirs if isinstance(theirs, dict) else {}
            if name not in keys and (rest in _dotted(inner) or rest in _dotted(theirs)):
                changed = _put(inner, theirs, rest, value)
                return _with(keys, key, changed or None)
    return _with(keys, name, value)


def _spec_edits(base: StoredExperiment, head: StoredExperiment) -> Iterator[Edit]:
    for name in {**head.sweeps, **base.sweeps}:
        if name in base.sweeps and name in head.sweeps:
            yield from _sweep_edits(base, head, name)
        else:
            yield Edit(
                "spec", name, None, None, f"sweep {name} {'added' if name in head.sweeps else 'removed'}"
            )
    for key, before, after, without in _value_changes(base.manifest.overrides, head.manifest.overrides):
        revert = partial(replace, head.experiment, overrides=without)
        yield _change("set", f"--set {key}", before, after, revert)
    old, new = (
        _dotted(side.spec.model_dump(exclude={"sweep", "tables", "calibrate"}, exclude_defaults=True))
        for side in (base, head)
    )
    yield from (_change("spec", key, old.get(key), new.get(key)) for key in _differing(old, new))


def _sweep_edits(base: StoredExperiment, head: StoredExperiment, name: str) -> Iterator[Edit]:
    def keys(side: StoredExperiment) -> dict[str, Any]:
        written = side.sweeps[name].model_dump(exclude={"name", "set"}, exclude_defaults=True)
        bands = {str(number): band for number, band in enumerate(written.pop("band", []), 1)}
        return _dotted(written | ({"band": bands} if bands else {}))

    for key, before, after, without in _value_changes(base.sweeps[name].set, head.sweeps[name].set):
        undo = partial(_swap_sweeps, head.experiment, head, {name: {"set": without}})
        yield _change("spec", f"{name}.set.{key}", before, after, undo)
    old, new = keys(base), keys(head)
    for key in _differing(old, new):
        group = key.partition(".")[0]
        revert = partial(_old_code, base, head) if group == "model" else None
        yield _change("spec", f"{name}.{key}", old.get(key), new.get(key), revert, CODE * (group == "model"))


def _is_code(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() not in _DATA


def _old_code(base: StoredExperiment, head: StoredExperiment) -> Experiment:
    """Return the head's experiment with the base's code, and the data files that only that code reads."""
    files: dict[str, bytes | None] = {name: None for name in head.model_files if _is_code(name)}
    files |= {name: base.files[name] for name in base.model_files if _is_code(name) or name not in head.files}
    models = {name: {"model": sweep.model} for name, sweep in base.sweeps.items()}
    return _swap_sweeps(_swap_files(head, files), head, models)


def _file_edits(base: StoredExperiment, head: StoredExperiment) -> Iterator[Edit]:
    told = {base.manifest.spec, head.manifest.spec}.union(
        *base.table_files.values(), *head.table_files.values()
    )
    for name in sorted({*base.files, *head.files} - told):
        old, new = base.files.get(name), head.files.get(name)
        if old is not None and new is not None and old.replace(b"\r\n", b"\n") == new.replace(b"\r\n", b"\n"):
            continue
        shown = name.replace(GAMES, "sims/games").replace(SPECS, "experiments/specs")
        text = f"{shown} {'added' if old is None else 'removed' if new is None else 'changed'}"
        if is_from_python(name) and name.endswith(".py") and old and new:
            from steelyard.experiments.inline.capture import describe_changes

            shown = PurePosixPath(name).stem.removeprefix(FROM_PYTHON)
            text = some(describe_changes(old, new), 10) or f"{shown} changed"
        digests = (side.manifest.files.get(name, "")[:12] or None for side in (base, head))
        if _is_code(name) and name in base.model_files | head.model_files:
            yield Edit(CODE, shown, next(digests), next(digests), text, partial(_old_code, base, head), CODE)
        else:
            yield Edit(
                "file", shown, next(digests), next(digests), text, partial(_swap_files, head, {name: old})
            )


def _environment_edits(base: StoredExperiment, head: StoredExperiment) -> Iterator[Edit]:
    old, new = base.manifest.versions, head.manifest.versions
    yield from (_change("environment", key, old.get(key), new.get(key)) for key in _differing(old, new))
    before = Dependencies.recorded(*(sweep.model for sweep in base.manifest.sweeps))
    after = Dependencies.recorded(*(sweep.model for sweep in head.manifest.sweeps))
    if before.python != after.python:
        was, now = (each.python or "Steelyard's own" for each in (before, after))
        yield _change("environment", "the game's Python", was, now)
    for changed in after.differences(before):
        if changed.tag == DISTRIBUTION:
            yield _change("environment", changed.shown, before.digests[changed], after.digests[changed])
        if changed.tag in (DISTRIBUTION, PYTHON):
            continue
        text = f"{changed.shown} changed, outside the snapshot"
        yield Edit(
            "environment", changed.shown, before.digests[changed][:12], after.digests[changed][:12], text
        )
