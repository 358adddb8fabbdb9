from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from steelyard.cli.options import Format, Out, Seed, Set, SpecName, StorePath
from steelyard.core.errors import GateFailed, SteelyardError

golden = Typer(
    help="Record playthroughs, and find the first line that differs from them.", no_args_is_help=True
)


class Untestable(SteelyardError):
    """The commit cannot be checked. This error's exit code makes `git bisect run` skip it."""

    exit_code = 125


@golden.command()
def record(
    spec: SpecName,
    cells: Annotated[
        int | None, Option("--cells", metavar="N", help="Cells a sweep. Default: up to 12.")
    ] = None,
    trials: Annotated[int | None, Option("--trials", metavar="N", help="Games a cell. Default: 2.")] = None,
    seed: Seed = None,
    set: Set = None,
    store: StorePath = None,
    format: Format = None,
    out: Out = None,
) -> None:
    """Write some games of each sweep to a text file beside the spec."""
    from steelyard.cli.output import Output
    from steelyard.results.reports.golden import recorded_report
    from steelyard.verbs import golden as verbs

    output = Output(format, out)
    file, recorded = verbs.record(spec, cells=cells, trials=trials, seed=seed, set=set)
    output.write(recorded_report(_shown(file), len(recorded.games)))


@golden.command()
def check(
    spec: SpecName,
    set: Set = None,
    store: StorePath = None,
    format: Format = None,
    out: Out = None,
) -> None:
    """Play the recorded games again. Exit 1 if one differs."""
    from steelyard.cli.output import Output
    from steelyard.core.wording import count
    from steelyard.experiments.sources.git import is_bisecting
    from steelyard.results.reports.golden import golden_report
    from steelyard.verbs import golden as verbs

    output = Output(format, out)
    try:
        found = verbs.check(spec, set=set)
    except SteelyardError as error:
        if is_bisecting(Path.cwd()):
            raise Untestable(f"This commit cannot be checked: {error}") from None
        raise
    file = _shown(found.file)
    output.write(golden_report(file, found.games, found.differences, found.new_metrics, found.new_sweeps))
    if found.differences:
        raise GateFailed(
            f"Check failed: {count(len(found.differences), 'difference')} from the recording. "
            f"If the change is meant, run: steelyard golden record {spec}"
        )


def _shown(file: Path) -> str:
    return str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)
