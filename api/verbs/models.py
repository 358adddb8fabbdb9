"""The games there are, and what each takes and gives."""

import contextlib
from pathlib import Path
from typing import Any

from steelyard.core.errors import at
from steelyard.experiments.catalog import built_in_games, open_project
from steelyard.experiments.planning.model_files import locate_model
from steelyard.results.format.manifest import ModelRecord
from steelyard.sims.params import ModelInfo
from steelyard.workers.engines.local import LocalEngine
from steelyard.workers.preflight.planner import GamePlanner, Grown
from steelyard.workers.protocol import Job


def models(name: str | None = None) -> list[dict[str, Any]]:
    """Every built-in game; or one model, which may be a user's own, written as in a spec."""
    source, engine = open_project(Path.cwd()), LocalEngine(1)
    try:
        planner = GamePlanner(engine, source, [])
        if name is not None:
            with at("models"):
                return [_one(planner, name, source.name_of(Path.cwd() / "x").rpartition("/")[0])]
        located = planner.take([locate_model(game, source, "") for game in built_in_games(source)])
        infos = [planner.ask(Job("steelyard.workers.jobs.describe:describe", model)) for model in located]
        return [_entry(model, info, info.reason) for model, info in zip(located, infos)]
    finally:
        engine.close()


def _one(planner: GamePlanner, name: str, folder: str) -> dict[str, Any]:
    while True:
        with contextlib.suppress(Grown):
            model, info = planner.describe(name, folder)
            reason = info.reason
            if not (reason or model.built_in):
                reason = planner.ask(Job("steelyard.workers.jobs.describe:try_compiling", model))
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
