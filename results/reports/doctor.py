"""Builds the report of `doctor`."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from steelyard.core.wording import count
from steelyard.results.reports.document import Block, Paragraph, Report


class Finding(NamedTuple):
    """One thing that the doctor found in a sweep. Only a fault fails the command."""

    sweep: str
    check: str
    level: Literal["fault", "advice"]
    message: str


def doctor_report(spec_name: str, played: int, findings: Sequence[Finding]) -> Report:
    blocks: list[Block] = [_paragraph(finding) for finding in findings]
    is_sound = all(finding.level != "fault" for finding in findings)
    if is_sound:
        blocks.append(Paragraph(f"No fault found in {count(played, 'game')}.", "good"))
    rows = [finding._asdict() for finding in findings]
    data = {"ok": is_sound, "played": played, "findings": rows}
    return Report(f"Doctor: {spec_name}", lambda: data, lambda: rows, lambda: blocks)


def _paragraph(finding: Finding) -> Paragraph:
    text = f'{finding.level.capitalize()} in sweep "{finding.sweep}": {finding.message}'
    return Paragraph(text, "bad" if finding.level == "fault" else "unsure")
