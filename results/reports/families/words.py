"""Words a family as a short table, with a column for each of a few cells."""

import math
from collections.abc import Mapping

import numpy as np

from steelyard.core import wording
from steelyard.core.metrics import Shape
from steelyard.results.analysis.band_status import Urgency, urgency
from steelyard.results.analysis.families import CellFamily, SweepFamily, listed_rows
from steelyard.results.format.arrow import text_codes
from steelyard.results.format.rows import float_or_none
from steelyard.results.reports.document import Block, Line, Paragraph, Table
from steelyard.results.reports.phrases import (
    judged_row,
    n_note,
    percent,
    short_name,
    with_never,
)
from steelyard.results.runs.run import Run

Sides = Mapping[str, CellFamily]  # These are shown together, by name: some cells, or a base and a head.

_MOST_CELLS, _MOST_CELLS_WITH_INTERVALS = 6, 3
_MOST_LABEL_TEXT = 100  # Cells with long names, such as line-ups, get fewer columns.
_MOST_KEYS, _MOST_STEPS, _MOST_BANDED = 10, 8, 12


def cell_label(run: Run, cell: int) -> str:
    return short_name(run.labels(cell)) or run.manifest.sweep_of(cell).name


def sides_of(family: SweepFamily, most: int) -> Sides:
    """Return the family in its most telling cells. Cells that would share a name get their numbers too."""
    cells = family.telling_cells(most)
    labels = [cell_label(family.run, cell) for cell in cells]
    if len(set(labels)) < len(labels):
        labels = [f"{label} (cell {cell})" for label, cell in zip(labels, cells)]
    return {label: family.in_cell(cell) for label, cell in zip(labels, cells)}


def fewer_games(side: CellFamily, place: int = 0) -> int | None:
    """Return the number of games behind a member, if that is fewer than its sweep's trials."""
    n = int(side.figures.n[place])
    return n if n < side.run.manifest.sweep_of(side.cell).trials else None


def amount(value: float) -> str:
    """Word a number that has no interval, to about four digits or as the whole number that it is."""
    if not math.isfinite(value):
        return "never" if value > 0 else "n/a"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:z,.4g}"


def mean_text(side: CellFamily, place: int, with_interval: bool = True) -> str:
    """Word a member's mean, followed by its share if it is part of a total."""
    _, mean, low, high, never = (float_or_none(values[place]) for values in side.figures)
    rate = side.family.kind.is_rate
    if mean is None:
        return with_never(None, never or 0)
    if with_interval and low is not None:
        text = wording.estimate(mean, low, high, rate)
    elif rate:
        text = percent(mean)
    else:
        places = wording.decimals(low, high, False)
        text = amount(mean) if places is None else wording.number(mean, places, False)
    return text if side.shares is None else f"{text} ({percent(side.shares[place])})"


def step_text(side: CellFamily, place: int) -> str:
    """Word one step of a series, such as "40 (12 to 75) (n = 200)"."""
    if not side.figures.n[place]:
        return "no games"
    if side.family.kind.is_rate:
        return mean_text(side, place) + n_note(fewer_games(side, place))
    spread = [float(values[place]) for values in side.quantiles[:3]]
    places = wording.decimals(spread[0], spread[2], False)
    p10, median, p90 = (amount(value if places is None else round(value, places + 1)) for value in spread)
    figure = median if p10 == p90 else f"{median} ({p10} to {p90})"
    never = float(side.figures.never[place])
    return with_never(None if p10 == "never" else figure, never) + n_note(fewer_games(side, place))


def caption(family: SweepFamily) -> str:
    """Say what a family's figures are."""
    shape, is_rate = family.family.shape, family.family.kind.is_rate
    if shape is Shape.SERIES:
        what = "the share of games in which it is true" if is_rate else "median (p10 to p90)"
        return f"{what} at each step, counted from 0"
    if shape is Shape.CATEGORY:
        return "share of the games that have a value"
    if shape is Shape.ITEMS:
        return "share of the games that hold each"
    return "share of games in which each is true" if is_rate else "mean a game (share of the total)"


