"""The report of `sensitivity`: for each metric, the knobs in order of their effect."""

from collections.abc import Iterator
from itertools import groupby

from steelyard.core import wording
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
    for (sweep, metric), rows in groupby(result["rows"], lambda row: (row["sweep"], row["metric"])):
        largest: dict[str, SensitivityRow] = {}
        for row in rows:
            if row["flipped"]:
                largest.setdefault(row["knob"], row)
        yield Heading(f"{sweep}: {metric}")
        lines = [_line(row) for row in largest.values()]
        width = 5 if any(row["labels"] for row in largest.values()) else 4
        header = ["knob", "step", "effect", "verdict", "cell"][:width]
        yield Table(header, [line[:width] for line in lines]) if lines else Paragraph("No knob changed it.")


def _line(row: SensitivityRow) -> Line:
    effect = wording.estimate(row["delta"], row["low"], row["high"], row["rate"], sign=True)
    return [
        row["knob"],
        f"{row['step']:+,} from {row['value']:,}",
        effect.replace("%", " points") + n_note(short_n(row)),
        Span(row["verdict"], BAND_TONES.get(row["verdict"], "")),
        wording.labelled(row["labels"]),
    ]
