"""Puts together the section of a report on each family, in words alone or with charts."""

from steelyard.core.metrics import Shape
from steelyard.results.analysis.families import SweepFamily, families_of
from steelyard.results.analysis.lifts import lifts_of
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.reports.document import Block, Heading, Paragraph, RichBlock
from steelyard.results.reports.families import pictures, words
from steelyard.results.reports.families.lifts import FamilyLifts
from steelyard.results.reports.families.spreads import spread_blocks
from steelyard.results.reports.families.tables import member_table
from steelyard.results.reports.selection import Selection
from steelyard.results.runs.run import Run

MOST_LINES = 8  # There are this many colours.
_MOST_BAR_CELLS, _MOST_BARS = 4, 32
_MOST_STACKS = 24


def text_sections(selection: Selection, sweep: SweepRecord) -> list[Block]:
    """Word each family of a sweep, for the terminal and Markdown."""
    blocks: list[Block] = []
    for family, lifts in with_lifts(selection, sweep):
        if _is_told_by_seats(selection, family):
            continue
        if not family.keys:
            blocks.append(_nothing(family))
        elif family.family.shape is Shape.ITEMS and lifts.lifts:
            blocks += [Heading(f"{family.name}: {lifts.caption}"), *lifts.text_blocks()]
        else:
            blocks += [Heading(f"{family.name}: {words.caption(family)}"), *words.table_blocks(family)]
            if lifts.any_is_clear:
                blocks += [Paragraph(lifts.caption), *lifts.text_blocks()]
        blocks += words.band_blocks(family)
    return blocks + lift_notes(selection.run, sweep)


def _is_told_by_seats(selection: Selection, family: SweepFamily) -> bool:
    """Say whether it is a matchup's `winner`, which the seats' shares sum up, and nobody asks for more."""
    is_winner = family.name == "winner" and bool(family.sweep.matchup)
    return is_winner and not selection.metrics and not words.band_blocks(family)


def rich_sections(selection: Selection, sweep: SweepRecord) -> list[RichBlock]:
    """Show how a sweep's whole numbers are spread, and then each family, for HTML and xlsx."""
    blocks = spread_blocks(selection.run, sweep, selection.metrics)
    for family, lifts in with_lifts(selection, sweep):
        blocks += rich_section(family, lifts)
    return [*blocks, *lift_notes(selection.run, sweep)]


def with_lifts(selection: Selection, sweep: SweepRecord) -> list[tuple[SweepFamily, FamilyLifts]]:
    families = [family for family in families_of(selection.run, sweep) if selection.has_family(family.name)]
    if not families:
        return []
    found = lifts_of(selection.run)
    return [(family, FamilyLifts.among(found, family)) for family in families]


def lift_notes(run: Run, sweep: SweepRecord) -> list[Block]:
    """Say why some of a sweep's families have no lifts or pairs."""
    notes = lifts_of(run)["notes"] if sweep.families else []
    return [Paragraph(note, "faint") for note in notes if f'sweep "{sweep.name}",' in note]


def rich_section(family: SweepFamily, lifts: FamilyLifts) -> list[RichBlock]:
    """Show one family with its charts and its tables."""
    if not len(family.cells):
        return [_nothing(family), *words.band_blocks(family)]
    shape = family.family.shape
    if shape is Shape.ITEMS and lifts.lifts:
        blocks = [Heading(f"{family.name}: {lifts.caption}"), *lifts.rich_blocks()]
    else:
        blocks = [Heading(f"{family.name}: {words.caption(family)}")]
        if shape is Shape.SERIES:
            blocks += [*_fan(family), *words.table_blocks(family)]
        elif shape is Shape.BREAKDOWN and not family.family.kind.is_rate:
            blocks += [*_stack(family), *words.table_blocks(family)]
        else:
            blocks += _bars(family)
            blocks += (
                _stack(family) if shape is Shape.CATEGORY and len(family.cells) > _MOST_BAR_CELLS else []
            )
        if lifts.any_is_clear:
            blocks += [Paragraph(lifts.caption), *lifts.rich_blocks()]
    return [*blocks, *words.band_blocks(family), *member_table(family)]


def _nothing(family: SweepFamily) -> Paragraph:
    has_failed = any(failure.cell in family.sweep.cells for failure in family.run.manifest.failures)
    games = "Outside the failed cells, no game" if has_failed else "No game"
    return Paragraph(f"{games} has anything in {family.name}.", "faint")


def _fan(family: SweepFamily) -> list[RichBlock]:
    sides = words.sides_of(family, MOST_LINES)
    return [
        pictures.fan(f"{family.name} by step", sides),
        *pictures.remaining(f"Games that remain at each step of {family.name}", sides),
        *words.left_out(family, len(sides), len(family.keys)),
    ]


def _bars(family: SweepFamily) -> list[RichBlock]:
    sides = words.sides_of(family, _MOST_BAR_CELLS)
    places = family.ranked_keys(_MOST_BARS // len(sides))
    chart = pictures.bars(f"{family.name} by member", sides, places)
    return [chart, *words.left_out(family, len(sides), len(places))]


def _stack(family: SweepFamily) -> list[RichBlock]:
    sides = words.sides_of(family, _MOST_STACKS)
    places = family.ranked_keys(MOST_LINES - (len(family.keys) > MOST_LINES))
    chart = pictures.stack(f"{family.name} in each cell", sides, places)
    return [chart, *words.left_out(family, len(sides), len(family.keys))]
