from typing import Annotated

from typer import Option

from steelyard.cli import options as o
from steelyard.results.errors import SteelyardError


def replay(
    run: o.RunName = "latest",
    cell: Annotated[int, Option("--cell", metavar="N", help="The cell's number.")] = 0,
    trial: Annotated[
        list[int] | None, Option("--trial", metavar="N", help="Default: 0. May be repeated.")
    ] = None,
    store: o.StorePath = None,
    format: o.Format = None,
    out: o.Out = None,
) -> None:
    """Play one game again, and print its log."""
    from steelyard.cli.output import Output
    from steelyard.results.reports.document import Block, Heading, Listing, Paragraph, Report
    from steelyard.results.reports.wording import labelled
    from steelyard.results.store import open_store
    from steelyard.verbs.replay import replay as replay_games

    output, found, trials = Output(format, out), open_store(store).run(run), trial or [0]
    games = replay_games(found, cell, trials)
    name = labelled(found.labels(cell)) or found.manifest.sweep_of(cell).name
    blocks: list[Block] = []
    for number, game in zip(trials, games):
        blocks += [
            Heading(f"Cell {cell} ({name}), trial {number}"),
            Listing(game.log),
            Paragraph(labelled(game.metrics)),
        ]
    data = [{"cell": cell, "trial": number, **game._asdict()} for number, game in zip(trials, games)]
    rows = [
        {"cell": cell, "trial": n, **game.metrics, "log": "\n".join(game.log)}
        for n, game in zip(trials, games)
    ]
    output.write(Report("Replay", lambda: data if len(data) > 1 else data[0], lambda: rows, lambda: blocks))
    for number, game in zip(trials, games):
        if game.error:
            raise SteelyardError(f"Trial {number} failed: {game.error}")
