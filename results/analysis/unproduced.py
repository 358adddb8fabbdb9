"""Describes the bands on members that no game produced. Such a name may be misspelt."""

from typing import NamedTuple

from steelyard.core.errors import suggest
from steelyard.core.members import EVERY, member_of
from steelyard.core.metrics import Shape
from steelyard.results.format.manifest import Manifest, SweepRecord


class UnproducedBand(NamedTuple):
    sentence: str
    is_zero: bool  # The member counts as 0, and is judged so. Otherwise the band has no figure to judge.


def unproduced_bands(manifest: Manifest) -> list[UnproducedBand]:
    """Describe each such band of a complete run. Until it is complete, a game may still bring the member."""
    sweeps = manifest.sweeps if manifest.status == "complete" else []
    return [_describe(sweep, name) for sweep in sweeps for name in sweep.unproduced]


def unproduced_warnings(manifest: Manifest) -> list[str]:
    return [f"Warning: {band.sentence}" for band in unproduced_bands(manifest)]


def _describe(sweep: SweepRecord, name: str) -> UnproducedBand:
    problem = f'sweep "{sweep.name}" has a band on {name}, which no game produced'
    produced = [each for each in sweep.metrics if each not in sweep.unproduced]
    member = member_of(name, sweep.fields)
    if member is None:
        return UnproducedBand(f"{problem}. {suggest(name, produced)}", False)
    shape = sweep.families[member.family].shape
    others = [each for each in sweep.members(member.family) if each.name not in sweep.unproduced]
    applies = bool(others) or shape is not Shape.CATEGORY  # A category without members was always None.
    is_zero = shape.is_named and applies and member.key != EVERY
    if not others:
        cure = f"No game gave {member.family} any member."
    elif shape is Shape.SERIES:
        cure = f'Did you mean "{others[-1].name}", the last step? Steps count from 0.'
    else:
        cure = suggest(name, [each.name for each in others])
    return UnproducedBand(f"{problem}{', so it counts as 0' * is_zero}. {cure}", is_zero)
