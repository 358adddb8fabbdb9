"""What a report is made of: data for programs, rows for spreadsheets, and blocks and charts for people.

All text here is plain. Each format escapes it in its own way.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

_NESTED = ("labels", "params", "band")
# Users' sheets find the other columns by place and by name. So these come last, and give way to an axis.
_LAST_COLUMNS = ("planned_trials", "warning", "family", "key", "shape", "never")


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


class Verdict(Paragraph):
    """The paragraph that opens the end of a report, and stands apart from what comes before it."""


class NextStep(Paragraph):
    """A command that helps next. A notebook leaves it out, since it is for a shell."""


class Listing(NamedTuple):
    """Lines shown just as they are, such as a game's log."""

    lines: Sequence[str]


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str | Span]]


Block = Heading | Paragraph | Listing | Table
Line = list[str | Span]  # This is one row of a `Table`.


@dataclass
class Mark:
    """One estimate on a chart, with its interval from `low` to `high`."""

    name: str
    value: float | None
    low: float | None
    high: float | None
    words: str  # This is the estimate and its interval, as people read them.
    short: str = ""  # This is the estimate alone, for a small tile of a heatmap.
    verdict: str = "no band"  # It is a key of `charts.LOOKS`.
    band_low: float | None = None
    band_high: float | None = None
    x: float | str = 0  # This is its place along a curve, or its column of a heatmap.
    y: str = ""  # This names its curve, or its row of a heatmap.
    target: str = ""  # A click on the mark returns this.
    flag: str = ""  # On a curve, these words stand at a dashed line through the mark.
    n: int | None = None  # This is the number of games behind it, if that is fewer than its sweep's trials.
    standing: str = ""  # This says how it stands against its band, such as "4.5 points below".
    width: float = 0  # This is how much of the axis a histogram's bar covers.


class Measure(NamedTuple):
    """What a chart's values are: the title of their axis, and whether they are shown in percent."""

    title: str
    rate: bool = False


class Chart(NamedTuple):
    """What a report's chart shows.

    One of estimates has a line for each mark or, given an `axis`, a curve for each `y`.
    One of agreement is a calibration's. The other kinds are those of `families.charts`.
    """

    title: str
    marks: list[Mark]
    measure: Measure
    axis: str = ""
    changes: bool = False  # The values are differences, so zero is marked.
    kind: Literal["estimates", "bars", "stack", "fan", "remaining", "lifts", "spread", "agreement"] = (
        "estimates"
    )
    bands: Sequence[Mark] = ()  # On a fan, these are the estimates that bands judge.


Unit = Literal["text", "number", "rate", "points"]


class Column(NamedTuple):
    title: str
    unit: Unit = "text"


class DataTable(NamedTuple):
    """A table of plain values that the reader can sort. An infinite number is "never"."""

    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    targets: Sequence[str]  # A click on a row returns its entry here.
    folded: bool = False  # It is shown only to a reader who asks for it.


RichBlock = Block | Chart | DataTable  # HTML, xlsx and the dashboard can show these.


@dataclass(frozen=True)
class Report:
    """A command's result in every form. Each form is made only when a format asks for it."""

    title: str
    data: Callable[[], Any]
    rows: Callable[[], Sequence[Mapping[str, Any]]]
    blocks: Callable[[], list[Block]]
    charts: Callable[[], list[Chart]] = list
    rich_blocks: Callable[[], list[RichBlock]] | None = None  # These replace `blocks` in HTML and xlsx.


def column_names(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return every key of the rows, in the order in which they first appear."""
    return list(dict.fromkeys(name for row in rows for name in row))


def plain_report(
    title: str, rows: Sequence[Mapping[str, Any]], header: Sequence[str] | None = None
) -> Report:
    """Return a report that is one table of the rows."""
    names = list(header or column_names(rows))
    table = Table(
        names, [["" if row.get(name) is None else str(row[name]) for name in names] for row in rows]
    )
    return Report(title, lambda: rows, lambda: rows, lambda: [table])


def flat_rows(rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Return the rows with a column for each axis and each end of the band, as a pivot table needs."""
    axes = dict.fromkeys(name for row in rows for name in row["labels"])
    flat = []
    for row in rows:
        low, high = row.get("band") or (None, None)
        rest = {name: value for name, value in row.items() if name not in _NESTED + _LAST_COLUMNS}
        last = {
            f"metric.{name}" if name in axes else name: row[name] for name in _LAST_COLUMNS if name in row
        }
        labels = {f"label.{name}" if name in rest else name: row["labels"].get(name) for name in axes}
        flat.append(
            {"sweep": row["sweep"], **labels, **rest}
            | ({"band_low": low, "band_high": high} if "band" in row else {})
            | last
        )
    return flat
