"""Finds the rows in nested data: where `sheet` points, and below that where the wanted columns are."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from steelyard.core.errors import InputError, suggest
from steelyard.core.wording import some
from steelyard.experiments.tables.formats.document import TWICE, Record, flat, name_key
from steelyard.experiments.tables.name_matching import loose, matches
from steelyard.experiments.tables.request import Request

Path = tuple[str, ...]
_SAMPLED_ROWS = 200
_SAMPLED_COLUMNS = 2000
_ABOUT_THE_FILE = re.compile(r"_.*|meta(data)?|about|info|header|settings|config", re.IGNORECASE)


class Found(NamedTuple):
    """Rows in a list, where some may be null, or rows by name."""

    path: Path
    rows: list[Any] | Record
    is_single: bool = False  # The data is one object, which is put in a list.
    skipped: tuple[str, ...] = ()  # These keys stand beside the rows.

    @property
    def shown(self) -> str:
        return ".".join(self.path)

    @property
    def records(self) -> list[Record]:
        rows = self.rows if isinstance(self.rows, list) else self.rows.values()
        return [row for row in rows if isinstance(row, dict)]


def find_rows(document: Any, file: str, request: Request) -> Found:
    node, path = _enter(document, request.spec.sheet, file) if request.spec.sheet else (document, ())
    by_shape = list(_by_shape(node, path, request))
    by_columns = list(_Search(request).tables(node, path)) if request.params else []
    # A table that bears the spec's name for it may be the one that is meant, with its columns misnamed.
    namesakes = [each for each in by_shape if each.path and loose(each.path[-1]) == loose(request.name)]
    found = list({each.path: each for each in namesakes + by_columns}.values()) if by_columns else by_shape
    if len(found) > 1:
        likeliest = next((each for each in found if matches(request.name, each.path)), found[0])
        raise InputError(
            f"{file} holds several tables: {some([each.shown for each in found], 10)}. "
            f"Choose one, as in: {request.line(sheet=likeliest.shown)}"
        )
    if not found:
        where = f'{file}, "{".".join(path)}"' if path else file
        raise InputError(
            f'{where} is not a table. Write a list of rows, [{{"name": "Witch", "hp": 30}}], '
            'or rows by name, {"Witch": {"hp": 30}}.'
        )
    chosen = found[0]
    passed_over = [each.shown for each in by_shape if each.path != chosen.path[: len(each.path)]]
    return chosen if chosen.is_single else chosen._replace(skipped=(*chosen.skipped, *passed_over))


def _members(node: Any) -> Record:
    """Return what lies in an object by key, or in a list by the name or else the index of each object."""
    if isinstance(node, dict):
        return {key: value for key, value in node.items() if not key.startswith(("$", "//"))}
    if not isinstance(node, list):
        return {}
    objects = ((index, item) for index, item in enumerate(node) if isinstance(item, dict))
    members: Record = {}
    for index, item in objects:
        name = str(item.get(name_key(item) or "", index))
        members[str(index) if name in members else name] = item
    return members


def _enter(document: Any, sheet: str, file: str) -> tuple[Any, Path]:
    """Return the part that a dotted path names. The path may start anywhere, if it fits only one place."""
    level: list[tuple[Any, Path]] = [(document, ())]
    while level:
        found = [each for node, path in level for each in _follow(node, sheet, path)]
        if len(found) > 1:
            places = some([".".join(path) for _, path in found], 5)
            raise InputError(f'{file} has "{sheet}" in several places: {places}. Give `sheet` one of them.')
        if found:
            return found[0]
        level = [(inner, (*path, key)) for node, path in level for key, inner in _members(node).items()]
    node, steps = document, sheet.split(".")
    while steps[1:] and (entered := next(_follow(node, steps[0], ()), None)):
        node, steps = entered[0], steps[1:]
    raise InputError(f'{file} has no part "{sheet}". {suggest(steps[0], _members(node))}')


def _follow(node: Any, dotted: str, path: Path) -> Iterator[tuple[Any, Path]]:
    """Yield each part of `node` that the dotted path names. A key may itself hold dots."""
    members = _members(node)
    if isinstance(node, list):
        members = {str(index): item for index, item in enumerate(node)} | members
    steps = dotted.split(".")
    for end in range(1, len(steps) + 1):
        for key in matches(".".join(steps[:end]), members):
            if end == len(steps):
                yield members[key], (*path, key)
            else:
                yield from _follow(members[key], ".".join(steps[end:]), (*path, key))


def _is_list_of_rows(node: Any) -> bool:
    return isinstance(node, list) and _are_objects([item for item in node if item is not None])


def _are_objects(values: Collection[Any]) -> bool:
    return bool(values) and all(isinstance(value, dict) or value is TWICE for value in values)


def _holds_only_tables(node: Record) -> bool:
    values = node.values()
    return any(map(_is_list_of_rows, values)) and all(isinstance(value, dict | list) for value in values)


def _by_shape(node: Any, path: Path, request: Request) -> Iterator[Found]:
    """Yield what could be the table, going by the data's shape alone."""
    if node == [] or _is_list_of_rows(node):
        yield Found(path, node)
    if not isinstance(node, dict):
        return
    members = _members(node)
    lists = [key for key, value in members.items() if _is_list_of_rows(value)]
    objects = [key for key, value in members.items() if isinstance(value, dict)]
    groups = [key for key in objects if _are_objects(members[key].values())]
    are_unlike = len(groups) == len(members) and len({frozenset(members[key]) for key in groups}) > 1
    is_wrapper = len(objects) == 1 and _holds_only_tables(members[objects[0]])
    if request.is_one_row:
        yield Found(path, [members], is_single=True)
    elif lists or are_unlike or (len(groups) == len(objects) == 1 and not path):
        yield from (Found((*path, key), members[key]) for key in lists + groups)
    elif is_wrapper:
        yield from _by_shape(members[objects[0]], (*path, objects[0]), request)
    elif _are_objects(members.values()):
        yield Found(path, members)
    elif members:
        yield Found(path, [members], is_single=True)


