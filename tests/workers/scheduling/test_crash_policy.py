"""A trial is blamed only for what it does itself."""

import pytest

from steelyard.core.errors import SteelyardError
from steelyard.results.format.manifest import Failure
from steelyard.workers.protocol import Crash, Lost
from steelyard.workers.scheduling.crash_policy import MOST_CRASHES, CrashPolicy


def test_a_trial_fails_at_its_own_second_crash():
    policy = CrashPolicy()
    places = [(0, 7), (0, 8), (1, 7), (0, 7)]
    failures = [policy.crashed(Crash(cell, trial, "boom"), cell, 0) for cell, trial in places]
    assert failures == [None, None, None, Failure(0, 7, "boom")]


def test_a_hang_fails_at_once():
    assert CrashPolicy().crashed(Crash(2, 7, "slow", hung=True), 2, 0) == Failure(2, 7, "slow")


def test_a_crash_outside_any_trial_gets_more_tries_and_then_fails_the_first_trial_of_its_shard():
    policy = CrashPolicy()
    failures = [policy.crashed(Crash(-1, -1, "boom"), 3, 50) for _ in range(MOST_CRASHES)]
    assert failures == [None] * (MOST_CRASHES - 1) + [Failure(3, 50, "boom")]


@pytest.mark.parametrize(("room", "tolerated"), [(1, 20), (64, 320)])
def test_a_run_stops_only_when_all_in_flight_is_lost_five_times_in_a_row(room, tolerated):
    policy = CrashPolicy()
    for _ in range(2):
        policy.answered()
        for _ in range(tolerated):
            policy.lost(Lost("Its node died."), room)
    with pytest.raises(SteelyardError, match=r"losing its workers \(Its node died\)"):
        policy.lost(Lost("Its node died."), room)
