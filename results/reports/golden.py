"""The report of `golden check`: where games no longer play as they were recorded."""

from typing import Any

from steelyard.core import wording
from steelyard.results.reports.document import Block, Listing, Paragraph, Report
from steelyard.results.reports.phrases import cell_name, rest

Row = dict[str, Any]
_MOST_DIFFERENCES = 10


def golden_report(file: str, games: int, differences: list[Row]) -> Report:
    blocks: list[Block] = []
    for each in differences[:_MOST_DIFFERENCES]:
        trial = "" if each["trial"] is None else f", trial {each['trial']}"
        place = f" ({file}:{each['file_line']})" if each["file_line"] else ""
        blocks.append(
            Paragraph(f"{cell_name(each['sweep'], each['labels'])}{trial}: {each['problem']}{place}", "bad")
        )
        if (each["expected"], each["got"]) != (None, None):
            texts = {
                side: "(the log ends)" if each[side] is None else each[side] for side in ("expected", "got")
            }
            blocks.append(Listing([f"  {side + ':':9} {text}" for side, text in texts.items()]))
    blocks += rest(differences, _MOST_DIFFERENCES)
    if not differences:
        blocks.append(Paragraph(f"{file}: {wording.count(games, 'game')} played as recorded.", "good"))
    data = {"file": file, "games": games, "passed": not differences, "differences": differences}
    return Report(f"Recorded games: {file}", lambda: data, lambda: differences, lambda: blocks)
