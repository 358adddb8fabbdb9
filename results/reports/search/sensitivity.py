"""The report of `sensitivity`: for each metric, the knobs in order of their effect."""

from collections.abc import Iterator, Sequence
from itertools import compress

from steelyard.core import wording
from steelyard.core.members import split_name
from steelyard.results.analysis.tuning import Sensitivity, SensitivityRow
from steelyard.results.reports.document import Block, Heading, Line, Paragraph, Report, Span, Table, flat_rows
from steelyard.results.reports.phrases import BAND_TONES, n_note, short_n


def sensitivity_report(result: Sensitivity) -> Report:
    title = f"{result['name']}: what one step of each knob does"
    return Report(
        title, lambda: result, lambda: flat_rows(result["rows"]), lambda: [Heading(title), *_blocks(result)]
    )


def _blocks(result: Sensitivity) -> Iterator[Block]:
    if result["inert"]:
        yield Paragraph(
            f"No effect, in that a step changed no game at all: {', '.join(result['inert'])}.", "unsure"
        )
    yield from (Paragraph(note, "bad") for note in result["notes"])
    yield Paragraph(
        f"Run {result['run']}. Games are compared on the same dice, and the brackets hold all together with "
        f"{result['confidence'] * 100:g}% confidence. Each knob is shown in the cell where it does most; "
        "--format csv has every cell.",
        "faint",
    )
    for (sweep, field), rows in by_field(result["rows"]).items():
        largest: dict[str, SensitivityRow] = {}
        for row in rows:
            if row["flipped"]:
                largest.setdefault(row["knob"], row)
        yield Heading(f"{sweep}: {field}")
        lines = [[*_line(row), row["metric"]] for row in largest.values()]
        header = ["knob", "step", "effect", "verdict", "cell", "member that it moves most"]
        shown = [True] * 4 + [any(row["labels"] for row in largest.values()), rows[0]["metric"] != field]
        table = Table(list(compress(header, shown)), [list(compress(line, shown)) for line in lines])
        yield table if lines else Paragraph("No knob changed it.")


def by_field(rows: Sequence[SensitivityRow]) -> dict[tuple[str, str], list[SensitivityRow]]:
    """Group the rows by sweep and by plain metric or family. In each, the largest sure effect comes first."""
    groups: dict[tuple[str, str], list[SensitivityRow]] = {}
    for row in rows:
        member = split_name(row["metric"])
        groups.setdefault((row["sweep"], member.family if member else row["metric"]), []).append(row)
    for (_, field), group in groups.items():
        if group[0]["metric"] != field:  # A plain metric's rows are ranked already.
            group.sort(key=lambda row: (row["verdict"] != "changed", -abs(row["delta"] or 0)))
    return groups


def _line(row: SensitivityRow) -> Line:
    effect = wording.estimate(row["delta"], row["low"], row["high"], row["rate"], sign=True)
    return [
        row["knob"],
        f"{row['step']:+,} from {row['value']:,}",
        effect.replace("%", " points") + n_note(short_n(row)),
        Span(row["verdict"], BAND_TONES.get(row["verdict"], "")),
        wording.labelled(row["labels"]),
    ]
