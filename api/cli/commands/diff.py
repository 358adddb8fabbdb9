from typing import Annotated

from typer import Argument

from steelyard.cli import options as o
from steelyard.cli.options import Blame, Margin
from steelyard.cli.output import show_diff


def diff(
    base: Annotated[str, Argument(metavar="BASE", help="The run before the change.")],
    head: Annotated[str, Argument(metavar="HEAD", help="The run after it.")] = "latest",
    margin: Margin = None,
    blame: Blame = False,
    check: o.Check = False,
    strict: o.Strict = False,
    workers: o.Workers = None,
    engine: o.EngineName = "auto",
    address: o.Address = None,
    store: o.StorePath = None,
    format: o.Format = None,
    out: o.Out = None,
) -> None:
    """Show what changed between two stored runs."""
    from steelyard.cli.output import Output
    from steelyard.cli.progress import Display
    from steelyard.verbs.diff import diff as diff_runs

    output = Output(format, out)
    with Display() as progress:
        found = diff_runs(
            base,
            head,
            margin=margin,
            blame=blame,
            workers=workers,
            engine=engine,
            address=address,
            store=store,
            progress=progress,
        )
    show_diff(output, found, check, strict)
