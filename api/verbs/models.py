"""List the games there are, with what each takes and gives."""

import contextlib
from pathlib import Path

from steelyard.core.errors import at
from steelyard.core.metrics import kind_name
from steelyard.experiments.catalog import built_in_games, open_project
from steelyard.results.format.manifest import ModelRecord
from steelyard.results.reports.models import ModelRow, ParamRow
from steelyard.sims.params import ModelInfo
from steelyard.workers.engines.local import LocalEngine
from steelyard.workers.jobs.describe import Describe, TryCompiling
from steelyard.workers.preflight.planner import GamePlanner


def models(name: str | None = None) -> list[ModelRow]:
    """Describe every built-in game, or one model that is named as in a spec and may be a user's own."""
    source = open_project(Path.cwd())
    with contextlib.closing(LocalEngine(1)) as engine, at("models"):
        planner = GamePlanner(engine, source, [])
        names = list(built_in_games(source)) if name is None else [name]
        folder = source.name_of(Path.cwd() / "x").rpartition("/")[0]
        return planner.with_models(names, folder, lambda found: [_describe(planner, each) for each in found])


def _describe(planner: GamePlanner, model: ModelRecord) -> ModelRow:
    info = planner.ask(Describe(model))
    reason = info.reason
    if not (reason or model.built_in):
        reason = planner.ask(TryCompiling(model))
    return _row(model, info, reason)


def _row(model: ModelRecord, info: ModelInfo, reason: str) -> ModelRow:
    params = [
        ParamRow(name=p.name, default=p.default, accepts=p.accepts, doc=p.doc, assumption=p.assumption)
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
        "metrics": {name: kind_name(kind) for name, kind in info.metrics.items()},
    }
