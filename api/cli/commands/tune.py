from typing import Annotated

from typer import Option

from steelyard.cli.options import (
    Address,
    EngineName,
    Format,
    Out,
    Python,
    Seed,
    Set,
    SpecName,
    StorePath,
    Trials,
    Workers,
)


def tune(
    spec: SpecName,
    write: Annotated[bool, Option("--write", help="Put the values into the spec or its tables.")] = False,
    trials: Trials = None,
    seed: Seed = None,
    set: Set = None,
    python: Python = None,
    workers: Workers = None,
    engine: EngineName = "auto",
    address: Address = None,
    store: StorePath = None,
    format: Format = None,
    out: Out = None,
) -> None:
    """Find the smallest change to the spec's knobs that puts every band inside."""
    from steelyard.cli.output import Output
    from steelyard.cli.progress import StderrProgress
    from steelyard.core.errors import GateFailed
    from steelyard.results.reports.search.tune import headline, tune_report
    from steelyard.verbs import tune as verbs

    output = Output(format, out)
    # How the sweeps of a search stand says nothing about the answer, so their milestones are left out.
    with StderrProgress(milestones=False) as progress:
        result = verbs.tune(
            spec,
            write=write,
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
    output.write(tune_report(result, None if set or trials or seed is not None else spec))
    if not result.found:
        raise GateFailed(headline(result))
