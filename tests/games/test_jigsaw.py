import itertools
import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.sims import Rng
from steelyard.sims.game_log import recording
from steelyard.sims.games.board.jigsaw import Jigsaw, any_other, fewest_swaps, jigsaw, shuffled
from support.references import Case, check_references


def test_references(tmp_path):
    def case(settings, win, swaps, seconds, min_swaps):
        return Case(settings, 50_000, win=win, swaps=swaps, seconds=seconds, min_swaps=min_swaps)

    cases = [
        case({"policy": "random"}, (0.0015, 0.0004), (53.8, 0.2), (229.0, 0.8), "12.6193"),
        case({"size": 3}, (0.935, 0.002), (7.19, 0.02), (24.57, 0.05), "6.1710"),
        case({}, (0.724, 0.003), (14.79, 0.02), (58.33, 0.08), "12.6193"),
        case({"size": 6}, (0.0024, 0.0003), (37.36, 0.03), (203.4, 0.2), "31.8254"),
        Case({"size": 2}, 50_000, min_swaps=4 - (1 + 1 / 2 + 1 / 3 + 1 / 4) + 1 / math.factorial(4)),
    ]
    check_references(tmp_path, "jigsaw", cases)


def test_fewest_swaps_agrees_with_a_search_of_every_shuffle():
    distances, edge = {}, {tuple(range(5))}
    for distance in range(5):
        distances |= dict.fromkeys(edge, distance)
        edge = {
            tuple(b if piece == a else a if piece == b else piece for piece in order)
            for order in edge
            for a, b in itertools.combinations(range(5), 2)
        } - set(distances)
    assert len(distances) == 120
    assert {order: fewest_swaps(np.array(order)) for order in distances} == distances


def test_a_flawless_player_needs_the_fewest_swaps():
    for trial in range(200):
        outcome = jigsaw(Jigsaw(size=2 + trial % 5, mistake_rate=0), Rng(1, trial))
        assert outcome.swaps == outcome.min_swaps > 0


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 10**6), st.integers(2, 4), st.sampled_from(["random", "place"]), st.floats(0, 0.5))
def test_the_replayed_swaps_follow_the_policy_and_solve_the_picture(seed, size, policy, mistake_rate):
    with recording() as lines:
        outcome = jigsaw(Jigsaw(size=size, policy=policy, mistake_rate=mistake_rate), Rng(seed))
    pieces = shuffled(size * size, Rng(seed)).tolist()
    swaps = re.findall(r"places (\d+) and (\d+), (\d+) misplaced", "\n".join(lines))
    assert len(swaps) == outcome.swaps
    for a, b, misplaced in (map(int, swap) for swap in swaps):
        wrong = [place for place, piece in enumerate(pieces) if piece != place]
        assert a != b
        assert a == wrong[0] if policy == "place" else {a, b} <= set(wrong)
        pieces[a], pieces[b] = pieces[b], pieces[a]
        assert misplaced == sum(piece != place for place, piece in enumerate(pieces))
    assert pieces == sorted(pieces)


@pytest.mark.parametrize(("low", "high"), [(0, 1), (1, 3), (0, 4)])
def test_a_mistake_may_fetch_any_other_piece(low, high):
    rng = Rng(1)
    assert {any_other(low, high, 5, rng) for _ in range(50)} == set(range(5)) - {low, high}


def test_finishing_on_the_deadline_wins():
    p = Jigsaw(size=2, swap_seconds=0.1, scan_seconds=0, seconds_per_piece=0.075, mistake_rate=0)
    outcomes = [jigsaw(p, Rng(1, trial)) for trial in range(30)]
    assert max(outcome.swaps for outcome in outcomes) == 3
    assert all(outcome.win for outcome in outcomes)


def test_giving_up_loses_even_with_time_left():
    assert jigsaw(Jigsaw(mistake_rate=1, max_swaps=5), Rng(1))[:2] == (False, 5)
