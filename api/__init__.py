"""Steelyard: game-balance experiments. Its names load when they are first used."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from steelyard.results.store import open_store
    from steelyard.verbs.run import run

__all__ = ["open_store", "run"]
_HOMES = {
    "run": "steelyard.verbs.run",
    "diff": "steelyard.verbs.diff",
    "compare": "steelyard.verbs.compare",
    "tune": "steelyard.verbs.tune",
    "open_store": "steelyard.results.store",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'steelyard' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
