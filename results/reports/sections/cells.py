"""Lays out a sweep's cells: as matrices, as a list, or as the rows that most need attention."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from steelyard.core import wording
from steelyard.core.metrics import Metric
from steelyard.results.analysis.band_status import Urgency, band_status, urgency, worst_first
from steelyard.results.analysis.families import evenly
from steelyard.results.format.arrow import text_codes, to_numpy
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.format.rows import SummaryRow, float_or_none
from steelyard.results.reports.document import Block, Line, Paragraph, Span, Table
from steelyard.results.reports.phrases import band_text, judged_row
from steelyard.results.runs.run import Run

MOST_FIGURES = 50_000  # HTML and the Report sheet of xlsx show this many of a run.
_MOST_LISTED_CELLS = 60
_MATRIX_COLUMNS, _MATRIX_ROWS = 6, 40
_ATTENTION_ROWS = 20
_METRIC_COLUMNS = 6
_MOST_NAMED = 4

_Groups = dict[str, list[SummaryRow]]  # These are a sweep's rows, by what they measure.


class _Caption(NamedTuple):
    """Names a metric with its band. Where cells' bands differ, each entry must show its own instead."""

    text: str
    bands_differ: bool


def brief_cell_blocks(
    run: Run, sweep: SweepRecord, places: np.ndarray, all_metrics: bool
) -> tuple[list[Block], list[str]]:
    """Show the summary rows at `places` for a terminal, and return the metrics that had no room as well."""
    urgencies, is_matrix = urgency(run)[places], _is_matrix(run, sweep)
    if not len(places):
        return [], []
    if sweep.matchup and not (is_matrix or all_metrics) and (urgencies == Urgency.NO_BAND).all():
        return [], []  # The matchup's own tables say it all.
    if sweep.size > _MOST_LISTED_CELLS and not is_matrix:
        return _attention(run, sweep, places, urgencies), []
    groups = _by_metric(run.rows(places))
    banded = sum(any(row["band"] for row in rows) for rows in groups.values())
    if all_metrics or sweep.size == 1:
        room = len(groups)
    elif is_matrix:
        room = banded or 2
    else:
        room = max(_METRIC_COLUMNS - (len(sweep.axes) + 1) // 2, banded, 1)
    shown = dict(list(groups.items())[:room])
    left_out = list(dict.fromkeys(rows[0]["metric"] for title, rows in groups.items() if title not in shown))
    return _matrices(run, sweep, shown) if is_matrix else _listing(sweep, shown), left_out


def full_cell_blocks(run: Run, sweep: SweepRecord, places: np.ndarray, room: int, limit: int) -> list[Block]:
    """Show every metric of every cell. With more figures than `room`, keep the cells furthest from a band.

    `room` is this sweep's part of the report's `limit`.
    """
    if _is_matrix(run, sweep) and len(places) <= room:
        return _matrices(run, sweep, _by_metric(run.rows(places)))
    urgencies, cell = urgency(run), to_numpy(run.measures["cell"])
    blocks = _attention(run, sweep, places, urgencies[places]) if sweep.size > _MOST_LISTED_CELLS else []
    if len(places) > room:
        most = max(1, room * sweep.size // len(places))
        missed = worst_first(run, places[urgencies[places] < Urgency.INSIDE])
        spread = [sweep.first + place for place in evenly(sweep.size, most)]
        kept = list(dict.fromkeys([*cell[missed].tolist(), *spread]))[:most]
        places = places[np.isin(cell[places], kept)]
        text = (
            f"A report holds {limit:,} figures, so these are {len(kept):,} of {sweep.size:,} cells: "
            "the furthest from a band, then an even spread. CSV and the Rows sheet of xlsx have them all."
        )
        blocks.append(Paragraph(text, "unsure"))
    return blocks + _listing(sweep, _by_metric(run.rows(places)))


def _band(row: SummaryRow) -> str:
    return band_text(row["band"], Metric.of_row(row).is_rate)


def _label(row: SummaryRow, axis: str) -> str:
    return wording.label(row["labels"].get(axis, ""))


def _by_metric(rows: Sequence[SummaryRow]) -> _Groups:
    """Group the rows by metric and statistic. The groups with a band come first."""
    groups = defaultdict(list)
    for row in rows:
        groups[wording.measure(row)].append(row)
    return dict(sorted(groups.items(), key=lambda item: not any(row["band"] for row in item[1])))


def _caption(title: str, rows: Sequence[SummaryRow], sweep: SweepRecord) -> _Caption:
    banded = [row for row in rows if row["band"]]
    bands = set(map(_band, banded))
    if len(bands) != 1:
        return _Caption(title, bool(bands))
    where = _where(banded, rows, sweep.axes) if len(banded) < len(rows) else ""
    return _Caption(f"{title}, band {min(bands)}{where}", False)


def _where(banded: Sequence[SummaryRow], rows: Sequence[SummaryRow], axes: Sequence[str]) -> str:
    """Say which cells have a band: by their labels if a few of those pick them out, or else by number."""
    held = {axis: list(dict.fromkeys(_label(row, axis) for row in banded)) for axis in axes}
    held = {axis: own for axis, own in held.items() if any(_label(row, axis) not in own for row in rows)}
    picked = sum(all(_label(row, axis) in own for axis, own in held.items()) for row in rows)
    if picked == len(banded) and sum(map(len, held.values())) <= _MOST_NAMED:
        return " where " + " and ".join(f"{axis} = {' or '.join(own)}" for axis, own in held.items())
    return f" in {len(banded):,} of {len(rows):,} cells"


def _axis_values(run: Run, sweep: SweepRecord) -> dict[str, list[str]]:
    """Return the labels of the two axes. The first is the one to lay across, unless only the second fits."""
    labels = [run.labels(cell) for cell in sweep.cells]
    values = {
        axis: list(dict.fromkeys(wording.label(each.get(axis, "")) for each in labels)) for axis in sweep.axes
    }
    return values if len(values[sweep.axes[0]]) <= _MATRIX_COLUMNS else dict(reversed(values.items()))


def _is_matrix(run: Run, sweep: SweepRecord) -> bool:
    if len(sweep.axes) != 2 or sweep.size > _MATRIX_COLUMNS * _MATRIX_ROWS:
        return False
    across, down = _axis_values(run, sweep).values()
    return len(across) <= _MATRIX_COLUMNS and len(down) <= _MATRIX_ROWS


def _matrices(run: Run, sweep: SweepRecord, groups: _Groups) -> list[Block]:
    """Lay out a matrix for each metric, with the average of each row and column that has several cells."""
    (across, columns), (down, names) = _axis_values(run, sweep).items()
    blocks: list[Block] = []
    for title, group in groups.items():
        caption, bands_differ = _caption(title, group, sweep)
        entries = {(_label(row, down), _label(row, across)): judged_row(row, bands_differ) for row in group}
        header = [f"{down} / {across}", *columns]
        lines: list[Line] = [[name, *(entries.get((name, each), "") for each in columns)] for name in names]
        if len(names) > 1:
            averages = (_average([row for row in group if _label(row, across) == each]) for each in columns)
            lines.append([Span("average", "faint"), *averages])
        if len(columns) > 1:
            header.append("average")
            for name, line in zip(names, lines):
                line.append(_average([row for row in group if _label(row, down) == name]))
            if len(names) > 1:
                lines[-1].append(_average(group))
        blocks += [Paragraph(caption), Table(header, lines)]
    return blocks


def _average(rows: Sequence[SummaryRow]) -> Span:
    """Average some cells' figures. The average of their ends is wide enough however they share their dice."""
    if not rows:
        return Span("")
    figures = np.array([(row["value"], row["low"], row["high"]) for row in rows], float)
    value, low, high = map(float_or_none, figures.mean(axis=0))
    return Span(wording.estimate(value, low, high, Metric.of_row(rows[0]).is_rate), "faint")


def _listing(sweep: SweepRecord, groups: _Groups) -> list[Block]:
    """Return tables with a line for each cell or, if there is only one cell, for each metric."""
    captions = {title: _caption(title, group, sweep) for title, group in groups.items()}
    cells = dict(sorted({row["cell"]: row for group in groups.values() for row in group}.items()))
    if sweep.size == 1:
        lines: list[Line] = [
            [captions[name].text, judged_row(rows[0], False)] for name, rows in groups.items()
        ]
        named = [Paragraph(wording.labelled(cells[sweep.first]["labels"]))] if sweep.axes else []
        return [*named, Table(["metric", f"cell {sweep.first}"], lines)]
    entries = {
        (row["cell"], title): judged_row(row, captions[title].bands_differ)
        for title, group in groups.items()
        for row in group
    }
    tables: list[Block] = []
    for part in np.array_split(list(groups), math.ceil(len(groups) / _METRIC_COLUMNS)):
        titles = part.tolist()
        lines = [
            [
                str(cell),
                *(_label(row, axis) for axis in sweep.axes),
                *(entries.get((cell, title), "") for title in titles),
            ]
            for cell, row in cells.items()
        ]
        tables.append(Table(["cell", *sweep.axes, *(captions[title].text for title in titles)], lines))
    return tables


def _attention(run: Run, sweep: SweepRecord, places: np.ndarray, urgencies: np.ndarray) -> list[Block]:
    """List the rows furthest outside their bands or, if nothing is amiss, each metric's extremes."""
    amiss = int((urgencies < Urgency.INSIDE).sum())
    if amiss:
        chosen = worst_first(run, places)[: min(_ATTENTION_ROWS, amiss)]
        caption = f"The {len(chosen)} of {len(places):,} rows that most need attention"
    else:
        value, metric = to_numpy(run.measures["value"]), text_codes(run.measures["metric"])[1]
        chosen = places[_extremes(value[places], metric[places])]
        caption = "The lowest and the highest cell of each metric"
    lines: list[Line] = [
        [str(row["cell"]), *(_label(row, axis) for axis in sweep.axes), wording.measure(row), judged_row(row)]
        for row in run.rows(chosen)
    ]
    status = band_status(run, sweep)
    return [
        Paragraph(status.sentence, status.tone),
        Paragraph(f"{caption}; --format csv has them all."),
        Table(["cell", *sweep.axes, "metric", "estimate"], lines),
    ]


def _extremes(values: np.ndarray, metric_codes: np.ndarray) -> np.ndarray:
    """Return the places of each metric's lowest and highest value."""
    found = []
    for code in dict.fromkeys(metric_codes.tolist()):
        places = np.flatnonzero((metric_codes == code) & ~np.isnan(values))
        if len(places):
            found += [places[np.argmin(values[places])], places[np.argmax(values[places])]]
    return np.array(found, np.int64)
