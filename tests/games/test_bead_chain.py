import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.sims import Rng
from steelyard.sims.game_log import recording
from steelyard.sims.games.board.bead_chain import (
    BeadChain,
    bead_chain,
    best_gap,
    best_of_two_shots,
    check,
    preview,
)
from support.references import Case, check_references


def shoot(chain, gap, color):
    """The chain after a shot, the new bead's run and the runs removed, worked out on a list of runs."""
    beads = [*chain[:gap], color, *chain[gap:]]
    runs = [list(run) for _, run in itertools.groupby(beads)]
    i = next(i for i, end in enumerate(itertools.accumulate(map(len, runs))) if end > gap)
    formed, combo = len(runs[i]), 0
    while len(runs[i]) >= 3:
        del runs[i]
        combo += 1
        if not 0 < i < len(runs) or runs[i - 1][0] != runs[i][0]:
            break
        i -= 1
        runs[i] += runs.pop(i + 1)
    return [bead for run in runs for bead in run], formed, combo


def test_references(tmp_path):
    cases = [
        Case({"policy": "random"}, 50_000, win=(0.068, 0.002), shots=(9.25, 0.02), removed=(3.50, 0.04)),
        Case({}, 50_000, win=(0.9940, 0.0005), shots=(9.80, 0.02), removed=(15.75, 0.02)),
        Case({"miss_rate": 0}, 50_000, win=(1, 1 / 20_000), shots=(9.10, 0.02), removed=(15.10, 0.02)),
    ]
    check_references(tmp_path, "bead_chain", cases)


def test_opening_neighbours_match_8_times_in_100():
    with recording() as lines:
        bead_chain(BeadChain(beads=10_000), Rng(1))
    beads = lines[0].split()
    share = sum(a == b for a, b in itertools.pairwise(beads)) / 9999
    assert abs(share - 0.08) < 4 * (0.08 * 0.92 / 9999) ** 0.5


@pytest.mark.parametrize(
    ("p", "arrival"), [(BeadChain(), 17.5), (BeadChain(fps=144), 17.5 / 2.4), (BeadChain(beads=10), 12.5)]
)
def test_a_chain_left_alone_arrives_when_the_free_track_is_used_up(p, arrival):
    assert bead_chain(p._replace(seconds_per_shot=arrival), Rng(1)).shots == 0
    assert bead_chain(p._replace(seconds_per_shot=arrival - 1e-6), Rng(1)).shots == 1


def test_a_chain_that_fills_the_track_is_lost_at_once():
    assert bead_chain(BeadChain(beads=20, speed=0), Rng(1)) == (False, 0, 0, 0)


@pytest.mark.parametrize(
    ("chain", "gap", "expected"),
    [
        ([1, 1, 0, 0, 1], 2, (0, 5, 3, 2)),
        ([1, 0, 0, 1], 1, (1, 3, 3, 1)),
        ([1, 1, 1, 0, 0, 2], 4, (3, 5, 3, 1)),  # an opening run of three waits for its own colour
        ([1, 1, 1], 1, (1, 1, 1, 0)),
    ],
)
def test_worked_shots(chain, gap, expected):
    assert preview(np.array(chain), len(chain), gap, 0) == expected


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.integers(0, 2), min_size=1, max_size=14), st.integers(0, 2))
def test_shots_agree_with_brute_force(chain, color):
    worths = []
    for gap in range(len(chain) + 1):
        after, formed, combo = shoot(chain, gap, color)
        left, right, *rest = preview(np.array(chain), len(chain), gap, color)
        assert rest == [formed, combo]
        assert after == chain[:left] + ([] if combo else [color]) + chain[right:]
        worths.append((-len(after), formed))
    best = [gap for gap, worth in enumerate(worths) if worth == max(worths)]
    tied = np.full(len(chain) + 1, -1)
    assert best_gap(np.array(chain), len(chain), color, tied, Rng(1)) in best
    assert tied[: len(best)].tolist() == best


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.integers(0, 2), min_size=1, max_size=9), st.integers(0, 2), st.integers(0, 2))
def test_preview_plans_two_shots_as_brute_force_does(chain, color, upcoming):
    def cost(gap):
        after, formed, _ = shoot(chain, gap, color)
        seconds = [upcoming] if upcoming in after else set(after)
        left = [min(len(shoot(after, then, each)[0]) for then in range(len(after) + 1)) for each in seconds]
        return sum(left) / max(len(left), 1), len(after), -formed

    aim = best_of_two_shots(np.array(chain), len(chain), color, upcoming, 3, Rng(1))
    assert cost(aim) == min(map(cost, range(len(chain) + 1)))


def test_the_bead_that_is_shown_is_shot_unless_its_colour_has_gone():
    redrawn = 0
    for trial in range(20):
        with recording() as lines:
            bead_chain(BeadChain(policy="preview"), Rng(1, trial))
        shown = None
        for number, line in enumerate(lines):
            if line.startswith("the next bead"):
                chain, shot = lines[number - 1].split(), lines[number + 1].split()[-4]
                assert shot == shown if shown in chain else shot in chain
                redrawn += shown is not None and shown not in chain
                shown = line.split()[-1]
    assert redrawn


def test_a_flight_of_480_pixels_takes_a_second():
    for trial in range(10):
        flying, slow = BeadChain(shot_distance=480), BeadChain(seconds_per_shot=2)
        assert bead_chain(flying, Rng(1, trial)) == bead_chain(slow, Rng(1, trial))


def test_a_chain_that_takes_no_room_plays_to_the_cap():
    p = BeadChain(beads=50, colors=50, spacing=0, speed=0, max_shots=40, policy="random")
    assert bead_chain(p, Rng(1))[:2] == (False, 40)


def test_an_endless_game_is_refused():
    check(BeadChain(max_shots=100_000))
    with pytest.raises(ValueError, match="Lower max_shots"):
        check(BeadChain(max_shots=100_000, track=1e9))
