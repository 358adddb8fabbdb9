"""Reads a run's summary into arrays indexed [cell, metric]."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from steelyard.core.members import Member, in_order, member_of, step_of
from steelyard.core.metrics import MetricKind, Shape
from steelyard.results.analysis.diff.shares_of_games import NEVER
from steelyard.results.format.arrow import text_codes, to_numpy
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.format.tallies import whole_family
from steelyard.results.runs.run import Run
from steelyard.results.stats.means import Lean, few_games_carry, lean_of_histograms


class Moments(NamedTuple):
    """The summary's figures, each as an array indexed [cell, metric]."""

    known: np.ndarray  # the cell's model has this metric
    rate: np.ndarray
    n: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    largest: np.ndarray  # the greatest absolute value
    carried_by_few: np.ndarray
    always_never: np.ndarray


def metrics_of(*runs: Run) -> list[str]:
    """List the runs' metrics. A family's members stay together and in order, whichever run has them."""
    sweeps = [sweep for run in runs for sweep in run.manifest.sweeps]
    names: dict[str, None] = {}
    for name in dict.fromkeys(name for sweep in sweeps for name in sweep.fields):
        if any(name in sweep.metrics for sweep in sweeps):
            names[name] = None
        keys = {member.key for sweep in sweeps if name in sweep.families for member in sweep.members(name)}
        names |= dict.fromkeys(Member(name, key).name for key in in_order(keys))
    return list(names)


def with_shares_of_never(metrics: Sequence[str], *runs: Run) -> list[str]:
    """Follow each metric that is "never" in some game with the name of the share of such games."""
    infinite = set()
    for run in runs:
        names, codes = text_codes(run.measures["metric"])
        infinite |= {names[code] for code in set(codes[to_numpy(run.measures["never"]) > 0].tolist())}
    return [each for name in metrics for each in ([name, name + NEVER] if name in infinite else [name])]


def moments(run: Run, cells: np.ndarray, metrics: Sequence[str]) -> Moments:
    """Return the moments with a row for each of `cells`. The cell -1 gives an empty row.

    A member that the run never met is 0 in each game that has its family, or for a series has no games.
    """
    table = run.measures
    names, codes = text_codes(table["metric"])
    # The last row and column stay empty, for the cell -1 and for a metric that the run lacks.
    places = np.full((run.manifest.size + 1, len(names) + 1), -1)
    places[to_numpy(table["cell"]), codes] = np.arange(len(table))
    code_of = {name: code for code, name in enumerate(names)}
    is_share = np.array([name not in code_of and name.endswith(NEVER) for name in metrics], bool)
    sources = [name.removesuffix(NEVER) if share else name for name, share in zip(metrics, is_share)]
    places = places[cells[:, None], [code_of.get(name, -1) for name in sources]]

    def pick(values: np.ndarray, absent: float = np.nan) -> np.ndarray:
        return np.append(values, absent)[places]

    kinds, kind = text_codes(table["kind"])
    n, never = pick(to_numpy(table["n"]), 0), pick(to_numpy(table["never"]))
    mean, sd, least, most = (to_numpy(table[name]) for name in ("mean", "sd", "min", "max"))
    found = Moments(
        known=places >= 0,
        rate=pick(np.array([MetricKind(each).is_rate for each in kinds])[kind], False) | is_share,
        n=n,
        mean=np.where(is_share & (n > 0), never, pick(mean)),
        sd=pick(sd),
        largest=np.where(is_share, 1, pick(np.maximum(np.abs(least), np.abs(most)))),
        carried_by_few=pick(few_games_carry(to_numpy(table["n"]), mean, sd, least, most), False),
        always_never=(never == 1) & ~is_share,
    )
    for sweep in run.manifest.sweeps:
        if sweep.families:
            _add_unmet_members(found, run, sweep, cells, sources)
    return found


def _add_unmet_members(
    found: Moments, run: Run, sweep: SweepRecord, cells: np.ndarray, metrics: Sequence[str]
) -> None:
    rows = np.flatnonzero((cells >= sweep.first) & (cells < sweep.cells.stop))
    unmet = defaultdict(list)
    for column, name in enumerate(metrics):
        if name not in sweep.metrics and (member := member_of(name, sweep.fields)):
            shape = sweep.families[member.family].shape
            is_zero = shape.is_named or (shape is Shape.LIST and step_of(member.key) is None)
            unmet[member.family, is_zero].append(column)
    for (family, is_zero), columns in unmet.items():
        at, kind = np.ix_(rows, np.array(columns)), sweep.families[family]
        found.known[at] = True
        found.rate[at] |= kind.kind.is_rate or (is_zero and kind.shape is Shape.LIST)
        if is_zero:
            tallies, games = run.histograms, np.zeros(run.manifest.size, np.int64)
            whole = tallies.rows_of(whole_family(family))
            games[tallies.cell[whole]] = tallies.n[whole]
            found.n[at] = games[cells[rows], None]
            found.mean[at] = found.sd[at] = found.largest[at] = np.where(found.n[at] > 0, 0.0, np.nan)


def leans(run: Run, cells: np.ndarray, metrics: Sequence[str]) -> Lean:
    """Return how rare values pull on the means of `cells`, indexed [cell, metric]."""
    tallies = run.histograms
    columns = {name: column for column, name in enumerate(metrics)}
    column = np.array([columns.get(name, -1) for name in tallies.metrics], np.int64)
    found = np.zeros((2, run.manifest.size, len(metrics) + 1))  # The last column takes what is not asked for.
    found[:, tallies.cell, column[tallies.metric]] = lean_of_histograms(
        tallies.values, tallies.counts, tallies.bins
    )
    return Lean(*found[:, cells, :-1])
