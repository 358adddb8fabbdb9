"""Checks a sweep's bands, and works out which of them apply to each cell."""

from collections.abc import Mapping, Sequence
from functools import cache

from steelyard.core.errors import InputError, at, key_text, suggest
from steelyard.core.members import EVERY, Member, split_name, step_of
from steelyard.core.metrics import SHARE, Family, FieldKind, MetricKind, Shape, describe_kind
from steelyard.experiments.planning.cells import Cell, SweepCells
from steelyard.experiments.spec import BandSpec
from steelyard.results.format.bands import BASELINE, FIELD, Band, intersection
from steelyard.results.format.baselines import base_places


def check_band(band: BandSpec, fields: Mapping[str, FieldKind], sides: Sequence[str] | None = None) -> None:
    """Raise ValueError with the cure if the band is faulty. With no `fields`, any metric is accepted."""
    if band.against == BASELINE and band.stat != "mean":
        raise ValueError('against = "baseline" judges the change in a rate or a mean. Remove stat')
    if band.against == FIELD:
        _check_field_band(band, sides)
        fields = {"score": MetricKind.BOOL}
    if fields and sides and band.metric == "score" and "score" not in fields:
        raise ValueError('to judge each pick\'s score, add: against = "field"')
    kind = _kind_of_metric(band, fields) if fields else MetricKind.UNKNOWN
    if band.low is None and band.high is None:
        raise ValueError("it has no ends. Give low, high or both")
    if band.low is not None and band.high is not None and band.low > band.high:
        raise ValueError(f"low ({band.low:g}) is above high ({band.high:g}). Swap them")
    if kind.is_rate and band.stat not in ("mean", SHARE):
        raise ValueError(f"{band.metric} is a rate, so it has no {band.stat}. Remove stat")
    if kind.is_rate or band.stat == SHARE:
        what = f"the share of {band.metric} is" if band.stat == SHARE else f"{band.metric} is a rate,"
        least = 0
        if band.against == BASELINE:
            what, least = f"a change in {band.metric} is", -1
        for end, value in (("low", band.low), ("high", band.high)):
            if value is not None and not least <= value <= 1:
                in_percent = f'Write {end} = "{value:g}%" or {value / 100:g}'
                cure = in_percent if least <= value / 100 <= 1 else f"Use {least} to 1"
                raise ValueError(f"{what} from {least} to 1, but {end} is {value:g}. {cure}")


def _kind_of_metric(band: BandSpec, fields: Mapping[str, FieldKind]) -> MetricKind:
    """Return the kind of the banded metric. Whether games produce a member is known only after the run."""
    member = None if band.metric in fields else split_name(band.metric)
    name = member.family if member else band.metric
    if name not in fields:
        if any(name.startswith(f"{other}.") and not kind for other, kind in fields.items()):
            return MetricKind.UNKNOWN  # It may belong to a nested result that has only been None so far.
        key = member.key if member else EVERY
        known = [
            Member(each, key).name if isinstance(kind, Family) else each for each, kind in fields.items()
        ]
        raise ValueError(f'the model has no metric "{band.metric}". {suggest(band.metric, known)}')
    kind = fields[name]
    if band.stat == SHARE and kind and not (isinstance(kind, Family) and kind.shape is Shape.BREAKDOWN):
        raise ValueError(
            f'stat = "share" is for a dict of numbers, but {name} is {describe_kind(kind)}. Remove stat'
        )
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
                chosen = _select(sweep_cells, band.where, cells, "where", lenient)
                for i in _compared(sweep_cells, cells, chosen) if band.against == BASELINE else chosen:
                    held[i] += as_accepted if i in accepted else as_binding
        except InputError:
            if not lenient:
                raise

    @cache
    def merge(applying: tuple[tuple[int, bool], ...]) -> tuple[Band, ...]:
        groups: dict[tuple[str, str], dict[int, Band]] = {}
        for number, accepted in applying:
            spec = bands[number]
            band = Band(spec.metric, spec.against or spec.stat, spec.low, spec.high, accepted)
            groups.setdefault((band.metric, band.stat), {})[number] = band
        for (metric, stat), group in groups.items():
            member = None if metric in fields else split_name(metric)
            on_every = groups.get((Member(member.family, EVERY).name, stat), {}) if member else {}
            _check_overlap(metric, group | on_every)
        return tuple(intersection(list(group.values())) for group in groups.values())

    return [merge(applying) for applying in held]


def _compared(sweep_cells: SweepCells, cells: list[Cell], chosen: Sequence[int]) -> list[int]:
    """Return those of the chosen cells that have a baseline."""
    if not sweep_cells.baseline:
        example = f"{key_text(sweep_cells.labels[0])} = ..." if sweep_cells.labels else 'hero = "Knight"'
        raise ValueError(f'against = "baseline" needs one. Add to the sweep: baseline = {{ {example} }}')
    bases = base_places(sweep_cells.baseline, [cell.labels for cell in cells])
    compared = [i for i in chosen if i in bases]
    if not compared and sweep_cells.baseline.keys().isdisjoint(sweep_cells.overridden):
        raise ValueError("none of its cells is compared with a baseline. Name other cells with `where`")
    return compared


def _check_overlap(metric: str, by_number: Mapping[int, Band]) -> None:
    band = intersection(list(by_number.values()))
    if band.low is not None and band.high is not None and band.low > band.high:
        numbers = " and ".join(str(number + 1) for number in sorted(by_number))
        raise ValueError(f"bands {numbers} on {metric} cannot both hold in one cell. Part them with `where`")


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
