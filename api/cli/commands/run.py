import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from steelyard.cli import options as o

if TYPE_CHECKING:
    from steelyard.cli.output import Output
    from steelyard.results.runs.run import Run

Detach = Annotated[bool, Option("--detach", help="Leave the run to the cluster, and print its id.")]


def run(
    spec: o.SpecName,
    trials: o.Trials = None,
    seed: o.Seed = None,
    set: o.Set = None,
    ref: Annotated[
        str | None, Option("--ref", metavar="REF", help="Play this git ref, not the working tree.")
    ] = None,
    workers: o.Workers = None,
    engine: o.EngineName = "auto",
    address: o.Address = None,
    detach: Detach = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Estimate time and disk, and store nothing.")] = False,
    no_reuse: o.NoReuse = False,
    check: o.Check = False,
    strict: o.Strict = False,
    store: o.StorePath = None,
    format: o.Format = None,
    out: o.Out = None,
) -> None:
    """Play a spec, and show each cell against its band."""
    from steelyard.cli.output import Output
    from steelyard.cli.progress import Display
    from steelyard.verbs import run as verbs

    output = Output(format, out)
    what: dict[str, Any] = {"trials": trials, "seed": seed, "set": set, "ref": ref, "no_reuse": no_reuse}
    how = {"workers": workers, "engine": engine, "address": address, "detach": detach, "store": store}
    if dry_run:
        from steelyard.results.reports.estimate import estimate_report

        estimate = verbs.run(spec, dry_run=True, **what, **how)
        output.write(estimate_report(estimate.name, estimate.cores, [vars(cost) for cost in estimate.sweeps]))
        return
    with Display() as progress:
        gate = {"check": check or strict} if detach else {}  # to be refused
        played = verbs.run(spec, dry_run=False, progress=progress, **what, **how, **gate)
    if detach:
        return announce(played, output, plain=not (format or out))
    from steelyard.results.reports.run import run_report

    output.write(run_report(played))
    verbs.require_in_band(played, strict) if check or strict else verbs.require_complete(played)


def announce(detached: "Run", output: "Output", *, plain: bool) -> None:
    """With no --format, stdout holds the id alone, for a script to take."""
    from steelyard.results.reports.run import run_report

    print(detached.id) if plain else output.write(run_report(detached))
    print(f"The cluster has taken the run. Follow it with: steelyard show {detached.id}", file=sys.stderr)
