"""Says where both sides of a diff stand against the head's bands."""

from collections.abc import Iterator

import numpy as np

from steelyard.core.metrics import Metric, MetricKind
from steelyard.results.analysis.contrasts.baselines import baseline_bands, contrasts_of
from steelyard.results.analysis.diff.changes import floats_or_none
from steelyard.results.analysis.diff.matching import matching_key
from steelyard.results.analysis.diff.rows import BandMove, CellPair
from steelyard.results.analysis.matchups.analysis import matchups
from steelyard.results.analysis.matchups.rows import Matchup, PickRow
from steelyard.results.format.arrow import take_rows, to_numpy
from steelyard.results.format.bands import BASELINE, FIELD
from steelyard.results.runs.run import Run
from steelyard.results.stats.verdicts import VERDICTS, judge, verdict_of


def band_moves(base: Run, head: Run, cells: list[CellPair]) -> list[BandMove]:
    """Judge both runs by each band of the head. `cells` names each head cell, by its number."""
    return [*_field_bands(base, head), *_cell_bands(base, head, cells), *_baseline_bands(base, head, cells)]


def _baseline_bands(base: Run, head: Run, cells: list[CellPair]) -> Iterator[BandMove]:
    """Yield a move for each band against a baseline. Its figures are each run's change from its own."""
    bands = baseline_bands(head)
    before = {(each["cell"], each["metric"]): each for each in contrasts_of(base)} if bands else {}
    for each in bands:
        band, now, base_cell = each.band, each.contrast, cells[each.cell]["base_cell"]
        old = None if base_cell is None else before.get((base_cell, band.metric))
        yield BandMove(
            **cells[each.cell],
            metric=band.metric,
            stat=BASELINE,
            rate=each.sweep.kind_of(band.metric) is MetricKind.BOOL,
            band=[band.low, band.high],
            accepted=band.accepted,
            base=old["delta"] if old else None,
            head=now["delta"] if now else None,
            base_never=0.0,
            head_never=0.0,
            base_verdict=verdict_of(old["low"], old["high"], band.low, band.high) if old else None,
            head_verdict=each.verdict,
            n=now["n"] if now else None,
            planned_trials=each.sweep.trials,
        )


def _cell_bands(base: Run, head: Run, cells: list[CellPair]) -> list[BandMove]:
    ends = to_numpy(head.measures["band_low"]), to_numpy(head.measures["band_high"])
    places = np.flatnonzero(~np.isnan(np.fmax(*ends)))
    if not len(places):
        return []
    banded = take_rows(head.measures, places).to_pylist()
    names = (base.measures[name].to_pylist() for name in ("cell", "metric", "stat"))
    index = {name: place for place, name in enumerate(zip(*names))}
    theirs = [index.get((cells[r["cell"]]["base_cell"], r["metric"], r["stat"]), -1) for r in banded]
    value, low, high = (
        np.append(to_numpy(base.measures[n]), np.nan)[theirs] for n in ("value", "low", "high")
    )
    # A figure that is infinite is stored as null. Where the low end is, the whole interval is.
    never = np.append(to_numpy(base.measures["never"]), 0)[theirs]
    low[(never > 0) & np.isnan(low) & np.isnan(value)] = np.inf
    high[(never > 0) & np.isnan(high)] = np.inf
    verdicts = judge(low, high, ends[0][places], ends[1][places]).tolist()
    return [
        BandMove(
            **cells[int(row["cell"])],
            metric=row["metric"],
            stat=row["stat"],
            rate=Metric.of_row(row).is_rate,
            band=[row["band_low"], row["band_high"]],
            accepted=row["accepted"],
            base=before,
            head=row["value"],
            base_never=share,
            head_never=row["never"],
            base_verdict=None if place < 0 else VERDICTS[verdict],
            head_verdict=row["verdict"],
            n=row["n"],
            planned_trials=head.manifest.sweep_of(row["cell"]).trials,
        )
        for row, place, before, share, verdict in zip(
            banded, theirs, floats_or_none(value), never.tolist(), verdicts
        )
    ]


def _field_bands(base: Run, head: Run) -> Iterator[BandMove]:
    """Yield a move for each pick that has a band. A matchup without scores gives one undecided move."""
    banded = [matchup for matchup in matchups(head) if matchup["banded"]]
    if not banded:
        return
    key = matching_key(base, head)

    def pick_key(matchup: Matchup, pick: PickRow) -> tuple[object, ...]:
        return key(matchup["sweep"], matchup["labels"]), pick["side"], pick["pick"]

    before = {pick_key(matchup, pick): pick for matchup in matchups(base) for pick in matchup["picks"]}
    for matchup in banded:
        unscored = BandMove(
            sweep=matchup["sweep"],
            labels=matchup["labels"],
            base_cell=None,
            head_cell=None,
            metric="score",
            stat=FIELD,
            rate=True,
            band=[None, None],
            accepted=False,
            base=None,
            head=None,
            base_never=0.0,
            head_never=0.0,
            base_verdict=None,
            head_verdict="undecided",
            n=None,
            planned_trials=None,
        )
        if matchup["problem"]:
            yield unscored
        for pick in matchup["picks"]:
            if band := pick["band"]:
                old = before.get(pick_key(matchup, pick))
                yield {
                    **unscored,
                    "labels": {pick["side"] or matchup["sides"][0]: pick["pick"]} | matchup["labels"],
                    "band": band,
                    "accepted": pick["accepted"],
                    "base": old["score"] if old else None,
                    "head": pick["score"],
                    "base_verdict": verdict_of(old["low"], old["high"], *band) if old else None,
                    "head_verdict": pick["verdict"],
                }
