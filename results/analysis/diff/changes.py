"""Measures and judges how pairs of cells differ, whether they are of two runs or of one."""

from collections.abc import Mapping
from typing import NamedTuple, cast

import numpy as np

from steelyard.core.members import Member
from steelyard.core.metrics import Family
from steelyard.results.analysis.diff.families import families_of, members_among, share_error
from steelyard.results.analysis.diff.margins import choose_margins
from steelyard.results.analysis.diff.moments import leans, moments
from steelyard.results.analysis.diff.pairing import Paired, differences, pair_cells_cached
from steelyard.results.analysis.diff.presence import applies_rows, find_lopsided
from steelyard.results.analysis.diff.rows import CellPair, DiffRow, MemberFields
from steelyard.results.analysis.diff.shares_of_games import NEVER
from steelyard.results.format.looks import planned_trials
from steelyard.results.format.rows import FEW_GAMES
from steelyard.results.runs.run import Run
from steelyard.results.stats.differences import (
    ADDED,
    CHANGES,
    REMOVED,
    judge_change,
    newcombe,
    welch,
)

_NUMBERS = ("base", "head", "delta", "low", "high")
_COUNTS = ("n", "flipped", "dropped")


class Changes(NamedTuple):
    """The rows of some pairs of cells. There are none if no pair has a metric on both sides."""

    rows: list[DiffRow]
    alpha: float  # the chance that a plain metric's interval misses the truth, or any of a family's
    unexplained: list[int]  # These head cells have their base's key, and yet other games.


def judge_pairs(
    base: Run,
    head: Run,
    cells: list[CellPair],
    metrics: list[str],
    margin: Mapping[str, float],
    looks: int,
    *,
    pair: bool = True,
) -> Changes:
    """Return a row for each metric of each pair. The error is shared among them, and among `looks`."""
    families = families_of(head.manifest.sweeps + base.manifest.sweeps)
    members = members_among(metrics, families)
    base_cells = np.array([-1 if each["base_cell"] is None else each["base_cell"] for each in cells])
    head_cells = np.array([-1 if each["head_cell"] is None else each["head_cell"] for each in cells])
    one, other = moments(base, base_cells, metrics), moments(head, head_cells, metrics)
    # A member that neither side has met in a cell's own sweep comes from another sweep, and gets no row.
    met = _is_met(base, base_cells, metrics) | _is_met(head, head_cells, metrics)
    one, other = (side._replace(known=side.known & met) for side in (one, other))
    compared = one.known & other.known
    if not compared.any():
        return Changes([], 0.0, [])
    rates = np.asarray(other.rate.any(axis=0) & (other.rate == other.known).all(axis=0))
    margins = choose_margins(dict(zip(metrics, rates.tolist())), head.manifest.margin, margin, families)

    pairs = np.stack([base_cells, head_cells], axis=1)
    in_both = (pairs >= 0).all(axis=1)
    pairable = in_both & _repeats(base)[base_cells] & _repeats(head)[head_cells]
    pairable &= pair and base.manifest.seed == head.manifest.seed
    both, apart = np.flatnonzero(pairable), np.flatnonzero(in_both & ~pairable)
    paired = pair_cells_cached(base, head, pairs[both], metrics) if len(both) else None
    lopsided = np.zeros(compared.shape, bool)
    if paired:
        lopsided[both] = find_lopsided(paired, compared[both], members, families)
    alpha, alphas = share_error(
        head.manifest.confidence, compared.astype(np.int64) + lopsided, members, looks
    )

    figures = {name: np.full(compared.shape, np.nan) for name in _NUMBERS + _COUNTS}
    figures |= {"base": one.mean.copy(), "head": other.mean.copy()}
    measured = [(both, _paired(paired, alphas))] if paired else []
    measured += [(apart, _unpaired(base, head, pairs[apart], metrics, alphas))] if len(apart) else []
    for places, found in measured:
        for name, values in found.items():
            figures[name][places] = np.where(compared[places], values, figures[name][places])
    no_numbers = ((one.n == 0) & (other.n == 0)) | (one.always_never & other.always_never)
    alike = no_numbers | ((figures["flipped"] == 0) & (figures["n"] > 0))
    verdict = judge_change(figures["low"], figures["high"], margins, alike)
    verdict = np.select([compared, other.known], [verdict, ADDED], REMOVED)

    rate = np.where(other.n > 0, other.rate & (one.rate | (one.n == 0)), one.rate | other.rate)
    place, metric = np.nonzero(one.known | other.known)
    trials = np.where(
        head_cells < 0, planned_trials(base.manifest)[base_cells], planned_trials(head.manifest)[head_cells]
    )
    carried = (one.carried_by_few | other.carried_by_few) & ~rate
    columns = {
        "metric": [metrics[m] for m in metric.tolist()],
        **{name: floats_or_none(figures[name][place, metric]) for name in _NUMBERS},
        "paired": (compared[place, metric] & pairable[place]).tolist(),
        "verdict": [CHANGES[code] for code in verdict[place, metric].tolist()],
        "rate": rate[place, metric].tolist(),
        "margin": margins[metric].tolist(),
        **{name: _ints_or_none(figures[name][place, metric]) for name in _COUNTS},
        "planned_trials": trials[place].tolist(),
        "warning": [FEW_GAMES if each else None for each in carried[place, metric].tolist()],
    }
    named = [_member_fields(member, families) for member in members]
    rows = [
        cast(DiffRow, {**cells[i], **dict(zip(columns, values)), **named[m]})
        for i, m, *values in zip(place.tolist(), metric.tolist(), *columns.values())
    ]
    if paired and lopsided.any():
        rows += applies_rows([cells[i] for i in both], paired, lopsided[both], named, margins, alphas)
        rows.sort(key=lambda row: head.manifest.size if row["head_cell"] is None else row["head_cell"])
    return Changes(rows, alpha, head_cells[both[paired.unexplained]].tolist() if paired else [])


