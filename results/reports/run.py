"""The report of a run: its answer first, then each sweep in the shape that suits it."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from steelyard.core import wording
from steelyard.core.metrics import Metric
from steelyard.results.analysis.band_status import BandStatus, Urgency, band_status, urgency, worst_first
from steelyard.results.analysis.families import listed_rows
from steelyard.results.analysis.lifts import lifts_of
from steelyard.results.analysis.matchups.analysis import matchups
from steelyard.results.analysis.overview import problems, rare_value_warnings, unrepeatable_warnings
from steelyard.results.analysis.skill import skill_gaps
from steelyard.results.analysis.unproduced import unproduced_warnings
from steelyard.results.format.arrow import text_codes, to_numpy
from steelyard.results.format.looks import mean_rows
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.format.rows import SummaryRow
from steelyard.results.reports.document import Block, Heading, Line, Paragraph, Report, Span, Table, flat_rows
from steelyard.results.reports.families.sections import rich_sections, text_sections
from steelyard.results.reports.phrases import band_text, estimate_text, judged, short_commit
from steelyard.results.reports.run_charts import run_charts
from steelyard.results.reports.sections.matchup import matchup_blocks, score_columns
from steelyard.results.reports.sections.skill import skill_blocks
from steelyard.results.runs.run import Run
from steelyard.results.stats.means import GAMES_TO_TRUST_A_MEAN

_MOST_LISTED_CELLS = 60
_MATRIX_COLUMNS, _MATRIX_ROWS = 6, 40
_ATTENTION_ROWS = 20
_METRIC_COLUMNS = 4
_Shown = TypeVar("_Shown")


class _Caption(NamedTuple):
    """Names a metric with its band. Where cells' bands differ, each entry must show its own instead."""

    text: str
    bands_differ: bool


def run_report(run: Run) -> Report:
    def data() -> dict[str, Any]:
        status, manifest = run.status, run.manifest
        facts = {"run": run.id, "status": status, "engine": manifest.engine}
        counts = {"played": manifest.played, "reused": manifest.reused}
        probes = {"unrepeatable": run.unrepeatable, "not_reused": manifest.not_reused}
        failures = [vars(failure) for failure in manifest.failures]
        lifts = lifts_of(run)
        analyses: dict[str, Any] = {"matchups": matchups(run), "skill": skill_gaps(run)}
        analyses |= {"lifts": lifts["lifts"], "item_pairs": lifts["item_pairs"]}
        return facts | counts | probes | {"failures": failures, "rows": run.rows()} | analyses

    return Report(
        f"{run.manifest.name}: run {run.id}",
        data,
        lambda: _spreadsheet_rows(run),
        lambda: _blocks(run, text_sections),
        lambda: run_charts(run),
        lambda: _blocks(run, rich_sections),
    )


def _spreadsheet_rows(run: Run) -> list[dict[str, Any]]:
    """Return the summary's rows. Further columns say which games do not repeat, and how picks score."""
    rows, marked, scores = flat_rows(run.rows()), run.unrepeatable, score_columns(run)
    if marked:
        rows = [row | {"unrepeatable": row["sweep"] in marked} for row in rows]
    return [row | scores.get(row["cell"], {}) for row in rows] if scores else rows


def _headline(state: BandStatus) -> Paragraph:
    return Paragraph(state.sentence, state.tone)


