from typing import Any

from steelyard.cli import options as o


def sensitivity(
    spec: o.SpecName,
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
    """Rank the knobs by what one step of each does to each metric."""
    from steelyard.cli.output import Output
    from steelyard.cli.progress import Display
    from steelyard.core.errors import SteelyardError
    from steelyard.results.reports.sensitivity import sensitivity_report
    from steelyard.verbs import sensitivity as verbs

    output = Output(format, out)
    how: dict[str, Any] = {"workers": workers, "engine": engine, "address": address, "store": store}
    with Display() as progress:
        result = verbs.sensitivity(spec, trials=trials, seed=seed, set=set, progress=progress, **how)
    output.write(sensitivity_report(result))
    if result["status"] != "complete":
        raise SteelyardError(f"Run {result['run']} is incomplete: the steps whose games failed are left out.")
