from typing import Annotated

from typer import Argument

from steelyard.cli.options import Format, Out, StorePath


def models(
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help='A built-in game, or "file.py:function".')
    ] = None,
    store: StorePath = None,
    format: Format = None,
    out: Out = None,
) -> None:
    """List the built-in games, or show one model's rules, parameters and metrics."""
    from steelyard.cli.output import Output
    from steelyard.results.reports.models import model_report, models_report
    from steelyard.verbs import models as verbs

    output = Output(format, out)
    found = verbs.models(name)
    output.write(model_report(found[0]) if name else models_report(found))