def _blocks(run: Run, families: Callable[[Run, SweepRecord], list[_Shown]]) -> list[Block | _Shown]:
    """Word the run. Each sweep is followed by what `families` gives for it."""
    status, manifest, overall = run.status, run.manifest, band_status(run)
    commit = f", commit {short_commit(run)}" if manifest.commit else ""
    games = f"{wording.count(manifest.played, 'game')} played, {manifest.reused:,} reused"
    blocks: list[Block | _Shown] = [
        Heading(f"{manifest.name}: run {run.id}, {status}"),
        _headline(overall),
        *(Paragraph(line, "bad") for line in problems(run)),
        *(Paragraph(line, "bad") for line in unrepeatable_warnings(manifest)),
        *(Paragraph(line, "unsure") for line in unproduced_warnings(manifest)),
        *(Paragraph(line, "faint") for line in manifest.not_reused),
        Paragraph(
            f"{games}, in {wording.duration(manifest.seconds)} ({manifest.engine}); "
            f"seed {manifest.seed}{commit}. "
            f"Brackets hold {manifest.confidence * 100:g}% intervals.",
            "faint",
        ),
    ]
    cell, urgencies, listed = to_numpy(run.measures["cell"]), urgency(run), listed_rows(run)
    for sweep in manifest.sweeps:
        first, stop = np.searchsorted(cell, [sweep.first, sweep.cells.stop]).tolist()
        blocks += _sweep_blocks(run, sweep, np.arange(first, stop), urgencies[first:stop], listed[first:stop])
        blocks += families(run, sweep)
    return blocks


def _sweep_blocks(
    run: Run, sweep: SweepRecord, places: np.ndarray, urgencies: np.ndarray, listed: np.ndarray
) -> list[Block]:
    """Word one sweep. `places` are its rows in the run's summary, and the other arrays have one for each."""
    games = f"{'up to ' * (len(sweep.looks) > 1)}{wording.count(sweep.trials, 'game')}"
    model = "" if sweep.model.name == sweep.name else f"{sweep.model.name}, "
    blocks: list[Block] = [Heading(f"{sweep.name} ({model}{wording.count(sweep.size, 'cell')} of {games})")]
    if sweep.matchup:
        blocks += matchup_blocks(run, sweep)
    if listed.any():
        blocks += _cell_blocks(run, sweep, places[listed], urgencies[listed])
    blocks += [Paragraph(line, "unsure") for line in rare_value_warnings(run, sweep.cells)]
    blocks += _limit_of_means(run, places, urgencies)
    # Skill is shown for the first metric with a band, or else for the first.
    main = places[np.argmax(urgencies < Urgency.NO_BAND)]
    blocks += skill_blocks(run, sweep, run.measures["metric"][int(main)].as_py())
    if assumed := [param["name"] for param in sweep.params if param["assumption"]]:
        blocks.append(
            Paragraph(f"Assumptions about players, not measurements: {', '.join(assumed)}.", "faint")
        )
    return blocks


def _limit_of_means(run: Run, places: np.ndarray, urgencies: np.ndarray) -> list[Block]:
    """Say what a mean's verdict may have missed, if it rests on too few games to rule out a jackpot."""
    n = to_numpy(run.measures["n"])[places]
    is_judged = np.isin(urgencies, [Urgency.INSIDE, Urgency.OUTSIDE])
    games = n[mean_rows(run.measures)[places] & is_judged & (n < GAMES_TO_TRUST_A_MEAN)]
    if not len(games):
        return []
    fewest = int(games.min())
    odds = math.ceil(fewest / 3)  # A value with these odds is missed by one run in twenty.
    text = f"A mean holds only what came up: {fewest:,} games can miss a value that comes once in {odds:,}."
    return [Paragraph(text, "faint")]


def _cell_blocks(run: Run, sweep: SweepRecord, places: np.ndarray, urgencies: np.ndarray) -> list[Block]:
    """Show a sweep's cells as matrices or a list or, if there are too many, those that need attention."""
    if len(sweep.axes) == 2 and sweep.size <= _MATRIX_COLUMNS * _MATRIX_ROWS:
        if matrices := _matrices(sweep, run.rows(places)):
            return matrices
    if sweep.matchup and (urgencies == Urgency.NO_BAND).all():
        return []  # The matchup's own tables say it all.
    if sweep.size <= _MOST_LISTED_CELLS:
        return _listing(sweep, run.rows(places))
    return _attention(run, sweep, places, urgencies)


def _band(row: SummaryRow) -> str:
    return band_text(row["band"], Metric.of_row(row).is_rate)


