from typing import Annotated

from typer import Argument

from steelyard.cli import options as o
from steelyard.cli.options import Margin


def history(
    spec: o.SpecName,
    span: Annotated[str, Argument(metavar="A..B", help="From commit A to B, or to HEAD with no B.")],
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
    """Show the balance along a range of commits."""
    from steelyard.cli.output import Output
    from steelyard.cli.progress import Display
    from steelyard.results.reports.history import history_report
    from steelyard.verbs.history import history as play_history
    from steelyard.workers.runner import Runner

    output = Output(format, out)
    with (
        Display() as progress,
        Runner(store, engine=engine, workers=workers, address=address, progress=progress) as runner,
    ):
        steps = play_history(runner, spec, span, margin=margin, trials=trials, seed=seed, set=set)
    output.write(history_report(steps))
