"""The report of a run: its answer first, then each sweep in the shape that suits it."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from steelyard.core import wording
from steelyard.results.analysis.band_status import BandStatus, standing, urgency
from steelyard.results.analysis.matchups.analysis import matchups
from steelyard.results.analysis.skill import skill_gaps
from steelyard.results.format.arrow import text_codes, to_arrow, to_numpy
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.reports.document import Block, Heading, Paragraph, Report, Span, Table, flat_rows
from steelyard.results.reports.matchup import matchup_blocks
from steelyard.results.reports.phrases import BAND_TONES
from steelyard.results.reports.run_charts import run_charts
from steelyard.results.reports.skill import skill_blocks
from steelyard.results.runs.run import Run

Row = dict[str, Any]
Lines = list[list[str | Span]]
_WHOLE_CELLS = 60  # a sweep with more shows only what needs attention
_MATRIX_COLUMNS, _MATRIX_ROWS = 6, 40
_ATTENTION_ROWS = 20
_METRIC_COLUMNS = 4


def run_report(run: Run) -> Report:
    def data() -> dict[str, Any]:
        status, manifest = run.status, run.manifest
        facts = {"run": run.id, "status": status, "engine": manifest.engine}
        counts = {"played": manifest.played, "reused": manifest.reused}
        failures = [vars(failure) for failure in manifest.failures]
        analyses = {"matchups": matchups(run), "skill": skill_gaps(run)}
        return facts | counts | {"failures": failures, "rows": run.rows()} | analyses

    return Report(
        f"{run.manifest.name}: run {run.id}",
        data,
        lambda: flat_rows(run.rows()),
        lambda: _blocks(run),
        lambda: run_charts(run),
    )


def problems(run: Run) -> list[str]:
    """Why the run is not complete, each with its cure."""
    if run.status == "complete":
        return []
    manifest = run.manifest
    lines = [
        f"Cell {f.cell} ({wording.labelled(run.labels(f.cell)) or manifest.sweep_of(f.cell).name}) "
        f"failed at trial "
        f"{f.trial}: {f.message.rstrip('.')}. "
        f"See it with: steelyard replay {run.id} --cell {f.cell} --trial {f.trial}"
        for f in manifest.failures[:5]
    ]
    if len(manifest.failures) > 5:
        lines.append(f"{len(manifest.failures) - 5:,} more cells failed; --format json lists them all.")
    games = f"{sum(part.rows for part in manifest.parts):,} of {manifest.planned:,} games"
    if run.status == "running":
        lines.append(f"Still running: these figures are from {games}.")
    elif run.lost_parts:
        lines.append(run.lost_message(run.lost_parts))
    elif manifest.stopped or not manifest.failures:
        why = manifest.stopped or "its process ended"
        lines.append(f"Incomplete: {why} after {games}. Go on with: steelyard resume {run.id}")
    return lines


def _headline(state: BandStatus) -> Paragraph:
    return Paragraph(state.sentence, state.tone)


def _blocks(run: Run) -> list[Block]:
    status, manifest, overall = run.status, run.manifest, standing(run)
    commit = f", commit {manifest.commit[:8]}{' with edits' * manifest.dirty}" if manifest.commit else ""
    games = f"{wording.count(manifest.played, 'game')} played, {manifest.reused:,} reused"
    blocks: list[Block] = [
        Heading(f"{manifest.name}: run {run.id}, {status}"),
        _headline(overall),
        *(Paragraph(line, "bad") for line in problems(run)),
        Paragraph(
            f"{games}, in {wording.duration(manifest.seconds)} ({manifest.engine}); "
            f"seed {manifest.seed}{commit}. "
            f"Brackets hold {manifest.confidence * 100:g}% intervals.",
            "faint",
        ),
    ]
    cell, ranks = to_numpy(run.measures["cell"]), urgency(run)
    for sweep in manifest.sweeps:
        first, stop = np.searchsorted(cell, [sweep.first, sweep.cells.stop]).tolist()
        blocks += _sweep_blocks(run, sweep, np.arange(first, stop), ranks[first:stop])
    return blocks


def _sweep_blocks(run: Run, sweep: SweepRecord, places: np.ndarray, ranks: np.ndarray) -> list[Block]:
    games = f"{'up to ' * (len(sweep.looks) > 1)}{wording.count(sweep.trials, 'game')}"
    model = "" if sweep.model.name == sweep.name else f"{sweep.model.name}, "
    blocks: list[Block] = [Heading(f"{sweep.name} ({model}{wording.count(sweep.size, 'cell')} of {games})")]
    whole = sweep.size <= (_MATRIX_COLUMNS * _MATRIX_ROWS if len(sweep.axes) == 2 else _WHOLE_CELLS)
    rows = _rows(run, places) if whole else []
    matrices = _matrices(sweep, rows) if whole and len(sweep.axes) == 2 else []
    if sweep.matchup:
        blocks += matchup_blocks(run, sweep)
    if matrices or (whole and sweep.size <= _WHOLE_CELLS and not (sweep.matchup and (ranks == 5).all())):
        blocks += matrices or _listing(sweep, rows)
    elif not sweep.matchup or (ranks < 5).any():
        blocks += _attention(run, sweep, places, ranks)
    main = places[np.argmax(ranks < 5)]  # the first row with a band, or else the first
    blocks += skill_blocks(run, sweep, run.measures["metric"][int(main)].as_py())
    if assumed := [param["name"] for param in sweep.params if param["assumption"]]:
        blocks.append(
            Paragraph(f"Assumptions about players, not measurements: {', '.join(assumed)}.", "faint")
        )
    return blocks


def _rows(run: Run, places: np.ndarray) -> list[Row]:
    rows: list[Row] = run.measures.take(to_arrow(places)).to_pylist()
    for row in rows:
        row["labels"] = json.loads(run.cells["labels"][row["cell"]].as_py())
    return rows


def _title(row: Row) -> str:
    return row["metric"] if row["stat"] == "mean" else f"{row['metric']} {row['stat']}"


def _band(row: Row) -> str:
    return wording.band(row["band_low"], row["band_high"], row["kind"] == "bool")


def _entry(row: Row, with_band: bool = False) -> Span:
    verdict = row["verdict"] or ""
    if verdict == "failed":
        return Span(verdict, "bad")
    words = [wording.estimate(row["value"], row["low"], row["high"], row["kind"] == "bool"), verdict]
    words += [_band(row)] * with_band + ["(accepted)"] * (row["accepted"] and verdict != "inside")
    return Span(" ".join(filter(None, words)), "" if row["accepted"] else BAND_TONES.get(verdict, ""))


def _by_metric(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """Those with a band first."""
    groups = defaultdict(list)
    for row in rows:
        groups[_title(row)].append(row)
    return dict(sorted(groups.items(), key=lambda item: not any(map(_band, item[1]))))


def _caption(title: str, rows: Sequence[Row]) -> tuple[str, bool]:
    """The metric with its band, and whether bands differ, so that each entry must show its own."""
    bands = {text for text in map(_band, rows) if text}
    return (f"{title}, band {min(bands)}" if len(bands) == 1 else title), len(bands) > 1


def _left_out(titles: Sequence[str]) -> list[Block]:
    return [Paragraph(f"Also measured: {', '.join(titles)} (see --format csv).", "faint")] if titles else []


def _matrices(sweep: SweepRecord, rows: Sequence[Row]) -> list[Block]:
    """The first axis runs across, unless it is too long. Nothing if both are."""
    values = {
        axis: list(dict.fromkeys(wording.label(row["labels"].get(axis)) for row in rows))
        for axis in sweep.axes
    }
    across, down = sweep.axes if len(values[sweep.axes[0]]) <= _MATRIX_COLUMNS else sweep.axes[::-1]
    if len(values[across]) > _MATRIX_COLUMNS or len(values[down]) > _MATRIX_ROWS:
        return []
    groups, blocks = _by_metric(rows), list[Block]()
    shown = max(2, sum(any(map(_band, group)) for group in groups.values()))
    for title, group in list(groups.items())[:shown]:
        caption, mixed = _caption(title, group)
        entries = {
            tuple(wording.label(row["labels"].get(axis)) for axis in (down, across)): _entry(row, mixed)
            for row in group
        }
        lines: Lines = [[d, *(entries.get((d, a), "") for a in values[across])] for d in values[down]]
        blocks += [Paragraph(caption), Table([f"{down} / {across}", *values[across]], lines)]
    return blocks + _left_out(list(groups)[shown:])


def _listing(sweep: SweepRecord, rows: Sequence[Row]) -> list[Block]:
    groups = _by_metric(rows)
    captions = {title: _caption(title, group) for title, group in groups.items()}
    if sweep.size == 1:
        lines: Lines = [[captions[title][0], _entry(group[0])] for title, group in groups.items()]
        named = [Paragraph(wording.labelled(rows[0]["labels"]))] if sweep.axes else []
        return [*named, Table(["metric", f"cell {sweep.first}"], lines)]
    shown = list(groups)[
        : max(_METRIC_COLUMNS - len(sweep.axes) // 2, sum(any(map(_band, g)) for g in groups.values()), 1)
    ]
    entries = {
        (row["cell"], title): _entry(row, captions[title][1]) for title in shown for row in groups[title]
    }
    lines = [
        [
            str(cell),
            *(wording.label(labels.get(axis, "")) for axis in sweep.axes),
            *(entries.get((cell, t), "") for t in shown),
        ]
        for cell, labels in {row["cell"]: row["labels"] for row in rows}.items()
    ]
    return [
        Table(["cell", *sweep.axes, *(captions[title][0] for title in shown)], lines),
        *_left_out(list(groups)[len(shown) :]),
    ]


def _attention(run: Run, sweep: SweepRecord, places: np.ndarray, ranks: np.ndarray) -> list[Block]:
    """The rows furthest outside their bands; with nothing amiss, each metric's extremes."""
    value, low, high = (to_numpy(run.measures[name])[places] for name in ("value", "band_low", "band_high"))
    miss = np.nan_to_num(np.fmax(low - value, value - high))
    picks = np.lexsort((-miss, ranks))[: min(_ATTENTION_ROWS, int((ranks < 4).sum()))]
    caption = f"The {len(picks)} of {len(places):,} rows that most need attention"
    if not len(picks):
        codes = text_codes(run.measures["metric"])[1][places]
        groups = [
            np.flatnonzero((codes == code) & ~np.isnan(value)) for code in dict.fromkeys(codes.tolist())
        ]
        picks = np.array(
            [g[pick(value[g])] for g in groups if len(g) for pick in (np.argmin, np.argmax)], np.int64
        )
        caption = "The lowest and the highest cell of each metric"
    lines: Lines = [
        [
            str(row["cell"]),
            *(wording.label(row["labels"].get(axis, "")) for axis in sweep.axes),
            _title(row),
            _entry(row, True),
        ]
        for row in _rows(run, places[picks])
    ]
    return [
        _headline(standing(run, sweep)),
        Paragraph(f"{caption}; --format csv has them all."),
        Table(["cell", *sweep.axes, "metric", "estimate"], lines),
    ]
