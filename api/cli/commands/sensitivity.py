from typing import cast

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


def sensitivity(
    spec: SpecName,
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
    """Rank the knobs by what one step of each does to each metric."""
    from steelyard.cli.output import Output
    from steelyard.cli.progress import StderrProgress
    from steelyard.core.errors import SteelyardError
    from steelyard.results.analysis.tuning import Sensitivity
    from steelyard.results.reports.search.sensitivity import sensitivity_report
    from steelyard.verbs import sensitivity as verbs

    output = Output(format, out)
    with StderrProgress() as progress:
        result = verbs.sensitivity(
            spec,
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
    output.write(sensitivity_report(cast(Sensitivity, result)))
    if result["status"] != "complete":
        raise SteelyardError(f"Run {result['run']} is incomplete: the steps whose games failed are left out.")
