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


def calibrate(
    spec: SpecName,
    write: Annotated[bool, Option("--write", help="Put the values into the spec or its tables.")] = False,
    sweep: Annotated[str | None, Option("--sweep", metavar="NAME", help="If the spec has several.")] = None,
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
    """Fit a bot to real players' results, and forecast what they have not played."""
    from steelyard.cli.output import Output
    from steelyard.cli.progress import StderrProgress
    from steelyard.core.errors import GateFailed, SteelyardError
    from steelyard.results.reports.search.calibration import calibration_report, headline
    from steelyard.verbs import calibrate as verbs

    output = Output(format, out)
    # How the sweeps of a search stand says nothing about the answer, so their milestones are left out.
    with StderrProgress(milestones=False) as progress:
        result = verbs.calibrate(
            spec,
            write=write,
            sweep=sweep,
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
    output.write(calibration_report(result, None if sweep or set or trials or seed is not None else spec))
    if result.status != "complete":
        raise SteelyardError("The calibration is incomplete: the values whose games failed are left out.")
    if not result.fits:
        raise GateFailed(headline(result))
