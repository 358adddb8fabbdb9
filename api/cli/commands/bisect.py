from typing import Annotated

from typer import Argument, Option

from steelyard.cli import options as o
from steelyard.cli.options import Margin


def bisect(
    spec: o.SpecName,
    good: Annotated[str, Argument(metavar="GOOD", help="A commit from before the change.")],
    bad: Annotated[str, Argument(metavar="BAD", help="A commit that has it.")] = "HEAD",
    metric: Annotated[
        str | None, Option("--metric", metavar="NAME", help="Follow this metric alone.")
    ] = None,
    margin: Margin = None,
    trials: o.Trials = None,
    seed: o.Seed = None,
    set: o.Set = None,
    workers: o.Workers = None,
    engine: o.EngineName = "auto",
    address: o.Address = None,
    store: o.StorePath = None,
    format: o.Format = None,
    out: o.Out = None,
) -> None:
    """Find the first commit that moved the balance."""
    from steelyard.cli.output import Output
    from steelyard.cli.progress import Display
    from steelyard.results.reports.history import bisect_report
    from steelyard.verbs.bisect import bisect as search
    from steelyard.workers.runner import Runner

    output = Output(format, out)
    with (
        Display() as progress,
        Runner(store, engine=engine, workers=workers, address=address, progress=progress) as runner,
    ):
        found = search(
            runner, spec, good, bad, metric=metric, margin=margin, trials=trials, seed=seed, set=set
        )
    output.write(bisect_report(found.candidates, found.tried, found.diff, found.moves_later))
