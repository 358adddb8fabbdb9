"""Checks a sweep's bands, and works out which of them apply to each cell."""

from collections.abc import Mapping, Sequence
from functools import cache

from steelyard.core.errors import InputError, at, suggest
from steelyard.core.members import EVERY, split_name, step_of
from steelyard.core.metrics import FieldKind, MetricKind, Shape, describe_kind
from steelyard.experiments.planning.cells import Cell, SweepCells
from steelyard.experiments.spec import BandSpec
from steelyard.results.format.bands import FIELD, Band


def check_band(band: BandSpec, fields: Mapping[str, FieldKind], sides: Sequence[str] | None = None) -> None:
    """Raise ValueError with the cure if the band is faulty. With no `fields`, any metric is accepted."""
    if band.against:
        _check_field_band(band, sides)
        fields = {"score": MetricKind.BOOL}
    if fields and sides and band.metric == "score" and "score" not in fields:
        raise ValueError('to judge each pick\'s score, add: against = "field"')
    kind = _kind_of_metric(band, fields) if fields else MetricKind.UNKNOWN
    if band.low is None and band.high is None:
        raise ValueError("it has no ends. Give low, high or both")
    if band.low is not None and band.high is not None and band.low > band.high:
        raise ValueError(f"low ({band.low:g}) is above high ({band.high:g}). Swap them")
    if kind.is_rate:
        for end, value in (("low", band.low), ("high", band.high)):
            if value is not None and not 0 <= value <= 1:
                cure = f'Write {end} = "{value:g}%" or {value / 100:g}' if 0 < value <= 100 else "Use 0 to 1"
                raise ValueError(f"{band.metric} is a rate, from 0 to 1, but {end} is {value:g}. {cure}")
        if band.stat != "mean":
            raise ValueError(f"{band.metric} is a rate, so it has no {band.stat}. Remove stat")


def _kind_of_metric(band: BandSpec, fields: Mapping[str, FieldKind]) -> MetricKind:
    """Return the kind of the banded metric. Whether games produce a member is known only after the run."""
    member = None if band.metric in fields else split_name(band.metric)
    if member is None or member.family not in fields:
        member = None
    name = member.family if member else band.metric
    if name not in fields:
        if any(name.startswith(f"{other}.") and not kind for other, kind in fields.items()):
            return MetricKind.UNKNOWN  # It may belong to a nested result that has only been None so far.
        raise ValueError(f'the model has no metric "{name}". {suggest(name, fields)}')
    kind = fields[name]
    if isinstance(kind, MetricKind):
        if member and kind:
            raise ValueError(f'{name} is {describe_kind(kind)}, and has no members. Write metric = "{name}"')
        return kind
    if member is None:
        one = f"{name}[{0 if kind.shape is Shape.SERIES else 'NAME'}]"
        raise ValueError(
            f'{name} is {describe_kind(kind)}. Name a member, as "{one}", or all, as "{name}[*]"'
        )
    if kind.shape is Shape.SERIES and member.key != EVERY and step_of(member.key) is None:
        raise ValueError(f'the steps of {name} are whole numbers from 0. Name one, as "{name}[0]"')
    return kind.kind


def _check_field_band(band: BandSpec, sides: Sequence[str] | None) -> None:
    if not sides:
        raise ValueError('against = "field" needs two sides. Add to the sweep: matchup = ["hero", "enemy"]')
    if band.metric != "score":
        raise ValueError('against = "field" judges a pick\'s score. Write metric = "score"')
    for where in (band.where, *band.accept):
        if all(any(name == side or name.startswith(f"{side}.") for name in where) for side in sides):
            raise ValueError(f"the field is every opponent, so name picks by {sides[0]} alone")


def assign_bands(
    bands: Sequence[BandSpec],
    sweep_cells: SweepCells,
    cells: list[Cell],
    fields: Mapping[str, FieldKind],
    sides: Sequence[str] | None = None,
    *,
    lenient: bool = False,
) -> list[tuple[Band, ...]]:
    """Return the bands of each cell. Bands on one metric and stat must all hold.

    With `lenient`, a band that does not fit is left out: it may come from another commit's spec.
    """
    # Each cell gets the number of every band that applies to it, and whether a miss is accepted.
    held: list[tuple[tuple[int, bool], ...]] = [()] * len(cells)
    for number, band in enumerate(bands):
        try:
            with at(f"band {number + 1}"):
                check_band(band, fields, sides)
                accepted = {
                    i for where in band.accept for i in _select(sweep_cells, where, cells, "accept", lenient)
                }
                as_binding, as_accepted = ((number, False),), ((number, True),)
                for i in _select(sweep_cells, band.where, cells, "where", lenient):
                    held[i] += as_accepted if i in accepted else as_binding
        except InputError:
            if not lenient:
                raise

    @cache
    def merge(applying: tuple[tuple[int, bool], ...]) -> tuple[Band, ...]:
        merged: dict[tuple[str, str], list[tuple[int, bool]]] = {}
        for number, accepted in applying:
            band = bands[number]
            merged.setdefault((band.metric, FIELD if band.against else band.stat), []).append(
                (number, accepted)
            )
        rows = []
        for (metric, stat), group in merged.items():
            low = max((end for n, _ in group if (end := bands[n].low) is not None), default=None)
            high = min((end for n, _ in group if (end := bands[n].high) is not None), default=None)
            if low is not None and high is not None and low > high:
                numbers = " and ".join(str(n + 1) for n, _ in group)
                raise ValueError(
                    f"bands {numbers} on {metric} cannot both hold in one cell. Part them with `where`"
                )
            rows.append(Band(metric, stat, low, high, any(accepted for _, accepted in group)))
        return tuple(rows)

    return [merge(applying) for applying in held]


def _select(
    sweep_cells: SweepCells, where: Mapping[str, object], cells: list[Cell], key: str, lenient: bool
) -> Sequence[int]:
    with at(key):
        if not where:
            return range(len(cells))
        if lenient:
            matches = sweep_cells.matcher(where)
            return [i for i, cell in enumerate(cells) if matches(cell)]
        return sweep_cells.select(where, cells)
