from typing import Annotated, Any

from typer import Option

from steelyard.cli import options as o


def tune(
    spec: o.SpecName,
    write: Annotated[bool, Option("--write", help="Put the values into the spec or its tables.")] = False,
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
    """Find the smallest change to the spec's knobs that puts every band inside."""
    from steelyard.cli.output import Output
    from steelyard.cli.progress import Display
    from steelyard.core.errors import GateFailed
    from steelyard.results.reports.tune import headline, tune_report
    from steelyard.verbs import tune as verbs

    class Searching(Display):
        def milestone(self, text: str) -> None:
            """How the sweeps of a search stand says nothing about the answer."""

    output = Output(format, out)
    how: dict[str, Any] = {"workers": workers, "engine": engine, "address": address, "store": store}
    with Searching() as progress:
        result = verbs.tune(spec, trials=trials, seed=seed, set=set, write=write, progress=progress, **how)
    output.write(tune_report(vars(result)))
    if not result.found:
        raise GateFailed(headline(vars(result)))
