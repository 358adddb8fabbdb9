"""Builds the report of `runs`, which lists what a store holds."""

from collections.abc import Mapping
from datetime import datetime

from steelyard.results.analysis.overview import Overview
from steelyard.results.reports.document import Block, Paragraph, Report, Table
from steelyard.results.stats.verdicts import VERDICTS

_HEADER = ["run", "spec", "started", "commit", "status", "cells", "games", "verdicts"]


def runs_report(overviews: list[Overview]) -> Report:
    block: Block = Paragraph("There are no runs yet. Try: steelyard run warden")
    if overviews:
        block = Table(_HEADER, [_line(run) for run in overviews])
    return Report("Runs", lambda: overviews, lambda: overviews, lambda: [block])


def _line(run: Overview) -> list[str]:
    started = datetime.fromisoformat(run["created"]).astimezone()
    commit = (run["commit"] or "")[:8]
    counts: Mapping[str, object] = run
    return [
        run["run"],
        run["name"] if run["purpose"] == "run" else f"{run['name']} ({run['purpose']})",
        f"{started:%Y-%m-%d %H:%M}",
        f"{commit}+" if run["dirty"] else commit,
        run["status"] + ", does not repeat" * run["unrepeatable"] + ", pruned" * run["pruned"],
        f"{run['cells']:,}",
        f"{run['trials']:,}",
        ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in VERDICTS if counts[verdict]),
    ]
