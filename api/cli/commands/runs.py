import sys
from typing import Any

from steelyard.cli import options as o


def runs(store: o.StorePath = None, format: o.Format = None, out: o.Out = None) -> None:
    """List the stored runs, newest first."""
    from steelyard.cli.output import Output
    from steelyard.results.reports.document import Block, Paragraph, Report, Table
    from steelyard.results.store import open_store, overview

    output, (found, problems) = Output(format, out), open_store(store).scan()
    for problem in problems.values():
        print(problem, file=sys.stderr)
    rows = [overview(run) for run in found]
    header = ["run", "spec", "started", "commit", "status", "cells", "games", "verdicts"]
    block: Block = Table(header, [_line(row) for row in rows])
    if not rows:
        block = Paragraph("There are no runs yet. Try: steelyard run warden")
    output.write(Report("Runs", lambda: rows, lambda: rows, lambda: [block]))


def _line(row: dict[str, Any]) -> list[str]:
    from datetime import datetime

    from steelyard.results.stats.verdicts import VERDICTS

    return [
        row["run"],
        row["name"] + ("" if row["purpose"] == "run" else f" ({row['purpose']})"),
        f"{datetime.fromisoformat(row['created']).astimezone():%Y-%m-%d %H:%M}",
        (row["commit"] or "")[:8] + "+" * row["dirty"],
        row["status"],
        f"{row['cells']:,}",
        f"{row['trials']:,}",
        ", ".join(f"{row[verdict]:,} {verdict}" for verdict in VERDICTS if row[verdict]),
    ]
