"""Charts how a sweep's whole numbers are spread, such as the floor on which runs end."""

from collections.abc import Sequence

import numpy as np

from steelyard.core import wording
from steelyard.results.analysis.band_status import Urgency, urgency, worst_first
from steelyard.results.analysis.distribution import distribution, is_whole
from steelyard.results.analysis.families import evenly
from steelyard.results.format.arrow import text_codes, to_numpy
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.reports.document import Chart, Mark, Measure, Paragraph, RichBlock
from steelyard.results.reports.families.words import amount, cell_label
from steelyard.results.reports.phrases import n_note, percent, short_n, with_never
from steelyard.results.runs.run import Run

_MOST_METRICS, _MOST_CELLS = 4, 4
_MOST_CHARTS = 24  # A run's sweeps share these, though each has at least one.


def spread_blocks(run: Run, sweep: SweepRecord, only: Sequence[str] = ()) -> list[RichBlock]:
    """Return a histogram of each whole number that varies, in a few cells. Banded ones come first."""
    table = run.measures
    cell, n, least, most, never = (to_numpy(table[name]) for name in ("cell", "n", "min", "max", "never"))
    names, codes = text_codes(table["metric"])
    played = np.isin(cell, sweep.cells) & (n > 0)
    varies = (least < most) | ((never > 0) & (never < 1))
    metrics = {}
    wanted = [name for name in sweep.fields if name in only or not only]
    for name in (name for name in wanted if name in names and _is_whole(run, sweep, name)):
        places = np.flatnonzero(played & (codes == names.index(name)))
        if varies[places].any():
            metrics[name] = places
    urgencies = urgency(run)
    ranked = sorted(metrics, key=lambda name: urgencies[metrics[name]].min())
    room = min(_MOST_METRICS, max(1, _MOST_CHARTS // len(run.manifest.sweeps)))
    blocks: list[RichBlock] = [_chart(run, name, metrics[name], urgencies) for name in ranked[:room]]
    if ranked[room:]:
        text = f"The dashboard's Cell page also has the spread of {wording.some(ranked[room:], 10)}."
        blocks.append(Paragraph(text, "faint"))
    return blocks


def _is_whole(run: Run, sweep: SweepRecord, metric: str) -> bool:
    if sweep.metrics[metric].is_rate:
        return False
    tallies = run.histograms
    rows = tallies.rows_of(metric)
    return is_whole(tallies.take(rows[np.isin(tallies.cell[rows], sweep.cells)]))


def _chart(run: Run, metric: str, places: np.ndarray, urgencies: np.ndarray) -> Chart:
    cell, mean = (to_numpy(run.measures[name]) for name in ("cell", "mean"))
    places = worst_first(run, places)
    places = places[np.sort(np.unique(cell[places], return_index=True)[1])]  # One row a cell is enough.
    missed = places[urgencies[places] < Urgency.INSIDE][: _MOST_CELLS // 2]
    others = np.setdiff1d(places, missed)
    others = others[np.argsort(mean[others], kind="stable")][evenly(len(others), _MOST_CELLS - len(missed))]
    marks = []
    for row in run.rows(np.sort(np.append(missed, others))):
        label = with_never(cell_label(run, row["cell"]), row["never"]) + n_note(short_n(row))
        found = distribution(run, row["cell"], metric, ())
        for bar in found.bars if found else ():
            name = " to ".join(dict.fromkeys([amount(bar.least), amount(bar.most)]))
            share, middle = bar.games / row["n"], (bar.least + bar.most) / 2
            words = f"{percent(share)} of games"
            mark = Mark(f"{metric} {name}", share, None, None, words, f"{share:.0%}", x=middle, y=label)
            mark.width = bar.most - bar.least + 1
            marks.append(mark)
    title = f"How {metric} is spread"
    if len(places) > _MOST_CELLS:
        worst = ", with the furthest from a band" * bool(len(missed))
        title += f" ({_MOST_CELLS} of {len(places):,} cells, from the lowest to the highest{worst})"
    return Chart(title, marks, Measure("share of games", rate=True), metric, kind="spread")
