"""Renders any report, with one module for each format."""

import importlib
import os
from pathlib import Path

from steelyard.core.errors import InputError, suggest
from steelyard.results.reports.document import Report

FORMATS = ("table", "json", "csv", "markdown", "html", "xlsx")
_SUFFIXES = {".md": "markdown", ".htm": "html", **{f".{name}": name for name in FORMATS}}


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
    module = "terminal" if format == "table" else format
    rendered: str | bytes = importlib.import_module(f"{__name__}.{module}").render(report)
    return rendered.encode() if isinstance(rendered, str) else rendered
