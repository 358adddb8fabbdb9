"""Seeds the generators that a game may use in place of `Rng`: those of `random` and of NumPy."""

from __future__ import annotations

import pickle
import random
import sys
from collections.abc import Callable
from typing import Any

_last_seed = 0
# These came with a function from a Python session. Each has an offset that keeps its stream apart.
_adopted: list[tuple[Any, int]] = []


def seed_globals(seed: int) -> None:
    """Seed `random` and `numpy.random`. Each uses the seed in its own way, so their streams differ."""
    global _last_seed
    _last_seed = seed
    random.seed(seed)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(seed)
    for generator, offset in _adopted:
        _reseed(generator, seed + offset)


def adopt(generator: Any, number: int) -> Any:
    """Have `seed_globals` also seed this generator, and return it. A game numbers its own from 1."""
    offset = number << 64
    _adopted.append((generator, offset))
    _reseed(generator, _last_seed + offset)
    return generator


def _reseed(generator: Any, seed: int) -> None:
    if isinstance(generator, random.Random):
        generator.seed(seed)
    elif hasattr(generator, "bit_generator"):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    else:  # It is a RandomState, whose seeds are words of 32 bits.
        generator.seed([seed % 2**32, 0, seed >> 64])


def seed_late(numpy_random: Any) -> None:
    """Seed a `numpy.random` that was imported only after `seed_globals`, as if it had been there."""
    numpy_random.seed(_last_seed)


def global_states() -> object:
    """Return a value that changes whenever anything draws from a global generator."""
    numpy_random = sys.modules.get("numpy.random")
    _, words, *rest = numpy_random.get_state() if numpy_random else (None, b"")
    return random.getstate(), bytes(words), rest, [pickle.dumps(generator) for generator, _ in _adopted]


def generator_maker(cls: object) -> Callable[[int], Any] | None:
    """Return what makes a generator of this class from a trial's 31-bit seed, if it is a usual one."""
    if cls is random.Random:
        return lambda seed: random.Random(seed + 2**32)  # The offset keeps it off the global stream.
    numpy_random = sys.modules.get("numpy.random")
    return numpy_random.default_rng if numpy_random and cls is numpy_random.Generator else None
