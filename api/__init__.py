"""Steelyard runs game-balance experiments. Its names load when they are first used."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from steelyard.core.errors import GateFailed
    from steelyard.results.store import open_store
    from steelyard.verbs.best import best
    from steelyard.verbs.calibrate import calibrate
    from steelyard.verbs.compare import compare
    from steelyard.verbs.diff import diff
    from steelyard.verbs.history import history
    from steelyard.verbs.prune import prune
    from steelyard.verbs.replay import replay
    from steelyard.verbs.run import run
    from steelyard.verbs.sensitivity import sensitivity
    from steelyard.verbs.tune import tune

__all__ = [
    "GateFailed",
    "best",
    "calibrate",
    "compare",
    "diff",
    "history",
    "open_store",
    "prune",
    "replay",
    "run",
    "sensitivity",
    "tune",
]
_HOMES = {
    "run": "steelyard.verbs.run",
    "diff": "steelyard.verbs.diff",
    "compare": "steelyard.verbs.compare",
    "tune": "steelyard.verbs.tune",
    "best": "steelyard.verbs.best",
    "calibrate": "steelyard.verbs.calibrate",
    "sensitivity": "steelyard.verbs.sensitivity",
    "history": "steelyard.verbs.history",
    "replay": "steelyard.verbs.replay",
    "prune": "steelyard.verbs.prune",
    "GateFailed": "steelyard.core.errors",
    "open_store": "steelyard.results.store",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'steelyard' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
