from typing import Annotated, Any

from typer import Option

from steelyard.cli.options import (
    Address,
    Check,
    Detach,
    EngineName,
    Format,
    Metrics,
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


def run(
    spec: SpecName,
    trials: Trials = None,
    seed: Seed = None,
    set: Set = None,
    python: Python = None,
    ref: Annotated[
        str | None, Option("--ref", metavar="REF", help="Play this git ref, not the working tree.")
    ] = None,
    workers: Workers = None,
    engine: EngineName = "auto",
    address: Address = None,
    detach: Detach = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Estimate time and disk, and store nothing.")] = False,
    no_reuse: NoReuse = False,
    metric: Metrics = None,
    check: Check = False,
    strict: Strict = False,
    store: StorePath = None,
    format: Format = None,
    out: Out = None,
) -> None:
    """Play a spec, and show each cell against its band."""
    from steelyard.cli.output import Output, show_detached
    from steelyard.cli.progress import StderrProgress
    from steelyard.verbs import run as verbs
    from steelyard.verbs.gates import Gate, require_complete

    output = Output(format, out)
    flags: dict[str, Any] = {
        "trials": trials,
        "seed": seed,
        "python": python,
        "set": set,
        "ref": ref,
        "workers": workers,
        "engine": engine,
        "address": address,
        "detach": detach,
        "no_reuse": no_reuse,
        "metric": metric,
        "store": store,
    }
    if dry_run:
        from steelyard.results.reports.estimate import estimate_report

        estimate = verbs.run(spec, dry_run=True, **flags)
        output.write(estimate_report(estimate.name, estimate.cores, [vars(cost) for cost in estimate.sweeps]))
        return
    gate = Gate(check, strict)  # It is applied here, not in the verb, so that the report is written first.
    gate.refuse_detach(detach)
    with StderrProgress() as progress:
        played = verbs.run(spec, dry_run=False, progress=progress, **flags)
    if detach:
        show_detached(output, played)
        return
    from steelyard.results.reports.run import run_report

    output.write(run_report(played, metrics=played.shown_metrics))
    require_complete(played)
    gate.check_run(played)
