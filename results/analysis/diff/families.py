"""Treats the members of a family as one thing in a diff: for its error, its margin and its summary."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from steelyard.core.columns import Columns, FamilyColumn, as_family
from steelyard.core.members import Member, member_of
from steelyard.core.metrics import Family, FieldKind, Shape, common_kind
from steelyard.results.analysis.diff.rows import DiffRow
from steelyard.results.analysis.diff.shares_of_games import APPLIES, NEVER, measured_by
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.stats.differences import bonferroni


def families_of(sweeps: Iterable[SweepRecord]) -> dict[str, Family]:
    """Return the families of these sweeps by name. Where two differ in shape, the first one's stands."""
    found: dict[str, Family] = {}
    for sweep in sweeps:
        for name, family in sweep.families.items():
            common = common_kind(found.setdefault(name, family), family)
            if isinstance(common, Family):
                found[name] = common
    return found


def members_among(metrics: Sequence[str], families: Mapping[str, FieldKind]) -> list[Member | None]:
    """Return the member that each of a diff's metrics is about, or None for a plain one."""
    return [member_of(name.removesuffix(NEVER), families) for name in metrics]


def in_one_shape(one: Columns, other: Columns) -> tuple[Columns, Columns]:
    """Give a family that has only empty lists on one side the shape that it has on the other."""
    one, other = dict(one), dict(other)
    for name in one.keys() & other.keys():
        if isinstance(one[name], FamilyColumn) and isinstance(other[name], FamilyColumn):
            if isinstance(family := common_kind(one[name].family, other[name].family), Family):
                one[name], other[name] = as_family(one[name], family), as_family(other[name], family)
    return one, other


def share_error(
    confidence: float, tests: np.ndarray, members: Sequence[Member | None], looks: int
) -> tuple[float, np.ndarray]:
    """Return the `alpha` of a plain metric, and that of each metric. `tests` counts them by [cell, metric].

    In each cell a whole family gets as much of the error as one plain metric, and its members share that.
    """
    columns = defaultdict(list)
    for column, member in enumerate(members):
        columns[member and member.family].append(column)
    plain = int(tests[:, columns.pop(None, [])].sum())
    sizes = {family: tests[:, own].sum(axis=1) for family, own in columns.items()}
    alpha = bonferroni(confidence, (plain + sum(map(np.count_nonzero, sizes.values()))) * looks)
    alphas = np.full(len(members), alpha)
    for family, own in columns.items():
        alphas[own] /= max(1, sizes[family].max())
    return alpha, alphas


class FamilyChange(NamedTuple):
    """The rows of one family in one cell that share a verdict."""

    family: str
    shape: Shape
    rows: list[DiffRow]  # in the order of the members

    @property
    def of_values(self) -> list[DiffRow]:
        """The rows on the members themselves, and not on how often they apply or are never."""
        return [row for row in self.rows if row["metric"] == measured_by(row["metric"])]

    @property
    def of_presence(self) -> list[DiffRow]:
        return [row for row in self.rows if row["metric"].endswith(APPLIES)]

    @property
    def of_never(self) -> list[DiffRow]:
        return [row for row in self.rows if row["metric"].endswith(NEVER)]

    @property
    def largest(self) -> DiffRow:
        """The row that stands for the family. Members share a unit, so the plain size of a change decides."""
        return largest_of(self.of_values or self.rows)


def largest_of(rows: Iterable[DiffRow]) -> DiffRow:
    return max(rows, key=lambda row: abs(row["delta"] or 0))


def family_changes(rows: Iterable[DiffRow], verdict: str) -> list[FamilyChange]:
    """Group the members that have this verdict by their cell and family."""
    groups: dict[tuple[object, ...], FamilyChange] = {}
    for row in rows:
        if row["verdict"] == verdict and row["family"] and row["shape"]:
            where = row["base_cell"], row["head_cell"], row["family"]
            groups.setdefault(where, FamilyChange(row["family"], Shape(row["shape"]), [])).rows.append(row)
    return list(groups.values())
