"""Builds the reports of `golden`: what was recorded, and where games no longer play as recorded."""

from collections.abc import Sequence
from typing import TypedDict

from steelyard.core import wording
from steelyard.results.format.rows import Labels
from steelyard.results.reports.document import Block, Listing, Paragraph, Report
from steelyard.results.reports.phrases import cell_name, rest

_MOST_DIFFERENCES = 10


class GameDifference(TypedDict):
    """How one game differs from its recording."""

    sweep: str
    labels: Labels
    trial: int | None  # It is None if the whole sweep has no recording.
    line: int | None  # This is the first line of the game's log that differs.
    file_line: int | None  # This is the place in the file of recorded games.
    expected: str | None
    got: str | None
    problem: str


def recorded_report(file: str, games: int) -> Report:
    data = {"file": file, "games": games}
    sentence = Paragraph(f"Recorded {wording.count(games, 'game')} in {file}. Commit it.")
    return Report("Recorded games", lambda: data, lambda: [data], lambda: [sentence])


def golden_report(
    file: str,
    games: int,
    differences: Sequence[GameDifference],
    new_metrics: Sequence[str] = (),
    new_sweeps: Sequence[str] = (),
) -> Report:
    blocks = [block for each in differences[:_MOST_DIFFERENCES] for block in _difference_blocks(file, each)]
    blocks += rest(differences, _MOST_DIFFERENCES)
    if not differences:
        blocks.append(Paragraph(f"{file}: {wording.count(games, 'game')} played as recorded.", "good"))
    for what, names in (("metrics", new_metrics), ("sweeps", new_sweeps)):
        if names:
            unchecked = (
                f"These {what} are newer than the recording, and were not checked: {', '.join(names)}."
            )
            blocks.append(Paragraph(f"{unchecked} Record again to include them."))
    data = {
        "file": file,
        "games": games,
        "passed": not differences,
        "differences": differences,
        "new_metrics": list(new_metrics),
        "new_sweeps": list(new_sweeps),
    }
    return Report(f"Recorded games: {file}", lambda: data, lambda: differences, lambda: blocks)


def _difference_blocks(file: str, difference: GameDifference) -> list[Block]:
    cell = cell_name(difference["sweep"], difference["labels"])
    trial = "" if difference["trial"] is None else f", trial {difference['trial']}"
    place = f" ({file}:{difference['file_line']})" if difference["file_line"] else ""
    sentence = Paragraph(f"{cell}{trial}: {difference['problem']}{place}", "bad")
    texts = difference["expected"], difference["got"]
    if texts == (None, None):
        return [sentence]
    expected, got = ("(the log ends)" if text is None else text for text in texts)
    return [sentence, Listing([f"  expected: {expected}", f"  got:      {got}"])]
