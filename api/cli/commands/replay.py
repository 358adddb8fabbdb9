from typing import Annotated

from typer import Option

from steelyard.cli import options as o
from steelyard.core.errors import InputError, SteelyardError


def replay(
    run: o.RunName = "latest",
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
        str | None, Option("--metric", metavar="NAME", help="With --against: flips in this metric alone.")
    ] = None,
    store: o.StorePath = None,
    format: o.Format = None,
    out: o.Out = None,
) -> None:
    """Play one game again, and print its log."""
    from steelyard.cli.output import Output
    from steelyard.core.wording import labelled
    from steelyard.results.reports.replay import against_report, replay_report
    from steelyard.results.store import open_store
    from steelyard.verbs import replay as verbs
    from steelyard.verbs.replay import find_cell

    output, found = Output(format, out), open_store(store).run(run)
    number = None if cell is None else find_cell(found, cell)
    if against is None:
        if metric is not None:
            raise InputError("--metric picks the flipped games of two runs. Add: --against RUN")
        number, trials = number or 0, trial or [0]
        games = [
            {"cell": number, "trial": n, **game._asdict()}
            for n, game in zip(trials, verbs.replay(found, number, trials))
        ]
        output.write(
            replay_report(labelled(found.labels(number)) or found.manifest.sweep_of(number).name, games)
        )
    else:
        base = open_store(store).run(against)
        number, flipped, more, both = verbs.replay_against(base, found, number, trial, metric)
        games = [
            {
                "cell": number,
                "trial": g.trial,
                **g.head._asdict(),
                "against": g.base._asdict(),
                "line": g.line,
            }
            for g in both
        ]
        name = f"Cell {number} ({labelled(found.labels(number)) or found.manifest.sweep_of(number).name})"
        output.write(against_report(name, (base.id, found.id), games, flipped, more))
    for game in games:
        if game["error"]:
            raise SteelyardError(f"Trial {game['trial']} failed: {game['error']}")
