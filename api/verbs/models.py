"""The games there are, and what each takes and gives."""

import contextlib
from pathlib import Path
from typing import Any

from steelyard.core.errors import at
from steelyard.experiments.catalog import built_in_games, open_project
from steelyard.results.format.manifest import ModelRecord
from steelyard.sims.params import ModelInfo
from steelyard.workers.engines.local import LocalEngine
from steelyard.workers.jobs.describe import Describe, TryCompiling
from steelyard.workers.preflight.planner import GamePlanner


def models(name: str | None = None) -> list[dict[str, Any]]:
    """Every built-in game; or one model, which may be a user's own, written as in a spec."""
    source = open_project(Path.cwd())
    with contextlib.closing(LocalEngine(1)) as engine, at("models"):
        planner = GamePlanner(engine, source, [])
        names = list(built_in_games(source)) if name is None else [name]
        folder = source.name_of(Path.cwd() / "x").rpartition("/")[0]
        return planner.with_models(names, folder, lambda found: [_describe(planner, each) for each in found])


def _describe(planner: GamePlanner, model: ModelRecord) -> dict[str, Any]:
    info = planner.ask(Describe(model))
    reason = info.reason
    if not (reason or model.built_in):
        reason = planner.ask(TryCompiling(model))
    return _entry(model, info, reason)


def _entry(model: ModelRecord, info: ModelInfo, reason: str) -> dict[str, Any]:
    params = [
        {"name": p.name, "default": p.default, "accepts": p.accepts, "doc": p.doc, "assumption": p.assumption}
        for p in info.params
    ]
    return {
        "name": model.name,
        "family": model.module.split(".")[-2] if model.built_in else None,
        "compiled": not reason,
        "reason": reason,
        "question": " ".join(info.doc.partition("\n\n")[0].split()),
        "doc": info.doc,
        "params": params,
        "metrics": info.metrics,
    }
