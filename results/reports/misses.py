"""Names what misses its band, the worst first: for a report's verdict, a list of sweeps and a failed gate."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from steelyard.core import wording
from steelyard.core.metrics import Metric
from steelyard.results.analysis.band_status import Urgency, urgency
from steelyard.results.analysis.contrasts.baselines import baseline_bands
from steelyard.results.analysis.matchups.analysis import matchups
from steelyard.results.format.arrow import text_codes, to_numpy
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.format.rows import BandEnds, SummaryRow
from steelyard.results.reports.document import Span
from steelyard.results.reports.phrases import (
    band_text,
    cell_name,
    judged_row,
    judged_score,
    shift,
    sides,
    verdict_on,
)
from steelyard.results.reports.sections.contrasts import change_of
from steelyard.results.reports.sections.matchup import pick_name
from steelyard.results.runs.run import Run

if TYPE_CHECKING:
    from steelyard.results.analysis.diff.diff import Diff

_MOST_IN_A_MESSAGE = 20


class Standing(NamedTuple):
    """How one figure stands against its band."""

    urgency: Urgency
    distance: float  # See `distance`.
    sweep: str
    labels: Mapping[str, Any]
    cell: int | None  # A matchup's pick has none.
    metric: str
    figure: Span
    warning: str | None = None

    @property
    def rank(self) -> tuple[Urgency, float]:
        """The key that sorts the worst first."""
        return self.urgency, -self.distance

    @property
    def sentence(self) -> str:
        return f"{cell_name(self.sweep, self.labels)}: {self.metric} {self.figure.text}"


def distance(value: Any, low: Any, high: Any, rate: Any) -> Any:
    """Return how far figures are outside their bands, which is negative inside. NaN is an open end.

    A rate's is in its own unit and any other is a share of the band's larger end, so that they compare.
    """
    size = np.fmax(np.abs(low), np.abs(high))
    return np.fmax(low - value, value - high) / np.where(rate | ~(size > 0), 1, size)


def standings(run: Run, sweeps: Sequence[SweepRecord], most: int) -> list[Standing]:
    """Return the `most` worst of the figures of these sweeps that have a band or have failed."""
    table, urgencies = run.measures, urgency(run)
    cell = to_numpy(table["cell"])
    spans = (np.searchsorted(cell, [sweep.first, sweep.cells.stop]).tolist() for sweep in sweeps)
    places = np.concatenate([np.arange(*span) for span in spans])
    places = places[urgencies[places] < Urgency.NO_BAND]
    value, low, high = (to_numpy(table[name])[places] for name in ("value", "band_low", "band_high"))
    (kinds, kind), (stats, stat) = text_codes(table["kind"]), text_codes(table["stat"])
    is_rate = np.array([[_is_rate(each, name) for name in stats] for each in kinds], bool, ndmin=2)
    distances = distance(value, low, high, is_rate[kind[places], stat[places]])
    distances[np.isnan(distances)] = np.inf  # It has no figure, as when some games never get there.
    worst = np.lexsort((-distances, urgencies[places]))[:most]
    found = [
        _of_row(row, Urgency(urgencies[places[i]]), distances[i])
        for i, row in zip(worst.tolist(), run.rows(places[worst]))
    ]
    found += _of_picks(run, {sweep.name for sweep in sweeps})
    found += _of_contrasts(run, {sweep.name for sweep in sweeps})
    return sorted(found, key=lambda each: each.rank)[:most]


def _is_rate(kind: str, stat: str) -> bool:
    return Metric.of_row({"metric": "", "kind": kind, "stat": stat}).is_rate


def _of_row(row: SummaryRow, urgency: Urgency, distance: float) -> Standing:
    metric = "" if urgency is Urgency.FAILED else wording.measure(row)
    place = row["sweep"], row["labels"], row["cell"]
    return Standing(urgency, distance, *place, metric, judged_row(row), row["warning"])


def _of_picks(run: Run, sweeps: set[str]) -> list[Standing]:
    return [
        Standing(
            *rank_of(pick["score"], pick["band"], True, pick["verdict"], pick["accepted"]),
            table["sweep"],
            {"pick": pick_name(pick), **table["labels"]},
            None,
            "score",
            judged_score(pick),
        )
        for table in matchups(run)
        if table["sweep"] in sweeps
        for pick in table["picks"]
        if pick["verdict"] and pick["band"]
    ]


def _of_contrasts(run: Run, sweeps: set[str]) -> Iterator[Standing]:
    for sweep, cell, band, contrast in baseline_bands(run):
        if sweep.name in sweeps and contrast and contrast["band_verdict"] and contrast["delta"] is not None:
            change = change_of(sweep, contrast)
            ends, verdict = [band.low, band.high], contrast["band_verdict"]
            yield Standing(
                *rank_of(contrast["delta"], ends, change.rate, verdict, band.accepted),
                sweep.name,
                contrast["labels"],
                cell,
                wording.measure(band._asdict()),
                Span(f"{change.words} {change.standing.text}", change.standing.tone),
                contrast["warning"],
            )


def rank_of(value: float, band: BandEnds, rate: bool, verdict: str, accepted: bool) -> tuple[Urgency, float]:
    """Return the first two fields of the `Standing` of a figure that is no row of the summary."""
    low, high = np.array(band, float)
    is_excused = accepted and verdict != "inside"
    return Urgency.ACCEPTED if is_excused else Urgency.of_verdict(verdict), distance(value, low, high, rate)


def run_misses(run: Run, strict: bool) -> list[str]:
    """Return a line for each figure that fails a run's check."""
    limit = Urgency.UNDECIDED if strict else Urgency.OUTSIDE
    worst = standings(run, run.manifest.sweeps, _MOST_IN_A_MESSAGE + 1)
    lines = [each.sentence for each in worst if each.urgency <= limit]
    return _listed(lines, f"steelyard show {run.id} --format csv")


def diff_misses(diff: "Diff", strict: bool) -> list[str]:
    """Return a line for each band and each change that fails a diff's check."""
    verdicts = ["below", "above", *["undecided"] * strict]
    lines = [
        f"{cell_name(band['sweep'], band['labels'])}: {wording.measure(band)} {sides(band)}, "
        f"{verdict_on(verdict, band_text(band['band'], band['rate']))}"
        for verdict in verdicts
        for band in diff.bands
        if band["head_verdict"] == verdict and not band["accepted"]
    ]
    if len(lines) > (half := _MOST_IN_A_MESSAGE // 2):
        lines[half:] = [f"And {len(lines) - half:,} more bands."]
    lines += [
        f"{cell_name(row['sweep'], row['labels'])}: {row['metric']} {sides(row)}, {verdict}: {shift(row)}"
        for verdict in ["changed", *["undecided"] * strict]
        for row in diff.by_size(verdict)[: _MOST_IN_A_MESSAGE + 1]
    ]
    return _listed(lines, f"steelyard diff {diff.base.id} {diff.head.id} --format csv")


def _listed(lines: list[str], command: str) -> list[str]:
    more = [f"These are the worst. See them all with: {command}"] * (len(lines) > _MOST_IN_A_MESSAGE)
    return [f"  {line}" for line in lines[:_MOST_IN_A_MESSAGE] + more]
