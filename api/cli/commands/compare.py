from typing import Annotated

from typer import Argument

from steelyard.cli.options import (
    Address,
    Blame,
    Check,
    EngineName,
    Format,
    Margin,
    NoReuse,
    Out,
    Python,
    Seed,
    Set,
    SpecName,
    StorePath,
    Strict,
    Trials,
    Workers,
)


def compare(
    spec: SpecName,
    base: Annotated[str, Argument(metavar="BASE", help="A branch, tag or commit.")],
    head: Annotated[str | None, Argument(metavar="[HEAD]", help="Default: the working tree.")] = None,
    margin: Margin = None,
    blame: Blame = False,
    check: Check = False,
    strict: Strict = False,
    trials: Trials = None,
    seed: Seed = None,
    set: Set = None,
    python: Python = None,
    workers: Workers = None,
    engine: EngineName = "auto",
    address: Address = None,
    no_reuse: NoReuse = False,
    store: StorePath = None,
    format: Format = None,
    out: Out = None,
) -> None:
    """Play a spec at two commits, and show what changed."""
    from steelyard.cli.output import Output, show_diff
    from steelyard.cli.progress import StderrProgress
    from steelyard.verbs import compare as verbs
    from steelyard.verbs.gates import Gate

    output = Output(format, out)
    with StderrProgress() as progress:
        found = verbs.compare(
            spec,
            base,
            head,
            margin=margin,
            blame=blame,
            no_reuse=no_reuse,
            trials=trials,
            seed=seed,
            python=python,
            set=set,
            workers=workers,
            engine=engine,
            address=address,
            store=store,
            progress=progress,
        )
    show_diff(output, found, Gate(check, strict))
