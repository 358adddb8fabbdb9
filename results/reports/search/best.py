"""The report of `best`: the winner, the cells that may be as good, and the nearest of the others."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from steelyard.core import wording
from steelyard.results.analysis.best import Best, CellFigure, RankedCell
from steelyard.results.reports.closing import DASHBOARD, Step, closing
from steelyard.results.reports.document import (
    Block,
    Chart,
    Heading,
    Line,
    Measure,
    Paragraph,
    Report,
    Span,
    Table,
    flat_rows,
)
from steelyard.results.reports.marks import interval_mark
from steelyard.results.reports.phrases import n_note, percent, rest, short_name

_MOST_ROWS = 20
_RUNNERS_UP = 5  # This many of the cells that are surely behind are shown after the ties.
_TONES = {"best": "good", "tie": "unsure"}


def best_report(result: Best) -> Report:
    title = f"{result.name}: the {_end(result)} {result.metric}"
    return Report(
        title,
        lambda: vars(result),
        lambda: _rows(result),
        lambda: [Heading(title), *_blocks(result), *_closing(result)],
        lambda: [_chart(result)],
    )


def _closing(result: Best) -> list[Block]:
    ties = f", with {wording.count(len(result.ties), 'tie')}" if result.ties else ""
    verdict = Paragraph(f"Best: {short_name(result.best['labels'])}{ties}.", "good")
    return closing(verdict, Step("See the winner's other metrics", ("show", result.run)), DASHBOARD)


def _end(result: Best) -> str:
    return "lowest" if result.lowest else "highest"


def _rows(result: Best) -> list[dict[str, Any]]:
    """Return a row for each cell. The winner's has its figure from the fresh seed."""
    rows = [{**result.rows[0], **result.best}, *result.rows[1:]]
    return flat_rows(
        [{"sweep": result.sweep, "metric": result.metric, **row, "rate": result.rate} for row in rows]
    )


def _shown(result: Best) -> list[RankedCell]:
    ranked = [row for row in result.rows if row["value"] is not None]
    return ranked[: min(1 + len(result.ties) + _RUNNERS_UP, _MOST_ROWS)]


def _estimate(result: Best, figure: CellFigure) -> str:
    return wording.estimate(figure["value"], figure["low"], figure["high"], result.rate)


def _blocks(result: Best) -> Iterator[Block]:
    best, shown = result.best, _shown(result)
    fewer = best["n"] if best["n"] < result.trials else None
    yield Paragraph(
        f"The {_end(result)} {result.metric} of {len(result.rows):,} cells: "
        f"{wording.labelled(best['labels'])}, with {_estimate(result, best)}{n_note(fewer)}.",
        "good",
    )
    yield _say_ties(result)
    yield Table(
        ["cell", f"{result.metric} in the search", "games", "standing"], [_line(result, row) for row in shown]
    )
    yield from rest(result.rows, len(shown))
    yield from (Paragraph(note, "unsure") for note in result.notes)
    yield Paragraph(
        f"It took {result.games:,} games, {percent(result.games / result.full_sweep)} of a full sweep. "
        f"The search, on seed {result.search_seed}, flatters its leaders. So the figure at the top is from "
        f"run {result.run}, on a seed that the search never saw ({result.seed}). "
        f"Brackets hold {result.confidence * 100:g}% intervals.",
        "faint",
    )


def _say_ties(result: Best) -> Paragraph:
    if result.ties:
        return Paragraph(
            f"{wording.count(len(result.ties), 'other cell')} could not be told from it in "
            f"{result.trials:,} games each. More --trials may part them.",
            "unsure",
        )
    behind = Counter(row["standing"] for row in result.rows)["behind"]
    which = "" if behind == len(result.rows) - 1 else " that has a mean"
    return Paragraph(f"Every other cell{which} is surely behind it, on the same dice.")


def _line(result: Best, row: RankedCell) -> Line:
    standing = Span(row["standing"], _TONES.get(row["standing"], ""))
    return [short_name(row["labels"]), _estimate(result, row), f"{row['n']:,}", standing]


def _chart(result: Best) -> Chart:
    marks = []
    for row in _shown(result):
        fewer = row["n"] if row["n"] < result.trials else None
        mark = interval_mark(
            short_name(row["labels"]), row["value"], row["low"], row["high"], rate=result.rate, n=fewer
        )
        mark.words += f", {row['standing']}"
        marks.append(mark)
    return Chart("The leading cells in the search", marks, Measure(result.metric, result.rate))