def left_out(family: SweepFamily, cells: int, keys: int) -> list[Block]:
    """Say which cells and members are shown, if not all of them are."""
    parts, worst = [], " and the furthest from a band"
    if keys < len(family.keys):
        members = "members, the largest" + worst * bool(family.missed_keys)
        things = "steps" if family.family.shape is Shape.SERIES else members
        parts.append(f"{keys:,} of {len(family.keys):,} {things}")
    if cells < len(family.cells):
        spread = "a spread from low to high" + worst * bool(family.missed_cells)
        parts.append(f"{cells:,} of {len(family.cells):,} cells, {spread}")
    return [Paragraph(f"Shown: {'; '.join(parts)}. The CSV has them all.", "faint")] if parts else []


def table_blocks(family: SweepFamily) -> list[Block]:
    """Return a table of the largest members, or of a few steps, and what it leaves out."""
    choices = (sides_of(family, most) for most in range(_MOST_CELLS, 2, -1))
    sides = next((each for each in choices if len("".join(each)) <= _MOST_LABEL_TEXT), sides_of(family, 2))
    if family.family.shape is Shape.SERIES:
        places = _round_steps(max(np.flatnonzero(side.figures.n)[-1] for side in sides.values()) + 1)
        header = ["step", "", *sides]
        lines: list[Line] = [
            [family.keys[i], _ordinal(int(family.keys[i]) + 1), *(step_text(s, i) for s in sides.values())]
            for i in places
        ]
        return [Table(header, lines), *left_out(family, len(sides), len(places)), *precision_note(sides)]
    places = family.ranked_keys(_MOST_KEYS)
    with_intervals = len(sides) <= _MOST_CELLS_WITH_INTERVALS
    header = [family.name, *(label + n_note(fewer_games(side)) for label, side in sides.items())]
    lines = [[family.keys[i], *(mean_text(s, i, with_intervals) for s in sides.values())] for i in places]
    if len(sides) < len(family.cells):
        word = percent if family.family.kind.is_rate else amount
        header.insert(1, f"mean of {len(family.cells):,} cells")
        for line, place in zip(lines, places):
            line.insert(1, word(family.means[place]))
    return [Table(header, lines), *left_out(family, len(sides), len(places))]


def precision_note(sides: Sides) -> list[Block]:
    if all(side.family.kind.is_rate or side.quantiles.exact for side in sides.values()):
        return []
    text = "With this many games, these quantiles are read off histograms. A band on a step is exact."
    return [Paragraph(text, "faint")]


def _round_steps(count: int) -> list[int]:
    """Choose the first and the last step of a series, and a few round ones, such as its 10th and 20th."""
    strides = (digit * 10**power for power in range(5) for digit in (1, 2, 5))
    stride = next(stride for stride in strides if count <= stride * _MOST_STEPS)
    return sorted({0, *range(stride - 1, count, stride), count - 1})


def _ordinal(number: int) -> str:
    ending = "th" if 11 <= number % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:,}{ending}"


def band_blocks(family: SweepFamily) -> list[Block]:
    """List the banded members, the worst first, unless they are so few that they stand among the metrics."""
    run = family.run
    places = family.banded[~listed_rows(run)[family.banded]]
    if not len(places):
        return []
    urgencies = urgency(run)[places]
    counts = np.bincount(urgencies, minlength=len(Urgency))
    tally = ", ".join(f"{counts[each]:,} {each.name.lower()}" for each in Urgency if counts[each])
    # Every member's worst cell comes before any member's second worst.
    is_repeat = np.ones(len(places), bool)
    is_repeat[np.unique(text_codes(run.measures["metric"])[1][places], return_index=True)[1]] = False
    order = np.lexsort((is_repeat, urgencies))
    places, urgencies = places[order], urgencies[order]
    shown = max(int((urgencies[:_MOST_BANDED] < Urgency.INSIDE).sum()), min(len(places), _MOST_BANDED // 2))
    lines: list[Line] = [
        [
            str(row["cell"]),
            cell_label(run, row["cell"]),
            wording.measure(row),
            judged_row(row),
        ]
        for row in run.rows(places[:shown])
    ]
    which = f" These are the worst {shown}; the CSV has them all." * (shown < len(places))
    return [
        Paragraph(f"Bands on {family.name}: {tally}.{which}"),
        Table(["cell", "labels", "member", "estimate"], lines),
    ]
