from typing import Annotated

from typer import Option

from steelyard.cli.options import Format, Out, Python, Seed, Set, SpecName, StorePath


def doctor(
    spec: SpecName,
    trials: Annotated[
        int | None, Option("--trials", metavar="N", help="Games in each sampled cell. Default: up to 1,000.")
    ] = None,
    seed: Seed = None,
    set: Set = None,
    python: Python = None,
    store: StorePath = None,
    format: Format = None,
    out: Out = None,
) -> None:
    """Play a little, and look for faults in a spec's models. Nothing is stored."""
    from steelyard.cli.output import Output
    from steelyard.core.errors import GateFailed
    from steelyard.core.wording import count
    from steelyard.results.reports.doctor import doctor_report
    from steelyard.verbs import doctor as verbs

    output = Output(format, out)
    checkup = verbs.doctor(spec, trials=trials, seed=seed, python=python, set=set)
    output.write(doctor_report(checkup.name, checkup.played, checkup.findings, checkup.tables, spec))
    if checkup.faults:
        raise GateFailed(f"Found {count(len(checkup.faults), 'fault')}.")
