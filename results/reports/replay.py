"""The reports of replayed games: alone, or in two versions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict, cast

from steelyard.core import wording
from steelyard.results.analysis.diff.rows import FlippedGame
from steelyard.results.reports.document import Block, Heading, Listing, Paragraph, Report, Table

_LINES_BEFORE, _LINES_AFTER = 2, 30


class GameOutcome(TypedDict):
    """What one game gave. With an `error` there are no metrics, and the log goes as far as the game did."""

    metrics: dict[str, Any]
    log: list[str]
    error: str


class ReplayedGame(GameOutcome):
    """One trial of a cell, played again."""

    cell: int
    trial: int


class ComparedGame(ReplayedGame):
    """One trial as the head plays it, beside the same trial in the base."""

    against: GameOutcome
    line: int | None  # This is the first line at which the logs differ, counted from 1.


def replay_report(name: str, games: Sequence[ReplayedGame]) -> Report:
    """Report games of the cell called `name`, each with its log."""
    blocks: list[Block] = []
    for game in games:
        heading = Heading(f"Cell {game['cell']}{f' ({name})' * bool(name)}, trial {game['trial']}")
        blocks += [heading, Listing(game["log"]), Paragraph(wording.labelled(game["metrics"]))]
    rows = [
        {"cell": g["cell"], "trial": g["trial"], **g["metrics"], "log": "\n".join(g["log"])} for g in games
    ]
    return Report("Replay", lambda: games if len(games) > 1 else games[0], lambda: rows, lambda: blocks)


def game_report(game: ReplayedGame) -> Report:
    """Report one game as Python's `replay` returns it, which may be in two versions."""
    if "against" not in game:
        return replay_report("", [game])
    both = cast(ComparedGame, game)
    return replace(replay_report("", [game]), blocks=lambda: _two_versions(both, ("Base", "Head")))


def against_report(
    name: str,
    runs: tuple[str, str],
    games: Sequence[ComparedGame],
    flipped: Sequence[FlippedGame],
    more: bool,
) -> Report:
    """Report games of one cell in two runs. `more` says that more games flipped than `flipped` lists."""
    blocks: list[Block] = [Heading(f"{name}: run {runs[0]} -> run {runs[1]}")]
    if flipped:
        lines = [[str(game["trial"]), *_outcomes(game["base"], game["head"])] for game in flipped]
        caption = (
            f"The first {len(flipped)} flipped games" if more else wording.count(len(flipped), "flipped game")
        )
        blocks += [Paragraph(f"{caption}; show one with --trial."), Table(["trial", "base", "head"], lines)]
    else:
        blocks.append(Paragraph("No stored game of this cell flipped."))
    for game in games:
        blocks += _two_versions(game, (f"Base, run {runs[0]}", f"Head, run {runs[1]}"))
    data = [{**game, "flipped": flipped} for game in games]
    rows = [_flipped_row(game) for game in flipped]
    return Report("Replay", lambda: data if len(data) > 1 else data[0], lambda: rows, lambda: blocks)


def _flipped_row(game: FlippedGame) -> dict[str, Any]:
    base = {f"base.{name}": value for name, value in game["base"].items()}
    head = {f"head.{name}": value for name, value in game["head"].items()}
    return {"trial": game["trial"], **base, **head}


def _outcomes(base: Mapping[str, Any], head: Mapping[str, Any]) -> list[str]:
    """Word, for the base and for the head, the metrics in which they differ."""
    differing = [name for name in head if base.get(name) != head[name]]
    return [wording.labelled({name: side.get(name) for name in differing}) for side in (base, head)]


def _two_versions(game: ComparedGame, titles: tuple[str, str]) -> list[Block]:
    line = game["line"]
    if line is None:
        verdict = "the logs are the same" if game["log"] else "the game writes no log"
    else:
        verdict = f"the logs part at line {line}"
    blocks: list[Block] = [Heading(f"Trial {game['trial']}: {verdict}")]
    for title, side in zip(titles, (game["against"], game)):
        blocks.append(Paragraph(f"{title}: {side['error'] or wording.labelled(side['metrics'])}"))
        if line:
            blocks.append(Listing(_from_line(side["log"], line)))
    return blocks


def _from_line(log: Sequence[str], line: int) -> list[str]:
    shown = around_line(log, line, _LINES_BEFORE, _LINES_AFTER)
    if len(log) > line + _LINES_AFTER:
        shown.append(f"  and {len(log) - line - _LINES_AFTER:,} more lines; --format json has them all")
    return shown


def around_line(log: Sequence[str], line: int, before: int, after: int) -> list[str]:
    """Return numbered lines of a log, with a mark at `line`, which may be one past the log's end."""
    numbers = range(max(1, line - before), min(len(log), line + after) + 1)
    shown = [f"{'>' if n == line else ' '} {n:4}  {log[n - 1]}" for n in numbers]
    return shown + [f"> {line:4}  (the log ends)"] * (len(log) < line)