def _entry(row: SummaryRow, with_band: bool = False) -> Span:
    """Word a row's estimate with its verdict."""
    if row["verdict"] == "failed":
        return Span("failed", "bad")
    return judged(estimate_text(row), row["verdict"], _band(row) if with_band else "", row["accepted"])


def _axis_labels(sweep: SweepRecord, row: SummaryRow) -> list[str]:
    return [wording.label(row["labels"].get(axis, "")) for axis in sweep.axes]


def _by_metric(rows: Sequence[SummaryRow]) -> dict[str, list[SummaryRow]]:
    """Group the rows by metric and statistic. The groups with a band come first."""
    groups = defaultdict(list)
    for row in rows:
        groups[wording.measure(row)].append(row)
    return dict(sorted(groups.items(), key=lambda item: not any(map(_band, item[1]))))


def _count_banded(groups: dict[str, list[SummaryRow]]) -> int:
    return sum(any(map(_band, rows)) for rows in groups.values())


def _caption(title: str, rows: Sequence[SummaryRow]) -> _Caption:
    bands = {text for text in map(_band, rows) if text}
    return _Caption(f"{title}, band {min(bands)}" if len(bands) == 1 else title, len(bands) > 1)


def _left_out(titles: Sequence[str]) -> list[Block]:
    return [Paragraph(f"Also measured: {', '.join(titles)} (see --format csv).", "faint")] if titles else []


def _matrices(sweep: SweepRecord, rows: Sequence[SummaryRow]) -> list[Block]:
    """Lay out matrices with the first axis across if it fits, or else the second, or else return none."""
    values = {
        axis: list(dict.fromkeys(wording.label(row["labels"].get(axis)) for row in rows))
        for axis in sweep.axes
    }
    across, down = sweep.axes if len(values[sweep.axes[0]]) <= _MATRIX_COLUMNS else sweep.axes[::-1]
    if len(values[across]) > _MATRIX_COLUMNS or len(values[down]) > _MATRIX_ROWS:
        return []
    groups, blocks = _by_metric(rows), list[Block]()
    shown = max(2, _count_banded(groups))
    for title, group in list(groups.items())[:shown]:
        caption, bands_differ = _caption(title, group)
        entries = {
            tuple(wording.label(row["labels"].get(axis)) for axis in (down, across)): _entry(
                row, bands_differ
            )
            for row in group
        }
        lines: list[Line] = [[d, *(entries.get((d, a), "") for a in values[across])] for d in values[down]]
        blocks += [Paragraph(caption), Table([f"{down} / {across}", *values[across]], lines)]
    return blocks + _left_out(list(groups)[shown:])


def _listing(sweep: SweepRecord, rows: Sequence[SummaryRow]) -> list[Block]:
    """Return a table with a line for each cell or, if there is only one, for each metric."""
    groups = _by_metric(rows)
    captions = {title: _caption(title, group) for title, group in groups.items()}
    if sweep.size == 1:
        lines: list[Line] = [[captions[title].text, _entry(group[0])] for title, group in groups.items()]
        named = [Paragraph(wording.labelled(rows[0]["labels"]))] if sweep.axes else []
        return [*named, Table(["metric", f"cell {sweep.first}"], lines)]
    shown = list(groups)[: max(_METRIC_COLUMNS - len(sweep.axes) // 2, _count_banded(groups), 1)]
    entries = {
        (row["cell"], title): _entry(row, captions[title].bands_differ)
        for title in shown
        for row in groups[title]
    }
    lines = [
        [str(cell), *_axis_labels(sweep, row), *(entries.get((cell, title), "") for title in shown)]
        for cell, row in {row["cell"]: row for row in rows}.items()
    ]
    return [
        Table(["cell", *sweep.axes, *(captions[title].text for title in shown)], lines),
        *_left_out(list(groups)[len(shown) :]),
    ]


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
        [str(row["cell"]), *_axis_labels(sweep, row), wording.measure(row), _entry(row, with_band=True)]
        for row in run.rows(chosen)
    ]
    return [
        _headline(band_status(run, sweep)),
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
