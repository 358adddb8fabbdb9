"""The reports of `history` and `bisect`."""

import json
from collections.abc import Sequence
from typing import Any

from steelyard.core import wording
from steelyard.results.analysis.diff.diff import Diff
from steelyard.results.analysis.diff.matching import label_key
from steelyard.results.analysis.history import CommitResult, history_rows
from steelyard.results.reports.diff import diff_blocks, diff_charts, diff_data
from steelyard.results.reports.document import (
    Block,
    Chart,
    Heading,
    Paragraph,
    Point,
    Report,
    Span,
    Table,
    flat_rows,
)
from steelyard.results.reports.phrases import rest, shift, short_name, sides, tally

_CURVES = 6


def history_report(steps: Sequence[CommitResult]) -> Report:
    runs = [step.run for step in steps if step.run]
    title = f"{runs[-1].manifest.name}: {steps[0].commit[:8]} to {steps[-1].commit[:8]}"

    def blocks() -> list[Block]:
        moved = [step for step in steps if step.changes]
        lines: list[list[str | Span]] = [
            [
                step.commit[:8],
                step.date[:10],
                _short(step.subject),
                f"{step.to_row()['played']:,}",
                _outcome(step),
            ]
            for step in steps
        ]
        found: list[Block] = [
            Heading(title),
            Paragraph(f"{len(moved):,} of {wording.count(len(steps) - 1, 'commit')} moved the balance."),
            Table(["commit", "date", "subject", "games played", "cells"], lines),
        ]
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
        return found + _skipped(steps)

    return Report(
        title,
        lambda: {"commits": [step.to_row() for step in steps], "rows": history_rows(runs)},
        lambda: flat_rows(history_rows(runs)),
        blocks,
        lambda: _curves(steps),
    )


def bisect_report(
    candidates: Sequence[CommitResult], tried: Sequence[CommitResult], across: Diff, moves_later: bool
) -> Report:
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
        lead: list[Block] = [Heading(title)]
        if sure:
            lead.append(
                Paragraph(f"The first commit that moved the balance is {_named(candidates[0])}", "bad")
            )
        else:
            lead.append(
                Paragraph(
                    f"Commits that cannot run leave {len(candidates)} candidates. It is one of:", "unsure"
                )
            )
            lead += [Paragraph(_named(step)) for step in candidates]
        lead.append(
            Paragraph(f"{wording.count(len(tried), 'commit')} tried. Cells: {tally(across.counts())}.")
        )
        if moves_later:
            lead.append(
                Paragraph(
                    f"Later commits move it too. For the next, bisect from {candidates[-1].commit[:8]}."
                )
            )
        return lead + _skipped(tried) + diff_blocks(across)

    return Report(
        title,
        data,
        lambda: flat_rows([{"commit": candidates[0].commit if sure else None} | row for row in across.rows]),
        blocks,
        lambda: diff_charts(across),
    )


def _short(subject: str) -> str:
    return subject if len(subject) <= 50 else subject[:47] + "..."


def _named(step: CommitResult) -> str:
    return f"{step.commit[:8]} {step.subject}"


def _outcome(step: CommitResult) -> Span:
    if step.skipped:
        return Span("skipped", "unsure")
    return Span(tally(step.counts) or "the start", "bad" if step.changes else "")


def _skipped(steps: Sequence[CommitResult]) -> list[Block]:
    lines: list[Block] = [Paragraph(f"{_named(step)}: {step.skipped}") for step in steps if step.skipped]
    return [Heading("Skipped"), *lines] if lines else []


def _curves(steps: Sequence[CommitResult]) -> list[Chart]:
    """Of the cells that moved; with none, of the first few."""
    wanted: dict[tuple[str, str], dict[str, None]] = {}
    first = next(step.run for step in steps if step.run)
    for row in [row for step in steps for row in step.changes] or first.rows()[:50]:
        cells = wanted.setdefault((row["sweep"], row["metric"]), {})
        if len(cells) < _CURVES:
            cells[label_key(row["labels"])] = None
    charts: dict[tuple[str, str], Chart] = {}
    for number, step in enumerate(steps):
        for row in step.run.summary.to_pylist() if step.run else ():
            name, labels = (row["sweep"], row["metric"]), json.loads(row["labels"])
            if (
                row["stat"] == "mean"
                and row["value"] is not None
                and label_key(labels) in wanted.get(name, ())
            ):
                empty = Chart(
                    f"{name[0]}: {name[1]}", {}, row["kind"] == "bool", f"commits after {steps[0].commit[:8]}"
                )
                point = Point(
                    number, row["value"], row["low"], row["high"], "", (row["band_low"], row["band_high"])
                )
                charts.setdefault(name, empty).series.setdefault(short_name(labels), []).append(point)
    return [charts[name] for name in wanted if name in charts][:12]
