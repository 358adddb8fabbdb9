"""Ranks a sweep's cells against their baseline, and the rows of its `choose` axes by their lifts."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from steelyard.core import wording
from steelyard.core.row_lists import ADD, BASELINES, LEAVE_OUT, rows_of
from steelyard.results.analysis.contrasts.baselines import (
    MOST_CONTRASTS,
    Contrast,
    contrasts_of,
    has_too_many,
)
from steelyard.results.analysis.contrasts.row_lifts import RowLift, chosen_axes, row_lifts_of
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.reports.document import Block, Paragraph
from steelyard.results.reports.phrases import short_n
from steelyard.results.reports.sections.ranking import Change, Ranking
from steelyard.results.runs.derived import is_played_out
from steelyard.results.runs.run import Run

_MOST_METRICS, _MOST_NAMED, _MOST_PASTED = 4, 8, 60


def rankings(run: Run, sweep: SweepRecord, metrics: Sequence[str] = ()) -> list[Ranking]:
    """Return a sweep's rankings in these metrics, or else in its main one and those with a band."""
    return [*_against_baseline(run, sweep, metrics), *_of_rows(run, sweep, metrics)]


def why_unranked(run: Run, sweep: SweepRecord) -> list[Block]:
    """Say why a sweep with a baseline has no contrasts, or what to do about rows that the game needs."""
    if not sweep.baseline:
        return []
    if not is_played_out(run):
        return [Paragraph("Cells are compared with their baseline once all have been played.", "faint")]
    failed = [run.cell_labels[each.cell] for each in run.manifest.failures if each.cell in sweep.cells]
    if not any(each["sweep"] == sweep.name for each in contrasts_of(run)):
        text = (
            f"No cell is compared: that takes the baseline, {wording.labelled(sweep.baseline)}, and another."
        )
        return [Paragraph(text, "unsure")]
    for axis, record in sweep.row_axes.items():
        if record["form"] == LEAVE_OUT and failed:
            names = list(dict.fromkeys(_phrase(sweep, axis, labels[axis]) for labels in failed))
            text = (
                f"Not ranked, since the game failed: {wording.some(names, _MOST_NAMED, '; ')}. "
                f"If it needs those rows, list the others beside leave_out: {_spared(run, sweep, axis)}"
            )
            return [Paragraph(text, "unsure")]
    return []


def _spared(run: Run, sweep: SweepRecord, axis: str) -> str:
    """Write the key `rows` with the rows that the game could do without, if they are few enough to paste."""
    known = {row: row for row in sweep.row_axes[axis]["rows"]}
    labels = (each["labels"][axis] for each in contrasts_of(run) if each["sweep"] == sweep.name)
    spared = {row for label in set(labels) for row in rows_of(label, known.get, LEAVE_OUT) or ()}
    rows = [row for row in known if row in spared]
    return f"rows = {json.dumps(rows, ensure_ascii=False) if 0 < len(rows) <= _MOST_PASTED else '[...]'}"


def change_of(sweep: SweepRecord, contrast: Contrast) -> Change:
    return Change(
        _name(sweep, contrast["labels"]),
        contrast["cell"],
        *(contrast["base"], contrast["value"]),
        *(contrast["delta"], contrast["low"], contrast["high"]),
        contrast["rate"],
        contrast["verdict"],
        short_n(contrast),
        contrast["band"],
        contrast["band_verdict"],
        contrast["accepted"],
    )


