from typing import Annotated

from typer import Argument

from steelyard.cli.options import (
    Address,
    Blame,
    Check,
    EngineName,
    Format,
    Margin,
    Out,
    StorePath,
    Strict,
    Workers,
)


def diff(
    base: Annotated[str, Argument(metavar="BASE", help="The run before the change.")],
    head: Annotated[str, Argument(metavar="HEAD", help="The run after it.")] = "latest",
    margin: Margin = None,
    blame: Blame = False,
    check: Check = False,
    strict: Strict = False,
    workers: Workers = None,
    engine: EngineName = "auto",
    address: Address = None,
    store: StorePath = None,
    format: Format = None,
    out: Out = None,
) -> None:
    """Show what changed between two stored runs."""
    from steelyard.cli.output import Output, show_diff
    from steelyard.cli.progress import StderrProgress
    from steelyard.verbs import diff as verbs
    from steelyard.verbs.gates import Gate

    output = Output(format, out)
    with StderrProgress() as progress:
        found = verbs.diff(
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
    show_diff(output, found, Gate(check, strict))
