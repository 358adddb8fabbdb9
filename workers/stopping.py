"""Early stopping. Looks come at fixed trial counts, so the rows do not depend on how they were played."""

from collections.abc import Mapping
from typing import Any

from steelyard.results.manifest import Sweep
from steelyard.results.recorder import Recorder


def first_goals(recorder: Recorder) -> dict[int, int]:
    """By cell, the trials to have at the next look. A resumed cell keeps the look it was heading for."""
    goals = {}
    for sweep in recorder.manifest.sweeps:
        looks = sweep.looks
        for cell in sweep.cells:
            goals[cell] = looks[0] if len(looks) == 1 else next(n for n in looks if n >= recorder.reach(cell))
    return goals


def next_goals(recorder: Recorder, reached: Mapping[int, int]) -> dict[int, int]:
    """The cells whose answer is still open, with the trials of their next look."""
    manifest = recorder.manifest
    if all(len(sweep.looks) == 1 for sweep in manifest.sweeps):
        return {}
    rows: dict[int, list[dict[str, Any]]] = {}
    for row in (
        recorder.summary().select(["cell", "kind", "n", "value", "low", "high", "verdict"]).to_pylist()
    ):
        rows.setdefault(row["cell"], []).append(row)
    goals = {}
    for cell, trials in reached.items():
        sweep = manifest.sweep_of(cell)
        if trials < sweep.trials and cell not in recorder.failures and not _is_settled(sweep, rows[cell]):
            goals[cell] = next(n for n in sweep.looks if n > trials)
    return goals


def _is_settled(sweep: Sweep, rows: list[dict[str, Any]]) -> bool:
    verdicts = [row["verdict"] for row in rows if row["verdict"]]
    if sweep.until and "undecided" not in verdicts and (verdicts or sweep.precision is None):
        return True
    rates = [row for row in rows if row["kind"] == "bool"]
    return sweep.precision is not None and all(
        row["n"] and max(row["high"] - row["value"], row["value"] - row["low"]) <= sweep.precision
        for row in rates
    )
