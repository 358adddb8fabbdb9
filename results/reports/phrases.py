"""Changes as people read them."""

from collections.abc import Mapping, Sequence
from typing import Any

from steelyard.core import wording
from steelyard.results.reports.document import Block, Paragraph
from steelyard.results.runs.run import Run

BAND_TONES = {"inside": "good", "below": "bad", "above": "bad", "failed": "bad", "undecided": "unsure"}
CHANGE_TONES = {"changed": "bad", "undecided": "unsure", "same": "good"}


def cell_name(sweep: str, labels: Mapping[str, Any]) -> str:
    return f"{sweep}: {wording.labelled(labels)}" if labels else sweep


def short_name(labels: Mapping[str, Any]) -> str:
    """A row's name speaks for itself; a number needs its axis."""
    return ", ".join(v if isinstance(v, str) else f"{k} {wording.label(v)}" for k, v in labels.items())


def shift(row: Mapping[str, Any]) -> str:
    """Such as "+5.2 [+4.1, +6.3] points"."""
    if row["delta"] is None:
        return "n/a"
    if row["delta"] == row["low"] == row["high"] == 0:
        return "0"
    places = _places(row)
    delta, low, high = (
        wording.number(row[n], places, row["rate"], sign=True) for n in ("delta", "low", "high")
    )
    return (
        delta
        + f" [{low}, {high}]" * (row["low"] != row["delta"] or row["high"] != row["delta"])
        + " points" * row["rate"]
    )


def sides(row: Mapping[str, Any]) -> str:
    """Such as "50.4% -> 55.6%"."""
    places = _places(row) if "delta" in row else 1 if row["rate"] else None
    return " -> ".join(
        "n/a" if row[side] is None else wording.number(row[side], places, row["rate"]) + "%" * row["rate"]
        for side in ("base", "head")
    )


def _places(row: Mapping[str, Any]) -> int | None:
    places = wording.decimals(row["low"], row["high"], row["rate"])
    return places if places is None or not row["rate"] else max(places, 1)


def version(run: Run) -> str:
    manifest = run.manifest
    commit = f", {manifest.commit[:8]}{' with edits' * manifest.dirty}" if manifest.commit else ""
    return f"run {run.id}{commit}"


def tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{n:,} {verdict}" for verdict, n in counts.items())


def rest(items: Sequence[Any], shown: int, where: str = "--format csv") -> list[Block]:
    """Return a line on how many items were left out and where they are, or nothing if all were shown."""
    more = len(items) - shown
    return [Paragraph(f"And {more:,} more; {where} has them all.", "faint")] if more > 0 else []
