"""Makes 31-bit seeds for generators other than `Rng`, such as outside engines and `numpy.random`."""

import numpy as np

from steelyard.sims.rng import trial_key

SEED_COUNT = 2**31 - 2


def engine_seeds(seed: int, start: int, count: int) -> list[int]:
    """Return the seeds of trials `start` onwards. They lie in 1..2^31-2, and that many trials share none.

    A keyed Feistel network permutes 32-bit numbers; values out of range go through it again.
    """
    keys = [np.uint64(trial_key(seed, -2 - step)) for step in range(4)]
    values = _permute(np.arange(start, start + count, dtype=np.uint64) % np.uint64(SEED_COUNT), keys)
    while len(outside := np.flatnonzero(values >= SEED_COUNT)):
        values[outside] = _permute(values[outside], keys)
    seeds: list[int] = (values + 1).tolist()
    return seeds


def _permute(values: np.ndarray, keys: list[np.uint64]) -> np.ndarray:
    left, right = values >> 16, values & 0xFFFF
    for key in keys:
        z = (right + key) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ z >> 27) * np.uint64(0x94D049BB133111EB)
        left, right = right, left ^ z >> 48
    return left << 16 | right
