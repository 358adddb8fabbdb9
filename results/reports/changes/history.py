"""The reports of `history` and `bisect`."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from steelyard.core import wording
from steelyard.core.metrics import Metric
from steelyard.results.analysis.diff.diff import Diff
from steelyard.results.analysis.diff.matching import label_key
from steelyard.results.analysis.families import listed_rows
from steelyard.results.analysis.history import CommitResult, history_rows
from steelyard.results.analysis.overview import rare_value_warnings, unrepeatable_warnings
from steelyard.results.reports.changes.diff import (
    MOST_CHARTS,
    diff_blocks,
    diff_charts,
    diff_data,
    diff_steps,
)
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
from steelyard.results.reports.marks import summary_mark
from steelyard.results.reports.phrases import rest, shift, short_name, sides, verdict_counts

_MOST_CURVES = 6


def history_report(steps: Sequence[CommitResult]) -> Report:
    runs = [step.run for step in steps if step.run]
    title = f"{runs[-1].manifest.name}: {steps[0].commit[:8]} to {steps[-1].commit[:8]}"

    def blocks() -> list[Block]:
        moved = [step for step in steps if step.changes]
        lines: list[Line] = [
            [
                step.commit[:8],
                step.date[:10],
                _shortened(step.subject),
                f"{step.to_row()['played']:,}",
                _outcome(step),
            ]
            for step in steps
        ]
        verdict = Paragraph(f"{len(moved):,} of {wording.count(len(steps) - 1, 'commit')} moved the balance.")
        found: list[Block] = [
            Heading(title),
            verdict,
            Table(["commit", "date", "subject", "games played", "cells"], lines),
        ]
        marked = [run.manifest for run in runs if run.unrepeatable]
        found += [Paragraph(line, "bad") for last in marked[-1:] for line in unrepeatable_warnings(last)]
        for step in moved:
            largest = [
                [r["sweep"], short_name(r["labels"]), r["metric"], sides(r), shift(r)]
                for r in step.changes[:3]
            ]
            found += [
                Heading(_named(step)),
                *(Paragraph(edit["text"]) for edit in step.edits[:10]),
                *rest(step.edits, 10, "--format json"),
                Table(["sweep", "labels", "metric", "base -> head", "largest changes"], largest),
            ]
        found += [Paragraph(warning, "unsure") for warning in rare_value_warnings(runs[-1])]
        next_steps = [
            Step("See all of the last change", ("diff", before.id, after.id))
            for before, after in pairwise(runs)
            if moved and after is moved[-1].run
        ]
        return found + _skipped(steps) + closing(verdict, *next_steps, DASHBOARD)

    return Report(
        title,
        lambda: {"commits": [step.to_row() for step in steps], "rows": history_rows(runs)},
        lambda: flat_rows(history_rows(runs)),
        blocks,
        lambda: _charts(steps),
    )


def bisect_report(
    candidates: Sequence[CommitResult], tried: Sequence[CommitResult], across: Diff, moves_later: bool
) -> Report:
    """Report a bisect. There are several `candidates` only if commits that cannot run hide which it is."""
    sure, title = len(candidates) == 1, f"{across.head.manifest.name}: bisect"

    def data() -> dict[str, Any]:
        return {
            "commit": candidates[0].commit if sure else None,
            "subject": candidates[0].subject if sure else None,
            "candidates": [step.commit for step in candidates],
            "runs": sum(step.run is not None for step in tried),
            "skipped": [{"commit": step.commit, "reason": step.skipped} for step in tried if step.skipped],
            "moves_later": moves_later,
            **diff_data(across),
        }

    def blocks() -> list[Block]:
        if sure:
            verdict = Paragraph(f"The first commit that moved the balance is {_named(candidates[0])}", "bad")
        else:
            verdict = Paragraph(f"Commits that cannot run leave {len(candidates)} candidates.", "unsure")
        lead: list[Block] = [Heading(title), verdict]
        if not sure:
            lead += [Paragraph("It is one of:"), *(Paragraph(_named(step)) for step in candidates)]
        lead.append(
            Paragraph(
                f"{wording.count(len(tried), 'commit')} tried. Cells: {verdict_counts(across.counts())}."
            )
        )
        if moves_later:
            lead.append(
                Paragraph(
                    f"Later commits move it too. For the next, bisect from {candidates[-1].commit[:8]}."
                )
            )
        return lead + _skipped(tried) + diff_blocks(across) + closing(verdict, *diff_steps(across))

    return Report(
        title,
        data,
        lambda: flat_rows([{"commit": candidates[0].commit if sure else None, **row} for row in across.rows]),
        blocks,
        lambda: diff_charts(across),
    )


def _shortened(subject: str) -> str:
    return subject if len(subject) <= 50 else subject[:47] + "..."


def _named(step: CommitResult) -> str:
    return f"{step.commit[:8]} {step.subject}"


def _outcome(step: CommitResult) -> Span:
    if step.skipped:
        return Span("skipped", "unsure")
    return Span(verdict_counts(step.counts) or "the start", "bad" if step.changes else "")


def _skipped(steps: Sequence[CommitResult]) -> list[Block]:
    lines: list[Block] = [Paragraph(f"{_named(step)}: {step.skipped}") for step in steps if step.skipped]
    return [Heading("Skipped"), *lines] if lines else []


def _charts(steps: Sequence[CommitResult]) -> list[Chart]:
    """Chart the means of some cells from commit to commit."""
    wanted = _charted_cells(steps)
    axis = f"commits after {steps[0].commit[:8]}"
    charts: dict[tuple[str, str], Chart] = {}
    for number, step in enumerate(steps):
        for row in step.run.rows() if step.run else ():
            sweep, metric = key = row["sweep"], row["metric"]
            has_mean = row["stat"] == "mean" and row["value"] is not None
            if not has_mean or label_key(row["labels"]) not in wanted.get(key, ()):
                continue
            if key not in charts:
                charts[key] = Chart(
                    f"{sweep}: {metric}", [], Measure(metric, Metric.of_row(row).is_rate), axis
                )
            charts[key].marks.append(
                replace(summary_mark(row, _named(step)), x=number, y=short_name(row["labels"]))
            )
    return [charts[key] for key in wanted if key in charts][:MOST_CHARTS]


def _charted_cells(steps: Sequence[CommitResult]) -> dict[tuple[str, str], set[str]]:
    """Return, by sweep and metric, the keys of a few cells that moved. If none did, take the first few."""
    first = next(step.run for step in steps if step.run)
    moved = [row for step in steps for row in step.changes]
    wanted: dict[tuple[str, str], set[str]] = {}
    for row in moved or first.rows(listed_rows(first).nonzero()[0][:50]):
        cells = wanted.setdefault((row["sweep"], row["metric"]), set())
        if len(cells) < _MOST_CURVES:
            cells.add(label_key(row["labels"]))
    return wanted
