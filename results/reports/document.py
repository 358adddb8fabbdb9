"""A result in every form at once: data for programs, rows for spreadsheets, blocks for people.

All text here is plain. Each format escapes it in its own way.
"""

import importlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from steelyard.core.errors import InputError, suggest

FORMATS = ("table", "json", "csv", "markdown", "html", "xlsx")
_SUFFIXES = {".md": "markdown", ".htm": "html", **{f".{name}": name for name in FORMATS}}


class Span(NamedTuple):
    """Text with a tone: good, bad, unsure, faint or none. The text alone must carry the meaning."""

    text: str
    tone: str = ""


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str
    tone: str = ""


class Listing(NamedTuple):
    """Lines shown just as they are, such as a game's log."""

    lines: Sequence[str]


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str | Span]]


Block = Heading | Paragraph | Listing | Grid


class Point(NamedTuple):
    at: str | float  # a label; on a curve, a number
    value: float
    low: float | None
    high: float | None
    tone: str = ""
    band: Sequence[float | None] | None = None


class Chart(NamedTuple):
    """Estimates with their intervals: one labelled line each or, with an `axis`, a curve for each series."""

    title: str
    series: dict[str, list[Point]]
    rate: bool
    axis: str = ""
    changes: bool = False  # the values are differences, so 0 is marked


@dataclass(frozen=True)
class Report:
    """Each form is made only when it is asked for."""

    title: str
    data: Callable[[], Any]
    rows: Callable[[], list[dict[str, Any]]]
    blocks: Callable[[], list[Block]]
    charts: Callable[[], list[Chart]] = list


def plain_report(title: str, rows: list[dict[str, Any]], header: Sequence[str] | None = None) -> Report:
    """Of a list of like records."""
    names = list(header or dict.fromkeys(name for row in rows for name in row))
    grid = Grid(names, [["" if row.get(name) is None else str(row[name]) for name in names] for row in rows])
    return Report(title, lambda: rows, lambda: rows, lambda: [grid])


def choose_format(chosen: str | None, out: str | os.PathLike[str] | None) -> str:
    """With no `--format`, the suffix of `--out` decides. Call it before the work, so a slip costs nothing."""
    name = chosen or _SUFFIXES.get(Path(out or "").suffix.lower(), "table")
    if not chosen and Path(out or "").suffix.lower() in (".pdf", ".docx", ".xls", ".ods", ".png", ".parquet"):
        raise InputError(f"--out {out}: there is no such format. Use .html, .xlsx, .csv, .json, .md or .txt.")
    if name not in FORMATS:
        raise InputError(f'--format "{name}" is unknown. {suggest(name, FORMATS)}')
    if name == "xlsx" and out is None:
        raise InputError("--format xlsx needs a file to write. Add: --out report.xlsx")
    if out is not None and (Path(out).is_dir() or not Path(out).absolute().parent.is_dir()):
        raise InputError(f"--out {out}: name a file in a folder that exists.")
    return name


def render(report: Report, format: str) -> bytes:
    """The format's module is `as_<format>`."""
    rendered: str | bytes = importlib.import_module(f"steelyard.results.reports.as_{format}").render(report)
    return rendered.encode() if isinstance(rendered, str) else rendered
