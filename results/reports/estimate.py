"""The report of a dry run."""

from collections.abc import Sequence
from typing import Any

from steelyard.core import wording
from steelyard.results.reports.document import Heading, Report, Table, Verdict


def estimate_report(name: str, cores: int, sweeps: Sequence[dict[str, Any]]) -> Report:
    """Report what a run would cost. `sweeps` holds each sweep's cost, with its seconds on one core."""
    rows = [sweep | {"seconds": sweep["seconds"] and sweep["seconds"] / cores} for sweep in sweeps]
    total = {
        key: sum(row[key] or 0 for row in rows) for key in ("cells", "games", "to_play", "seconds", "bytes")
    }
    lines = [
        [
            row["sweep"],
            row["model"],
            *(f"{row[key]:,}" for key in ("cells", "games", "to_play")),
            "no trial could be played" if row["seconds"] is None else wording.duration(row["seconds"]),
            wording.size(row["bytes"]),
        ]
        for row in rows
    ]
    sentence = (
        f"{wording.count(total['cells'], 'cell')}, {wording.count(total['games'], 'game')}, "
        f"{total['to_play']:,} to play: "
        f"about {wording.duration(total['seconds'])} on {wording.count(cores, 'core')} plus start-up, "
        f"and {wording.size(total['bytes'])} of disk."
    )
    table = Table(["sweep", "model", "cells", "games", "to play", "time", "disk"], lines)
    return Report(
        name,
        lambda: total | {"sweeps": rows},
        lambda: rows,
        lambda: [Heading(f"{name}: dry run"), table, Verdict(sentence)],
    )