class _Search:
    """Looks for the rows that have columns which the model or the spec names."""

    def __init__(self, request: Request) -> None:
        self._request = request

    def tables(self, node: Any, path: Path) -> Iterator[Found]:
        if isinstance(node, dict):
            yield from self._in_object(_members(node), path)
        elif _is_list_of_rows(node):
            inner = [] if self._fit(node) else self._inside(_members(node), path)
            if inner and not all(map(_is_one_group, inner)):
                yield from inner
            elif inner or self._fit(node):
                yield Found(path, node)

    def _in_object(self, members: Record, path: Path) -> Iterator[Found]:
        values = list(members.values())
        if len(values) > _SAMPLED_ROWS and _are_objects(values) and self._fit(values):
            yield Found(path, members)
            return
        own = self._fit([members])
        objects = {key: value for key, value in members.items() if isinstance(value, dict)}
        rows = {key: value for key, value in objects.items() if not _is_large(value) and self._fit([value])}
        inner = self._inside({key: value for key, value in members.items() if key not in rows}, path)
        theirs = self._fit(list(rows.values())) if len(rows) > 1 or not own else 0
        if own and self._request.is_one_row:
            yield Found(path, [members], is_single=True)
        elif len(inner) > 1 and all(map(_is_one_group, inner)) and not own and not rows:
            yield self._by_name(members, path, [each.path[len(path)] for each in inner])
        elif any(self._outweighs(each, members, own, theirs * (len(rows) > 1)) for each in inner):
            yield from (each._replace(skipped=each.skipped or tuple(rows)) for each in inner)
        elif theirs > own or (rows and len(rows) == len(members)):
            yield self._by_name(members, path, rows)
        elif own:
            yield Found(path, [members], is_single=True)

    def _outweighs(self, inner: Found, members: Record, own: int, theirs: int) -> bool:
        """Say whether a table within an object fits at least as well as the object, or as its members."""
        fit = self._fit(inner.records)
        is_part_of_a_row = fit == own and name_key(members) and not name_key(inner.records[0])
        return fit >= max(own, theirs) and not is_part_of_a_row

    def _inside(self, members: Record, path: Path) -> list[Found]:
        return [each for key, value in members.items() for each in self.tables(value, (*path, key))]

    def _by_name(self, members: Record, path: Path, fitting: Iterable[str]) -> Found:
        """Take an object's members as rows, but for plain values and for facts about the file."""
        keys = {key for name in fitting for key in members[name]}
        rows = {
            name: value
            for name, value in members.items()
            if value is TWICE
            or (isinstance(value, dict) and (keys.intersection(value) or not _ABOUT_THE_FILE.fullmatch(name)))
        }
        return Found(path, rows, skipped=tuple(name for name in members if name not in rows))

    def _fit(self, rows: list[Any]) -> int:
        """Count the wanted columns that the rows have."""
        names: set[str] = set()
        for row in rows[:: len(rows) // _SAMPLED_ROWS + 1]:
            if isinstance(row, dict):
                small = {key: value for key, value in row.items() if not _is_large(value)}
                names.update(islice(flat(small, self._request), _SAMPLED_COLUMNS))
        return len(self._request.wanted(names))


def _is_large(value: Any) -> bool:
    return isinstance(value, dict) and len(value) > _SAMPLED_ROWS


def _is_one_group(found: Found) -> bool:
    """Say whether this is likelier one group of a row's values, such as its stats, than a table."""
    return isinstance(found.rows, dict) and len(found.rows) == 1
