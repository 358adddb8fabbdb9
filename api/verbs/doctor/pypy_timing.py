"""Times an interpreted game in PyPy, which plays most ordinary Python several times faster."""

import shutil
from dataclasses import replace

from steelyard.core.columns import first_unlike, row_at
from steelyard.core.errors import InputError
from steelyard.experiments.sources.dependencies import Dependencies
from steelyard.experiments.sources.snapshot import Snapshot
from steelyard.results.format.manifest import SweepRecord
from steelyard.workers.engines.local import LocalEngine
from steelyard.workers.jobs.sample import PlaySample, Sample

PROGRAMS = ("pypy3", "pypy")
_BLOCK_SECONDS = 0.5  # One block takes about this long where the game plays now.
_MOST_IN_A_BLOCK = 2000
_WARMING_SECONDS, _WARMING_GAMES = 5.0, 12_000  # PyPy's compiler has done most of its work after either.
_WORTH_IT = 1.3


class _CannotPlay(Exception):
    """The game failed. The message says how."""


def pypy_advice(
    engine: LocalEngine, snapshot: Snapshot, sweep: SweepRecord, seed: int, params: str, cost: float
) -> str:
    """Say how fast PyPy plays a cell whose games now take about `cost` seconds, or nothing if it is absent.

    A model with `requirements` is left alone, since they would first have to be installed for PyPy.
    """
    program = next(filter(shutil.which, PROGRAMS), None)
    if (
        not program
        or sweep.model.requirements
        or Dependencies.recorded(sweep.model).python.startswith("PyPy")
    ):
        return ""
    in_pypy = replace(sweep, model=replace(sweep.model, python=program))
    count = max(1, min(_MOST_IN_A_BLOCK, int(_BLOCK_SECONDS / max(cost, 1e-9))))

    def play(where: SweepRecord, start: int, count: int) -> Sample:
        reply = engine.perform(PlaySample(where, seed, params, start, count), snapshot)
        if reply.error and not isinstance(reply.error, InputError):
            raise reply.error
        if fault := reply.crash or (reply.value and reply.value.failure):
            raise _CannotPlay(fault.message)
        if reply.value is None:
            raise _CannotPlay(str(reply.error).partition(" Install it")[0])
        return reply.value

    try:
        play(sweep, 0, 1)
        usual = play(sweep, 0, count)
    except _CannotPlay:
        return ""
    try:
        blocks = [play(in_pypy, 0, count)]
        while (
            sum(block.seconds for block in blocks) < _WARMING_SECONDS and len(blocks) * count < _WARMING_GAMES
        ):
            blocks.append(play(in_pypy, len(blocks) * count, count))
    except _CannotPlay as error:
        return f"PyPy cannot play {sweep.model.name}: {str(error).rstrip('.')}."
    return _verdict(sweep.model.name, program, count, usual, blocks)


def _verdict(name: str, program: str, count: int, usual: Sample, blocks: list[Sample]) -> str:
    last = blocks[-max(1, len(blocks) // 4) :]
    speed, usual_speed = len(last) * count / sum(block.seconds for block in last), count / usual.seconds
    text = (
        f"PyPy plays {name} {speed / usual_speed:.1f} times as fast once it has warmed up: "
        f"about {_two_digits(speed)} games a second on one core, against {_two_digits(usual_speed)}."
    )
    if unlike := first_unlike(usual.columns, blocks[0].columns):
        trial, metric = unlike
        here, there = (row_at(each.columns, trial).get(metric) for each in (usual, blocks[0]))
        text += (
            f" Its games are other ones, though: in trial {trial}, {metric} is {there!r:.60} and not "
            f"{here!r:.60}. The order of a set is the usual cause."
        )
    else:
        text += f" The {count:,} games that both played are the same."
    if speed < _WORTH_IT * usual_speed:
        return f"{text} That is not worth a switch."
    return f'{text} For long runs, add --python {program}, or give the model `python = "{program}"`.'


def _two_digits(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.10g}"
