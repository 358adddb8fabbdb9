"""Decides what a family's charts show. `charts.py` draws them, and the xlsx format makes its own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from steelyard.core import wording
from steelyard.core.metrics import SHARE
from steelyard.results.analysis.families import CellFamily, evenly
from steelyard.results.format.rows import SummaryRow, float_or_none
from steelyard.results.reports.document import Chart, Mark, Measure
from steelyard.results.reports.families.words import Sides, amount, fewer_games, mean_text, step_text
from steelyard.results.reports.marks import summary_mark
from steelyard.results.reports.phrases import n_note, percent

_MOST_STEPS = 150
_MOST_BANDED = 1000  # in one cell


def target(cell: int, member: str) -> str:
    """Return what a click on a member gives. `read_target` takes it apart."""
    return f"{cell} {member}"


def read_target(text: str) -> tuple[int, str]:
    cell, _, member = text.partition(" ")
    return int(cell), member


def _mark(side: CellFamily, place: int, label: str, words: str) -> Mark:
    """Return the mark of a member's mean, on the line or the bar called `label`."""
    _, mean, low, high, _ = (float_or_none(values[place]) for values in side.figures)
    clicked, n = target(side.cell, side.member(place)), fewer_games(side, place)
    return Mark(side.keys[place], mean, low, high, words, y=label, target=clicked, n=n)


def _banded_rows(side: CellFamily) -> list[SummaryRow]:
    """Return the rows whose bands are in the unit of the family's values, the worst first."""
    return [row for row in side.run.rows(side.banded[:_MOST_BANDED]) if row["stat"] != SHARE]


def bars(title: str, sides: Sides, places: Sequence[int]) -> Chart:
    """Return a bar with its interval for each chosen member and each side."""
    marks = []
    for label, side in sides.items():
        banded = {row["key"]: row for row in _banded_rows(side) if row["stat"] == "mean"}
        note = n_note(fewer_games(side))
        for place in places:
            mark = _mark(side, place, label + note if len(sides) > 1 else "", mean_text(side, place) + note)
            if row := banded.get(mark.name):
                mark = replace(summary_mark(row, mark.name), y=mark.y, target=mark.target)
            mark.short = mean_text(side, place, with_interval=False)
            marks.append(mark)
    first = next(iter(sides.values()))
    unit = "share of games" if first.family.kind.is_rate else "mean a game"
    unit += n_note(fewer_games(first)) * (len(sides) == 1)
    return Chart(title, marks, Measure(unit, first.family.kind.is_rate), kind="bars")


def stack(title: str, sides: Sides, places: Sequence[int]) -> Chart:
    """Return a bar for each side, made of the chosen members and of all the others together."""
    marks = []
    first = next(iter(sides.values()))
    rate, others = first.family.kind.is_rate, len(first.keys) - len(places)
    for label, side in sides.items():
        name = label + n_note(fewer_games(side))
        shares = side.figures.mean if rate else side.shares
        for place in places:
            mark = _mark(side, place, side.keys[place], mean_text(side, place))
            marks.append(replace(mark, name=name, short="" if shares is None else f"{shares[place]:.0%}"))
        if others:
            rest = float(np.nansum(np.delete(side.figures.mean, places)))
            words = percent(rest) if rate else amount(rest)
            marks.append(Mark(name, rest, None, None, words, y=wording.count(others, "other")))
    return Chart(title, marks, Measure("share of games" if rate else "mean a game", rate), kind="stack")


def fan(title: str, sides: Sides) -> Chart:
    """Return a series as a line for each side, in a ribbon from p10 to p90, with the bands on its steps."""
    marks, bands = [], []
    for label, side in sides.items():
        line, banded = label * (len(sides) > 1), _banded_rows(side)
        places = _drawn_steps(side, [row["key"] for row in banded])
        for place in places:
            mark = _mark(side, place, line, step_text(side, place))
            mark.name, mark.x = side.member(place), int(side.keys[place])
            if not side.family.kind.is_rate:
                mark.low, mark.value, mark.high = (float_or_none(each[place]) for each in side.quantiles[:3])
            marks.append(mark)
        steps = {side.keys[place] for place in places}
        for row in (row for row in banded if row["key"] in steps):
            mark = summary_mark(row, wording.measure(row))
            bands.append(
                replace(mark, x=int(row["key"] or 0), y=line, target=target(side.cell, row["metric"]))
            )
    first = next(iter(sides.values()))
    return Chart(
        title, marks, Measure(first.name, first.family.kind.is_rate), "step", kind="fan", bands=bands
    )


def _drawn_steps(side: CellFamily, banded: Sequence[str | None] = ()) -> list[int]:
    """Choose the steps that a line has points for. A long one keeps its extremes and its worst bands."""
    reached = np.flatnonzero(side.figures.n)
    if len(reached) <= _MOST_STEPS:
        return reached.tolist()
    means = np.nan_to_num(side.figures.mean[reached])
    kept = reached[
        [*evenly(len(reached), _MOST_STEPS), int(np.argmin(means)), int(np.argmax(means))]
    ].tolist()
    worst = set(banded[: _MOST_STEPS // 3])
    return sorted({*kept, *(place for place in reached.tolist() if side.keys[place] in worst)})


def remaining(title: str, sides: Sides) -> list[Chart]:
    """Return a chart of how many games reach each step, unless all of them reach every one."""
    if all((side.figures.n == side.games).all() for side in sides.values()):
        return []
    marks = []
    for label, side in sides.items():
        for place in _drawn_steps(side):
            n = int(side.figures.n[place])
            words, line = f"{n:,} of {wording.count(side.games, 'game')}", label * (len(sides) > 1)
            step = int(side.keys[place])
            marks.append(Mark(f"step {step}", n / side.games, None, None, words, x=step, y=line))
    return [Chart(title, marks, Measure("games", rate=True), "step", kind="remaining")]
