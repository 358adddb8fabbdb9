import math
import statistics
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steelyard.results.format.tallies import BINS, Tallies, bin_ends, join, merge, tally


def merged(values, cuts):
    pieces = [piece for piece in np.split(values, sorted(cuts)) if len(piece)]
    return merge(join([tally([0], {"x": piece}) for piece in pieces]))


def samples(seed, n):
    rng = np.random.default_rng(seed)
    normal = rng.normal(size=n)
    return {
        "bools": (normal > 0).astype(np.int8),
        "small ints": rng.integers(-20, 20, n),
        "wide ints": rng.integers(0, 10**12, n),
        "around zero": normal,
        "far from zero": 1e9 + normal,
        "idle numbers": 1e30 * np.exp(8 * normal),
        "near overflow": 1e300 * normal,
        "with gaps": np.where(normal > 1, np.nan, normal),
    }


@pytest.mark.parametrize("kind", samples(0, 1))
@given(seed=st.integers(0, 20), cuts=st.lists(st.integers(0, 3000), max_size=6))
def test_any_split_gives_the_same_figures(kind, seed, cuts):
    values = samples(seed, 3000)[kind]
    whole, split = merged(values, []), merged(values, cuts)
    for name in ("n", "mean", "sd", "least", "most", "shift", "values", "counts"):
        assert np.array_equal(getattr(whole, name), getattr(split, name)), name


@pytest.mark.parametrize("kind", samples(0, 1))
def test_figures_match_exact_arithmetic(kind):
    values = samples(1, 3000)[kind]
    exact = [Fraction(float(value)) for value in values if not math.isnan(value)]
    found = Tallies.from_table(merged(values, [1, 700, 701, 2500]).to_table())
    assert found.n[0] == len(exact) == found.counts.sum() and found.bins[0] <= BINS
    assert found.mean[0] == pytest.approx(float(sum(exact) / len(exact)), rel=1e-15)
    assert found.sd[0] == pytest.approx(statistics.stdev(exact), rel=1e-10)
    lows, highs = bin_ends(found.values, found.shift[0])
    assert [
        ((values >= low) & (values <= high)).sum() for low, high in zip(lows, highs)
    ] == found.counts.tolist()


def test_a_constant_has_its_own_value_as_mean_and_no_spread():
    found = merged(np.full(1000, 0.1), [3, 10])
    assert (found.mean[0], found.sd[0]) == (0.1, 0.0)


def test_cells_of_one_block_are_tallied_apart():
    found = tally([4, 9, 2], {"x": np.array([1, 2, 3, 10, 10, 10, np.nan, np.nan, np.nan])})
    assert (found.cell.tolist(), found.mean.tolist(), found.sd.tolist()) == ([4, 9], [2, 10], [1, 0])
