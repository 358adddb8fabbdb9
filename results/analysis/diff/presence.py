"""Reports a change in how often a metric has a value, which a comparison of its values would hide."""

from collections.abc import Mapping

import numpy as np

from steelyard.core.members import Member
from steelyard.core.metrics import Family, Shape
from steelyard.results.analysis.diff.margins import SHARE_MARGIN
from steelyard.results.analysis.diff.pairing import Paired
from steelyard.results.analysis.diff.rows import CellPair, DiffRow, MemberFields
from steelyard.results.analysis.diff.shares_of_games import APPLIES, NEVER
from steelyard.results.stats.differences import CHANGES, judge_change, tango


def find_lopsided(
    paired: Paired, compared: np.ndarray, members: list[Member | None], families: Mapping[str, Family]
) -> np.ndarray:
    """Return where a metric applies on one side only in some games, indexed [pair, metric].

    The members of any family but a series apply together, so only the first of them is marked.
    """
    lopsided = (paired.gained + paired.lost > 0) & compared
    marked: dict[str, np.ndarray] = {}
    for m, (name, member) in enumerate(zip(paired.metrics, members)):
        if name.endswith(NEVER) and name.removesuffix(NEVER) in paired.metrics:
            lopsided[:, m] = False
        elif member and families[member.family].shape.is_named:
            lopsided[:, m] &= ~marked.setdefault(member.family, np.zeros(len(lopsided), bool))
            marked[member.family] |= lopsided[:, m]
    return lopsided


def applies_rows(
    cells: list[CellPair],
    paired: Paired,
    lopsided: np.ndarray,
    named: list[MemberFields],
    margins: np.ndarray,
    alphas: np.ndarray,
) -> list[DiffRow]:
    """Report how often a metric applies, for each [pair, metric] that is `lopsided`.

    Dropping the games that only one side measures must not hide that their number has changed.
    """
    pair, metric = np.nonzero(lopsided)
    gained, lost, games = paired.gained[pair, metric], paired.lost[pair, metric], paired.games[pair]
    # A game that is "never" on either side has a value, although it is not among the `n` that are compared.
    places = {name: m for m, name in enumerate(paired.metrics)}
    kept = paired.n[pair, [places.get(paired.metrics[m] + NEVER, m) for m in metric.tolist()]]
    low, high = np.zeros((2, len(pair)))
    for alpha in np.unique(alphas[metric]).tolist():
        some = alphas[metric] == alpha
        low[some], high[some] = tango(gained[some], lost[some], games[some], alpha)
    names, about = zip(*(_whose_presence(paired.metrics[m], named[m]) for m in metric.tolist()))
    margin = np.where(margins[metric] > 0, SHARE_MARGIN, 0.0)
    verdicts = judge_change(low, high, margin, False)
    return [
        DiffRow(
            **cells[int(pair[i])],
            metric=names[i] + APPLIES,
            base=float((kept[i] + lost[i]) / games[i]),
            head=float((kept[i] + gained[i]) / games[i]),
            delta=float((gained[i] - lost[i]) / games[i]),
            low=float(low[i]),
            high=float(high[i]),
            paired=True,
            verdict=CHANGES[verdicts[i]],
            rate=True,
            margin=float(margin[i]),
            n=int(games[i]),
            flipped=int(gained[i] + lost[i]),
            dropped=0,
            planned_trials=int(games[i]),
            warning=None,
            family=about[i]["family"],
            key=about[i]["key"],
            shape=about[i]["shape"],
        )
        for i in range(len(pair))
    ]


def _whose_presence(metric: str, fields: MemberFields) -> tuple[str, MemberFields]:
    """Return what applies or not: a plain metric, a step of a series, or the whole of any other family."""
    if fields["family"] is None or fields["shape"] == Shape.SERIES:
        return metric, fields
    return fields["family"], {**fields, "key": None}
