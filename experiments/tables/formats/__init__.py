"""Reads each kind of table file into a `Sheet`, with one module for each format."""

import posixpath
import re
from functools import partial
from importlib import import_module

from steelyard.core.errors import InputError
from steelyard.core.text import TextFile, decode
from steelyard.experiments.tables.formats import delimited, nested, workbook
from steelyard.experiments.tables.header import DEPTH
from steelyard.experiments.tables.request import Request
from steelyard.experiments.tables.sheet import Sheet

# Each of these modules has a function `parse`. A file goes to one by its suffix, or else by how it starts.
_NESTED = {
    "json": (".json .jsonl .ndjson .jsonc .json5 .cdb", r'\s*(\[\s*(null\s*,\s*)?)?\{\s*"'),
    "yaml": (".yaml .yml .asset .prefab", r"%YAML "),
    "toml": (".toml", None),
    "xml": (".xml", r"\s*<\?xml"),
    "godot": (".tres", r"\[gd_resource "),
}
_DELIMITED_SUFFIXES = ("", ".csv", ".tsv", ".tab", ".psv", ".txt", ".md")
_FORMATS = "delimited text, xlsx, ods, JSON, YAML, TOML, XML, Unity's .asset and Godot's .tres"


def read_sheet(data: bytes, file: str, base_name: str, request: Request) -> Sheet:
    """Read a file, or raise InputError. `file` is its name as messages give it."""
    if not data:
        raise InputError(f"{file} is empty. It needs a header and at least one row.")
    if data.startswith(b"version https://git-lfs"):
        raise InputError(f"{file} is a Git LFS pointer, not the table itself. Run `git lfs pull`.")
    stem, suffix = posixpath.splitext(base_name)
    suffix = suffix.lower()
    if workbook.recognises(data, suffix):
        return workbook.read(data, file, request)
    decoded = _decode(data, file, request)
    _refuse_other_text(decoded.text, file, suffix)
    if module := _nested_format(decoded.text, suffix):
        parse = partial(import_module(f"{__name__}.{module}").parse, file=file, request=request)
        sheet = nested.read(decoded, parse, file, stem, request)
    else:
        sheet = delimited.read(decoded, file, request)
        if suffix not in _DELIMITED_SUFFIXES and not _looks_like_table(sheet, request):
            raise _unknown_format(file, suffix)
    if not request.spec.encoding and not decoded.encoding.startswith("utf"):
        sheet.notes.append(
            f"{file} is not UTF-8, and was read as Windows-1252. If names look wrong, give its `encoding`, "
            f"as in: {request.line(encoding='gbk')}"
        )
    return sheet


def _decode(data: bytes, file: str, request: Request) -> TextFile:
    try:
        return decode(data, request.spec.encoding)
    except UnicodeError as error:
        number = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f'{file}, line {number}: this is not "{request.spec.encoding}". Correct `encoding`, or remove it.'
        ) from None


def _nested_format(text: str, suffix: str) -> str | None:
    by_suffix = (module for module, (suffixes, _) in _NESTED.items() if suffix in suffixes.split())
    by_start = (module for module, (_, start) in _NESTED.items() if start and re.match(start, text))
    return next(by_suffix, None) or next(by_start, None)


def _refuse_other_text(text: str, file: str, suffix: str) -> None:
    if "\0" in text.rstrip("\0\x1a"):
        if suffix in (".asset", ".prefab"):
            raise InputError(f"{file} is a binary asset. In Unity, set Asset Serialization to Force Text.")
        if suffix not in _DELIMITED_SUFFIXES:
            raise _unknown_format(file, suffix)
        raise InputError(f"{file} is not a table: it holds binary data. Save it again as CSV UTF-8.")
    if re.match(
        r"\s*<(!doctype html|html)" if suffix == ".xml" else r"\s*<(!doctype|html|table)", text, re.I
    ):
        raise InputError(f"{file} holds a web page, not a table. Export it as CSV or xlsx.")
    if conflict := re.search(r"^<{7} ", text, re.MULTILINE):
        number = text.count("\n", 0, conflict.start()) + 1
        raise InputError(f"{file}, line {number}: a merge conflict starts here. Resolve it first.")


def _looks_like_table(sheet: Sheet, request: Request) -> bool:
    """Say whether a file of an unknown suffix is delimited text, and not code or a file of settings."""
    lines = sheet.lines[:DEPTH]
    if request.wanted(entry.text for line in lines for entry in line.entries):
        return True
    has_columns = not request.params or all(len(line.entries) > 1 for line in lines[:2])
    return has_columns and not any(re.search("[={]", line.first_word) for line in lines)


def _unknown_format(file: str, suffix: str) -> InputError:
    return InputError(f"{file} is in a format that is not read ({suffix}). These are: {_FORMATS}.")
