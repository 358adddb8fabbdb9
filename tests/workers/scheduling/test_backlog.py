"""A backlog hands out each wanted trial once, in shards of the size that is asked for."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steelyard.results.format.manifest import ModelRecord, SweepRecord
from steelyard.workers.jobs.warm_up import WarmUpResult
from steelyard.workers.scheduling.backlog import Backlog


def backlog_of(wanted, costs):
    backlog = Backlog(SweepRecord("sweep", ModelRecord("game"), [], {}, [], 0, 10, 1000))
    backlog.start_from(WarmUpResult(costs=costs))
    backlog.add(wanted)
    return backlog


def shards(backlog, seconds, most_rows=None, failed=()):
    return list(iter(lambda: backlog.cut(seconds, most_rows, failed), None))


@given(
    st.lists(st.sampled_from([(0, 1), (0, 20), (0, 20), (5, 20), (10, 90)]), max_size=8),
    st.floats(1e-4, 10),
    st.none() | st.integers(1, 50),
    st.sets(st.integers(0, 7)),
)
def test_each_trial_of_a_living_cell_is_handed_out_once(spans, cost, most_rows, failed):
    wanted = [(cell, *span) for cell, span in enumerate(spans)]
    backlog = backlog_of(wanted, {0: cost})
    pieces = shards(backlog, 1.0, most_rows, failed)
    got = Counter((cell, n) for cells, start, stop in pieces for cell in cells for n in range(start, stop))
    assert got == {(cell, n): 1 for cell, a, b in wanted if cell not in failed for n in range(a, b)}
    assert all(len(cells) * (stop - start) <= (most_rows or 1000) for cells, start, stop in pieces)
    assert backlog.rows == 0


def test_a_large_cell_is_sliced_and_small_cells_share_a_shard():
    assert shards(backlog_of([(0, 0, 20)], {0: 0.125}), 1.0) == [([0], 0, 8), ([0], 8, 16), ([0], 16, 20)]
    small = backlog_of([(cell, 0, 4) for cell in range(3)], {0: 0.125})
    assert shards(small, 1.0) == [([0, 1], 0, 4), ([2], 0, 4)]


def test_trials_that_come_back_go_first():
    backlog = backlog_of([(0, 0, 5)], {0: 0.001})
    backlog.add([(1, 2, 5), (2, 3, 5)], first=True)
    assert (backlog.cells(), backlog.rows) == ([1, 2, 0], 10)


def test_a_cell_that_proves_slow_gets_smaller_shards():
    backlog = backlog_of([(0, 0, 1000)], {0: 0.001})
    backlog.learn([0], 10, 2.5)
    assert backlog.cut(1.0, None, ()) == ([0], 0, 4)
    assert backlog.cost == pytest.approx((0.001 * 0.8 + 2.5) / (0.8 + 10))


def test_a_narrowed_shard_comes_again_in_two_halves():
    for cells, halves in (([0], [([0], 0, 5), ([0], 5, 10)]), ([0, 1, 2], [([0], 0, 10), ([1, 2], 0, 10)])):
        backlog = backlog_of([(cell, 0, 10) for cell in cells], {0: 1e-6})
        backlog.narrow(cells, 0, 10)
        assert shards(backlog, 1.0) == halves
