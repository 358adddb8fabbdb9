"""Works out which picks people will make, from a table of scores indexed [pick, opponent]."""

from collections import deque

import numpy as np

from steelyard.results.stats.intervals import normal_cutoff

RESAMPLES = 200
NEGLIGIBLE = 0.01  # a score this much lower still counts as no worse
_SCORES_A_SOLVE = 3000
_LEAST_NUDGE = 1e-5  # well above the solver's tolerance


def equilibrium(scores: np.ndarray) -> np.ndarray:
    """Return the pick rates that do best against an opponent who knows them. Equal picks share evenly."""
    distinct, place, copies = np.unique(scores, axis=0, return_inverse=True, return_counts=True)
    return (_solve(distinct[None])[0] / copies)[place.ravel()]


def _solve(tables: np.ndarray) -> np.ndarray:
    """Return each table's equilibrium, indexed [table, pick].

    The tables are solved as one linear programme, since solving a small one is mostly overhead.
    """
    from scipy.optimize import linprog
    from scipy.sparse import block_diag

    count, picks, opponents = tables.shape
    # The unknowns of each are the rates and the score that they guarantee, which is maximised.
    solved = linprog(
        np.tile(np.append(np.zeros(picks), -1), count),
        A_ub=block_diag([np.column_stack([-table.T, np.ones(opponents)]) for table in tables]),
        b_ub=np.zeros(count * opponents),
        A_eq=block_diag([np.append(np.ones(picks), 0)[None]] * count),
        b_eq=np.ones(count),
        bounds=([(0, None)] * picks + [(None, None)]) * count,
    )
    return np.clip(solved.x.reshape(count, -1)[:, :-1], 0, 1) + 0.0


def resampled_equilibria(scores: np.ndarray, errors: np.ndarray, games: int, shared: bool) -> np.ndarray:
    """Return the equilibria of tables that the same experiment might have given, indexed [resample, pick].

    This is a multiplier bootstrap over the batches of `errors`. Each score is also nudged by about one game,
    so that where several equilibria are equally good the resamples spread over them.
    """
    rng = np.random.default_rng(0)
    found = []
    for weights in rng.standard_normal((RESAMPLES, errors.shape[-1])):
        nudge = rng.standard_normal(scores.shape) * max(1 / games, _LEAST_NUDGE)
        noise = np.einsum("ijb,b->ij", errors, weights)
        found.append(scores + noise + (nudge - nudge.T if shared else nudge))
    together = max(1, _SCORES_A_SOLVE // scores.size)
    return np.vstack([_solve(np.array(found[i : i + together])) for i in range(0, RESAMPLES, together)])


def dominators(scores: np.ndarray, errors: np.ndarray, games: int, alpha: float) -> list[list[int]]:
    """For each pick, list those that are surely better against some opponent and no worse against any."""
    picks, opponents = scores.shape
    found: list[list[int]] = [[] for _ in range(picks)]
    # A claim about every opponent needs each test to pass, so only a claim about some one shares the error.
    pairs = max(picks * (picks - 1), 1)
    every, some = normal_cutoff(alpha / pairs), normal_cutoff(alpha / pairs / opponents)
    for worse in range(picks):
        for better in np.flatnonzero((scores - scores[worse] >= -NEGLIGIBLE).all(axis=1)).tolist():
            gap = scores[better] - scores[worse]
            spread = np.sqrt(((errors[better] - errors[worse]) ** 2).sum(axis=-1))
            alike = (np.abs(gap) < 1e-12) & (spread < 1e-12)
            error = np.hypot(spread, 1 / games)
            no_worse = alike | ((gap - every * error >= -NEGLIGIBLE) & (gap + every * error >= 0))
            if no_worse.all() and (gap > some * error).any():
                found[worse].append(better)
    return found


def cycles(beats: np.ndarray) -> list[tuple[int, ...]]:
    """Find every ring of three in which each beats the next, and the shortest ring through each other win."""
    edges = [(a, b) for a, b in np.argwhere(beats).tolist()]
    found: set[tuple[int, ...]] = set()
    for a, b in edges:
        rings = [[a, b, c] for c in np.flatnonzero(beats[b] & beats[:, a]).tolist()]
        for ring in rings or filter(None, [_way_back(beats, a, b)]):
            least = ring.index(min(ring))
            found.add(tuple(ring[least:] + ring[:least]))
    return sorted(found)


def _way_back(beats: np.ndarray, a: int, b: int) -> list[int]:
    """Find the shortest ring that starts with `a` beating `b`. It is empty if there is none."""
    paths, seen = deque([[a, b]]), np.arange(len(beats)) == b
    while paths:
        path = paths.popleft()
        if beats[path[-1], a]:
            return path
        paths.extend([*path, c] for c in np.flatnonzero(beats[path[-1]] & ~seen).tolist())
        seen |= beats[path[-1]]
    return []
