import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from steelyard.core.columns import as_floats
from steelyard.core.errors import SteelyardError
from steelyard.results.analysis.diff import alignment
from steelyard.results.analysis.diff.pairing import differences, pair_cells
from support.made_runs import made_run


def games(rng, n):
    return {
        "win": (rng.random(n) < 0.4).astype(np.int8),
        "turns": rng.integers(0, 4, n),
        "gold": np.where(rng.random(n) < 0.2, np.nan, rng.normal(5, 1, n)),
    }


layouts = st.fixed_dictionaries({"step": st.integers(7, 60), "together": st.sampled_from([1, 1, 2, 5])})


@pytest.mark.slow
@settings(max_examples=25)
@given(layouts, layouts, st.integers(20, 50), st.integers(20, 50), st.integers(0, 99))
def test_any_pairs_in_any_layout_match_plain_numpy(tmp_path_factory, one, other, base_n, head_n, seed):
    rng, store = np.random.default_rng(seed), tmp_path_factory.mktemp("store")
    head_n = base_n if seed % 2 else head_n
    before, after = ({i: games(rng, n) for i in range(6)} for n in (base_n, head_n))
    pairs = rng.integers(0, 6, (9, 2))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(alignment, "_TILE_ROWS", 64)
        found = pair_cells(made_run(store, before, **one), made_run(store, after, **other), pairs)
    n = min(base_n, head_n)
    for i, (b, h) in enumerate(pairs):
        for m, name in enumerate(found.metrics):
            x, y = as_floats(before[b][name][:n]), as_floats(after[h][name][:n])
            both = ~np.isnan(y - x)
            gap = (y - x)[both]
            counts = [both.sum(), (gap > 0).sum(), (gap < 0).sum(), (np.isnan(x) > np.isnan(y)).sum()]
            assert [each[i, m] for each in (found.n, found.up, found.down, found.gained)] == counts
            assert [each[i, m] for each in (found.base, found.head, found.delta, found.sd)] == pytest.approx(
                [x[both].mean(), y[both].mean(), gap.mean(), gap.std(ddof=1)]
            )


@pytest.mark.parametrize("scale", [1.0, 1e30, 1e300, 1e-300])
def test_paired_t_matches_scipy_at_any_size(tmp_path, scale):
    x, noise = np.random.default_rng(1).normal(5, 1, (2, 200))
    run = made_run(tmp_path, {"a": {"gold": x * scale}, "b": {"gold": (x + noise / 50) * scale}}, step=64)
    found = differences(pair_cells(run, run, [(0, 1)]), 0.01)
    expected = stats.ttest_rel(x + noise / 50, x).confidence_interval(0.99)
    assert (found.low[0, 0] / scale, found.high[0, 0] / scale) == pytest.approx(expected)


@pytest.mark.parametrize("size", [2**21 - 2, 2**21, 2**40])
def test_a_large_steady_gap_in_whole_numbers_keeps_its_small_spread(tmp_path, size):
    noise = np.random.default_rng(1).integers(0, 2, 2**17)
    cells = {"a": {"gold": np.full(len(noise), -size)}, "b": {"gold": size + noise}}
    run = made_run(tmp_path, cells, step=len(noise))
    found = pair_cells(run, run, [(0, 1)])
    assert found.sd[0, 0] == pytest.approx(noise.std(ddof=1), rel=1e-6)
    assert found.delta[0, 0] == pytest.approx(2 * size + noise.mean(), rel=1e-12)


def test_rounding_is_no_flip_but_one_in_a_huge_int_is(tmp_path):
    x, big = np.random.default_rng(1).random(100), np.full(100, 2**60)
    run = made_run(tmp_path, {"a": {"x": x * 3 / 7, "id": big}, "b": {"x": x * (3 / 7), "id": big + 1}})
    found = differences(pair_cells(run, run, [(0, 1)]), 0.05)
    assert (found.flipped.tolist(), found.delta.tolist()) == ([[0, 100]], [[0, 1]])


def test_equal_keys_need_no_scan_unless_their_summaries_differ(tmp_path):
    rng = np.random.default_rng(2)
    cell = games(rng, 50)
    base, twin, stray = (made_run(tmp_path, {"a": c}, keys=["k"]) for c in (cell, cell, games(rng, 50)))
    twin.folder.write(twin.manifest.parts[0].name, b"unreadable")
    found = differences(pair_cells(base, twin, [(0, 0)]), 0.05)
    assert not np.any(found)
    assert differences(pair_cells(base, stray, [(0, 0)]), 0.05).flipped.all()
    with pytest.raises(SteelyardError, match="steelyard resume"):
        pair_cells(stray, twin, [(0, 0)])
