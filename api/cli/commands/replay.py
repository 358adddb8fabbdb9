from typing import Annotated

from typer import Option

from steelyard.cli.options import Format, Out, RunName, StorePath
from steelyard.core.errors import SteelyardError


def replay(
    run: RunName = "latest",
    cell: Annotated[
        str | None,
        Option(
            "--cell",
            metavar="N|LABELS",
            help="A number, or labels such as Witch,Golem. Default: 0; with --against, the most changed.",
        ),
    ] = None,
    trial: Annotated[
        list[int] | None,
        Option("--trial", metavar="N", help="Default: 0, or the first flipped. May be repeated."),
    ] = None,
    against: Annotated[
        str | None, Option("--against", metavar="RUN", help="Show where this run's game parts from it.")
    ] = None,
    metric: Annotated[
        str | None,
        Option(
            "--metric",
            metavar="NAME",
            help="A member to find a game with. With --against: flips in this metric alone.",
        ),
    ] = None,
    store: StorePath = None,
    format: Format = None,
    out: Out = None,
) -> None:
    """Play one game again, and print its log."""
    from steelyard.cli.output import Output
    from steelyard.results.reports.replay import against_report, replay_report
    from steelyard.verbs.replay import ReplayedAgainst, replay_stored

    output = Output(format, out)
    found = replay_stored(run, cell=cell, trial=trial, against=against, metric=metric, store=store)
    if isinstance(found, ReplayedAgainst):
        output.write(against_report(found.cell_name, found.runs, found.games, found.flipped, found.more))
    else:
        output.write(replay_report(found.cell_name, found.games))
    for game in found.games:
        if game["error"]:
            raise SteelyardError(f"Trial {game['trial']} failed: {game['error']}")