def with_contrast_columns(run: Run, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Add to the rows of a spreadsheet how each mean differs from that of its baseline."""
    found = {(each["cell"], each["metric"]): each for each in contrasts_of(run)}

    def columns(row: Mapping[str, Any]) -> dict[str, Any]:
        if row["stat"] != "mean" or (each := found.get((row["cell"], row["metric"]))) is None:
            return {}
        low, high = each["band"] or (None, None)
        band = {"delta_band_low": low, "delta_band_high": high, "delta_band_verdict": each["band_verdict"]}
        ends = {"delta_low": each["low"], "delta_high": each["high"], "delta_verdict": each["verdict"]}
        return (
            {"base_cell": each["base_cell"], "delta": each["delta"]} | ends | (band if each["band"] else {})
        )

    return [row | columns(row) for row in rows] if found else rows


def _against_baseline(run: Run, sweep: SweepRecord, metrics: Sequence[str]) -> Iterator[Ranking]:
    by_metric: dict[str, list[Contrast]] = defaultdict(list)
    for contrast in contrasts_of(run) if sweep.baseline else ():
        if contrast["sweep"] == sweep.name:
            by_metric[contrast["metric"]].append(contrast)
    if metrics:
        shown = [name for name in metrics if name in by_metric]
    else:
        banded = [name for name, found in by_metric.items() if any(each["band"] for each in found)]
        banded.sort(key=lambda name: min(change_of(sweep, each).weight[0] for each in by_metric[name]))
        shown = banded[:_MOST_METRICS] or list(by_metric)[:1]
    for metric in shown:
        found = by_metric[metric]
        dice = ", on the same dice" * all(each["paired"] for each in found)
        title = f"{metric} against the baseline, {wording.labelled(sweep.baseline)}{dice}"
        changes = [change_of(sweep, each) for each in found]
        if any(
            sweep.row_axes[axis]["form"] == LEAVE_OUT for axis in sweep.baseline if axis in sweep.row_axes
        ):
            changes.sort(key=lambda change: (change.delta is None, change.delta))  # The most missed leads.
        notes = _other_metrics(sweep, by_metric, shown) if metric == shown[-1] and not metrics else []
        yield Ranking(title, metric, changes, ("which", "baseline", "here"), True, notes)


def _other_metrics(
    sweep: SweepRecord, by_metric: Mapping[str, list[Contrast]], shown: Sequence[str]
) -> list[Block]:
    others = [each for name, found in by_metric.items() if name not in shown for each in found]
    moved = list(
        dict.fromkeys(each["family"] or each["metric"] for each in others if each["verdict"] == "changed")
    )
    banded = list(dict.fromkeys(each["metric"] for each in others if each["band"]))
    notes = [f"Also changed in some cells: {wording.some(moved, _MOST_NAMED)}."] * bool(moved)
    notes += [f"Also banded against the baseline: {wording.some(banded, _MOST_NAMED)}."] * bool(banded)
    if has_too_many(sweep):
        notes.append(
            f"Only this and banded metrics are compared, or there would be over {MOST_CONTRASTS:,} contrasts."
        )
    return [Paragraph(note, "faint") for note in notes]


def _name(sweep: SweepRecord, labels: Mapping[str, Any]) -> str:
    """Say what sets a cell apart from its baseline, and then where among the other axes both are."""
    changed = [axis for axis, value in sweep.baseline.items() if labels.get(axis) != value]
    name = " and ".join(_phrase(sweep, axis, labels.get(axis)) for axis in changed)
    others = {axis: value for axis, value in labels.items() if axis not in sweep.baseline}
    return f"{name}, at {wording.labelled(others)}" if others else name


def _phrase(sweep: SweepRecord, axis: str, label: Any) -> str:
    record = sweep.row_axes.get(axis)
    if record and sweep.baseline.get(axis) == BASELINES.get(record["form"]):
        known = set(record["rows"])
        rows = " and ".join(rows_of(label, lambda row: row if row in known else None, record["form"]) or ())
        if rows:
            return f"with {rows} added" if record["form"] == ADD else f"without {rows}"
    return f"with {axis} = {'its default' if label is None else wording.label(label)}"


def _of_rows(run: Run, sweep: SweepRecord, metrics: Sequence[str]) -> Iterator[Ranking]:
    ranked: list[set[str]] = []
    for axis in chosen_axes(sweep):
        lifts = [each for each in row_lifts_of(run) if (each["sweep"], each["family"]) == (sweep.name, axis)]
        if not lifts or (metrics and lifts[0]["metric"] not in metrics):
            continue
        metric, rows = lifts[0]["metric"], {lift["key"] for lift in lifts}
        if _side_of(sweep, axis) and rows in ranked:
            continue  # The other side of the matchup has said the same.
        ranked += [rows] * bool(_side_of(sweep, axis))
        title = f"{metric} in the cells whose {axis} has each row, against those whose {axis} lacks it"
        changes = [_lift(sweep, lift) for lift in lifts]
        notes = [Paragraph(note, "faint") for note in _caveats(sweep, axis, lifts)]
        yield Ranking(title, metric, changes, (f"row of {axis}", "without", "with"), False, [*notes])


def _side_of(sweep: SweepRecord, axis: str) -> str:
    return next((side for side in sweep.matchup or () if axis == side or axis.startswith(f"{side}.")), "")


def _lift(sweep: SweepRecord, lift: RowLift) -> Change:
    is_clear = (lift["low"] or 0) > 0 or (lift["high"] or 0) < 0
    return Change(
        f"{lift['key']} in {lift['family']}",
        None,
        *(lift["without"], lift["with"]),
        *(lift["delta"], lift["low"], lift["high"]),
        lift["rate"],
        "changed" if is_clear else "undecided",
        lift["n"] if lift["n"] < sweep.trials else None,
    )


def _caveats(sweep: SweepRecord, axis: str, lifts: Sequence[RowLift]) -> Iterator[str]:
    lift, ranked = lifts[0], {each["key"] for each in lifts}
    yield (
        "A lift holds a row against those that take its place, so a fair row looks weak beside a strong one. "
        "To measure one row alone, use leave_out or add."
    )
    if sweep.row_axes[axis]["drawn_from"]:
        yield "The intervals also allow for which combinations were drawn. A larger sample narrows them."
    if sweep.matchup and lift["metric"] == "win" and _side_of(sweep, axis) not in ("", sweep.matchup[0]):
        yield f"A win is that of {sweep.matchup[0]}, so a strong row of {axis} lowers it."
    if others := [row for row in sweep.row_axes[axis]["rows"] if row not in ranked]:
        yield f"No lift, since every cell has them or none does: {wording.some(others, _MOST_NAMED)}."
    if lift["cells"] < sweep.size:
        yield f"Left out, since they have no mean: {wording.count(sweep.size - lift['cells'], 'cell')}."
