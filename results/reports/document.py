"""A result in every form at once: data for programs, rows for spreadsheets, blocks for people.

All text here is plain. Each format escapes it in its own way.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


class Span(NamedTuple):
    """Text with a tone: good, bad, unsure, faint or none. The text alone must carry the meaning."""

    text: str
    tone: str = ""


def as_span(entry: str | Span) -> Span:
    return entry if isinstance(entry, Span) else Span(entry)


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str
    tone: str = ""


class Listing(NamedTuple):
    """Lines shown just as they are, such as a game's log."""

    lines: Sequence[str]


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str | Span]]


Block = Heading | Paragraph | Listing | Table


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


def column_names(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return every key of the rows, in the order in which they first appear."""
    return list(dict.fromkeys(name for row in rows for name in row))


def plain_report(title: str, rows: list[dict[str, Any]], header: Sequence[str] | None = None) -> Report:
    """Of a list of like records."""
    names = list(header or column_names(rows))
    table = Table(
        names, [["" if row.get(name) is None else str(row[name]) for name in names] for row in rows]
    )
    return Report(title, lambda: rows, lambda: rows, lambda: [table])


def flat_rows(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """With a column for each axis, as a pivot table wants."""
    axes = dict.fromkeys(name for row in rows for name in row["labels"])
    flat = []
    for row in rows:
        low, high = row.get("band") or (None, None)
        rest = {name: value for name, value in row.items() if name not in ("labels", "params", "band")}
        labels = {f"label.{name}" if name in rest else name: row["labels"].get(name) for name in axes}
        flat.append(
            {"sweep": row["sweep"], **labels, **rest}
            | ({"band_low": low, "band_high": high} if "band" in row else {})
        )
    return flat
