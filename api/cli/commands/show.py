from typing import Annotated

from typer import Option

from steelyard.cli.options import Check, Format, Metrics, Out, RunName, StorePath, Strict


def show(
    run: RunName = "latest",
    sweep: Annotated[
        list[str] | None, Option("--sweep", metavar="NAME", help="Show only this sweep. May be repeated.")
    ] = None,
    metric: Metrics = None,
    check: Check = False,
    strict: Strict = False,
    store: StorePath = None,
    format: Format = None,
    out: Out = None,
) -> None:
    """Show a stored run."""
    from steelyard.cli.output import Output
    from steelyard.results.reports.run import run_report
    from steelyard.results.store import open_store
    from steelyard.verbs.gates import Gate

    output = Output(format, out)
    found = open_store(store).run(run)
    output.write(run_report(found, sweep or (), metric or ()))
    Gate(check, strict).check_run(found)
