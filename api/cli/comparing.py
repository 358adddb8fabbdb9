"""What the commands that compare have in common."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from steelyard.cli.output import Output
    from steelyard.results.analysis.diff.diff import Diff

Margin = Annotated[
    list[str] | None,
    Option("--margin", metavar="METRIC=X", help="A change this small counts as the same. May be repeated."),
]
Blame = Annotated[bool, Option("--blame", help="Play with each edit taken back alone, to find its share.")]


def show_diff(output: "Output", found: "Diff", check: bool, strict: bool) -> None:
    """The report is written even when the gate fails."""
    from steelyard.results.reports.diff import diff_report
    from steelyard.verbs.diff import gate_failures, require_unchanged

    output.write(diff_report(found, gate_failures(found, strict) if check or strict else None))
    if check or strict:
        require_unchanged(found, strict)
