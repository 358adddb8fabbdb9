"""Renders any report. Each format is a module with a `render` function, which is loaded when it is needed."""

import importlib
import os
from pathlib import Path
from typing import NamedTuple

from steelyard.core.errors import InputError, suggest
from steelyard.results.reports.document import Report
from steelyard.results.reports.formats.csv import with_byte_order_mark


class Format(NamedTuple):
    """Where a format is written, and the suffixes of `--out` that choose it."""

    module: str
    suffixes: tuple[str, ...]


FORMATS = {
    "table": Format("terminal", (".txt",)),
    "json": Format("json", (".json",)),
    "csv": Format("csv", (".csv",)),
    "markdown": Format("markdown", (".md", ".markdown")),
    "html": Format("html", (".html", ".htm")),
    "xlsx": Format("xlsx", (".xlsx",)),
}
_UNSUPPORTED_SUFFIXES = (".pdf", ".docx", ".xls", ".ods", ".png", ".parquet")


def choose_format(chosen: str | None, out: str | os.PathLike[str] | None) -> str:
    """Check `--format` and `--out`, and return the format's name. Without `--format`, the suffix decides."""
    name = chosen or _format_of_file(out or "")
    if name not in FORMATS:
        raise InputError(f'--format "{name}" is unknown. {suggest(name, FORMATS)}')
    if name == "xlsx" and out is None:
        raise InputError("--format xlsx needs a file to write. Add: --out report.xlsx")
    if out is not None and (Path(out).is_dir() or not Path(out).absolute().parent.is_dir()):
        raise InputError(f"--out {out}: name a file in a folder that exists.")
    return name


def _format_of_file(out: str | os.PathLike[str]) -> str:
    suffix = Path(out).suffix.lower()
    if suffix in _UNSUPPORTED_SUFFIXES:
        raise InputError(f"--out {out}: there is no such format. Use .html, .xlsx, .csv, .json, .md or .txt.")
    return next((name for name, format in FORMATS.items() if suffix in format.suffixes), "table")


def render(report: Report, format: str) -> bytes:
    """Return the report as it is piped to another program."""
    module = importlib.import_module(f"{__name__}.{FORMATS[format].module}")
    rendered: str | bytes = module.render(report)
    return rendered.encode() if isinstance(rendered, str) else rendered


def render_file(report: Report, format: str) -> bytes:
    """Return the report as it is saved or downloaded."""
    data = render(report, format)
    return with_byte_order_mark(data) if format == "csv" else data
