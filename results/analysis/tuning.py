"""The result of `tune`."""

from dataclasses import dataclass
from typing import Any

Data = dict[str, Any]


@dataclass
class Tuning:
    """`findings.tuning` describes the fields."""

    found: bool
    changes: dict[str, float]
    safe: dict[str, list[float]]
    rows: list[Data]
    run: str
    name: str
    confidence: float
    seed: int
    search_seed: int
    candidates: int
    reason: str
    nearest: dict[str, float]
    knobs: list[Data]
    bands: list[Data]
    curve: list[Data]
    conflicts: list[list[int]]
    edits: list[Data]
    notes: list[str]