def _is_met(run: Run, cells: np.ndarray, metrics: list[str]) -> np.ndarray:
    """Return whether the sweep of each cell has each metric, indexed [cell, metric]."""
    sweeps = run.manifest.sweeps
    has = [[name in s.metrics or name.removesuffix(NEVER) in s.metrics for name in metrics] for s in sweeps]
    sweep_of = np.append(np.repeat(np.arange(len(sweeps)), [sweep.size for sweep in sweeps]), -1)
    return np.array([*has, [False] * len(metrics)], bool)[sweep_of[cells]]


def _member_fields(member: Member | None, families: Mapping[str, Family]) -> MemberFields:
    if member is None:
        return MemberFields(family=None, key=None, shape=None)
    return MemberFields(family=member.family, key=member.key, shape=families[member.family].shape.value)


def _repeats(run: Run) -> np.ndarray:
    """Return for each cell whether its games repeat, as far as the run could see."""
    sweeps = run.manifest.sweeps
    return np.repeat([not sweep.unrepeatable for sweep in sweeps], [sweep.size for sweep in sweeps])


def _paired(paired: Paired, alphas: np.ndarray) -> dict[str, np.ndarray]:
    kept = {"base": paired.base, "head": paired.head, "n": paired.n, "dropped": paired.gained + paired.lost}
    return kept | differences(paired, alphas)._asdict()


def _unpaired(
    base: Run, head: Run, pairs: np.ndarray, metrics: list[str], alphas: np.ndarray
) -> dict[str, np.ndarray]:
    one, other = moments(base, pairs[:, 0], metrics), moments(head, pairs[:, 1], metrics)
    both_leans = leans(base, pairs[:, 0], metrics), leans(head, pairs[:, 1], metrics)
    delta = other.mean - one.mean
    ends = np.full((2, *delta.shape), np.nan)
    for alpha in np.unique(alphas).tolist():
        of_rates = newcombe(one.mean, one.n, other.mean, other.n, alpha)
        of_means = welch(delta, one.sd, one.n, other.sd, other.n, alpha, both_leans)
        ends = np.where(alphas == alpha, np.where(one.rate & other.rate, of_rates, of_means), ends)
    low, high = ends
    return {"delta": delta, "low": low, "high": high, "n": np.minimum(one.n, other.n)}


def _ints_or_none(values: np.ndarray) -> list[int | None]:
    return np.where(
        np.isnan(values), np.array(None), np.nan_to_num(values).astype(np.int64).astype(object)
    ).tolist()


def floats_or_none(values: np.ndarray) -> list[float | None]:
    return np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist()
