"""Builds the reports of `models`: the list of built-in games, and the page of one model."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from steelyard.core.wording import count, label
from steelyard.results.reports.document import Block, Heading, Listing, Paragraph, Report, Table


class ParamRow(TypedDict):
    """One parameter of a model."""

    name: str
    default: Any
    accepts: str
    doc: str
    assumption: bool


class ModelRow(TypedDict):
    """One model, as the JSON of `models` describes it."""

    name: str
    family: str | None  # Only a built-in game has a family.
    compiled: bool
    reason: str  # This says why the model is not compiled.
    question: str  # This is the first paragraph of `doc`.
    doc: str
    params: list[ParamRow]
    metrics: Mapping[str, str]  # This maps each metric's name to its kind.


def models_report(models: Sequence[ModelRow]) -> Report:
    rows = [
        {"name": m["name"], "family": m["family"], "compiled": m["compiled"], "question": m["question"]}
        for m in models
    ]
    lines = [[m["name"], m["family"] or "", "yes" if m["compiled"] else "no", m["question"]] for m in models]
    table = Table(["name", "family", "compiled", "question"], lines)
    return Report("Models", lambda: models, lambda: rows, lambda: [table])


def model_report(model: ModelRow) -> Report:
    blocks: list[Block] = [
        Heading(model["name"]),
        Listing(model["doc"].splitlines()),
        Paragraph("It runs compiled." if model["compiled"] else f"It runs interpreted: {model['reason']}."),
        Table(["parameter", "default", "accepts", "meaning"], [_line(param) for param in model["params"]]),
        Table(["metric", "type"], list(model["metrics"].items())),
    ]
    rows = [dict(param) for param in model["params"]]
    return Report("Models", lambda: [model], lambda: rows, lambda: blocks)


def _line(param: ParamRow) -> list[str]:
    meaning = f"(assumption) {param['doc']}" if param["assumption"] else param["doc"]
    return [param["name"], _default_text(param["default"]), param["accepts"], meaning]


def _default_text(default: Any) -> str:
    if isinstance(default, list) and any(isinstance(row, dict) for row in default):
        return count(len(default), "row")
    return "" if default is None else label(default)
