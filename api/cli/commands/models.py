from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from steelyard.cli import options as o

if TYPE_CHECKING:
    from steelyard.results.reports.document import Block


def models(
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help='A built-in game, or "file.py:function".')
    ] = None,
    store: o.StorePath = None,
    format: o.Format = None,
    out: o.Out = None,
) -> None:
    """List the built-in games, or show one model's rules, parameters and metrics."""
    from steelyard.cli.output import Output
    from steelyard.results.reports.document import Report, Table
    from steelyard.verbs.models import models as find_models

    output, found = Output(format, out), find_models(name)
    brief = [{key: model[key] for key in ("name", "family", "compiled", "question")} for model in found]
    lines = [[m["name"], m["family"] or "", "yes" if m["compiled"] else "no", m["question"]] for m in found]
    blocks: list[Block] = _page(found[0]) if name else [Table(list(brief[0]), lines)]
    output.write(
        Report("Models", lambda: found, lambda: found[0]["params"] if name else brief, lambda: blocks)
    )


def _page(model: dict[str, Any]) -> list["Block"]:
    from steelyard.core.wording import count, label
    from steelyard.results.reports.document import Heading, Listing, Paragraph, Table

    params = []
    for param in model["params"]:
        default = param["default"]
        table = isinstance(default, list) and any(isinstance(row, dict) for row in default)
        shown = count(len(default), "row") if table else "" if default is None else label(default)
        params.append(
            [param["name"], shown, param["accepts"], "(assumption) " * param["assumption"] + param["doc"]]
        )
    return [
        Heading(model["name"]),
        Listing(model["doc"].splitlines()),
        Paragraph("It runs compiled." if model["compiled"] else f"It runs interpreted: {model['reason']}."),
        Table(["parameter", "default", "accepts", "meaning"], params),
        Table(["metric", "type"], list(model["metrics"].items())),
    ]
