from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.sims import Rng
from steelyard.sims.games.board._flood_solver import cell_keys
from steelyard.sims.games.board.flood import (
    REACHED,
    Flood,
    absorb,
    check,
    find_best_play,
    flood,
    look_ahead,
    most_gain,
    open_board,
    prepare,
)
from support.references import Case, check_references

COLORS = 4


def board_of(rows, whole_regions=True):
    cells = np.pad(np.array(rows), 1, constant_values=REACHED)
    return open_board(cells.ravel(), len(cells), COLORS, whole_regions)


def touching(rows, territory, color):
    around = {(r + dr, c + dc) for r, c in territory for dr, dc in ((0, 1), (1, 0), (0, -1), (-1, 0))}
    inside = range(len(rows))
    return {(r, c) for r, c in around - territory if r in inside and c in inside and rows[r][c] == color}


def grown(rows, territory, color):
    while more := touching(rows, territory, color):
        territory = territory | more
    return territory


def after_move(rows, territory, color, whole_regions):
    return grown(rows, territory, color) if whole_regions else territory | touching(rows, territory, color)


def worth(rows, territory, color, depth, whole_regions):
    after = after_move(rows, territory, color, whole_regions)
    if after == territory:
        return 0
    if depth == 1 or len(after) == len(rows) ** 2:
        return len(after) + depth - 1
    return max(worth(rows, after, then, depth - 1, whole_regions) for then in range(COLORS))


def fewest_moves(rows, whole_regions):
    """By breadth-first search."""
    territories, moves = {frozenset(grown(rows, {(0, 0)}, rows[0][0]))}, 0
    while max(map(len, territories)) < len(rows) ** 2:
        territories = {
            after_move(rows, each, color, whole_regions) for each in territories for color in range(COLORS)
        }
        moves += 1
    return moves


def mean_of_two_by_two():
    return sum(fewest_moves([cells[:2], cells[2:]], True) for cells in product((0, 1), repeat=4)) / 16


def test_references(tmp_path):
    cases = [
        Case({"policy": "random"}, 10_000, moves=(35.73, 0.06), win=(0.003, 0.001)),
        Case({}, 20_000, moves=(26.22, 0.03), win=(0.401, 0.005)),
        Case({"policy": "lookahead"}, 6000, moves=(23.85, 0.04), win=(0.773, 0.007)),
        Case({"policy": "lookahead", "depth": 3}, 3000, moves=(22.79, 0.05), win=(0.916, 0.007)),
        Case({"colors": 1}, 10, moves=0, start_cells=196, win=1),
        Case({"size": 2, "colors": 2, "policy": "optimal"}, 4000, moves=mean_of_two_by_two(), excess_moves=0),
    ]
    check_references(tmp_path, "flood", cases)


def test_the_corner_has_company_in_11_games_of_36():
    games, chance = 3000, 11 / 36
    seen = sum(flood(Flood(size=2), Rng(1, trial)).start_cells > 1 for trial in range(games))
    assert abs(seen / games - chance) < 4 * (chance * (1 - chance) / games) ** 0.5


def test_one_move_crosses_a_whole_region():
    rows = np.ones((14, 14), np.int64)
    rows[0, 0] = 0
    assert absorb(board_of(rows), 1) == 195
    assert absorb(board_of(rows, whole_regions=False), 1) == 2


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 10**6), st.integers(2, 5), st.integers(1, 4), st.booleans())
def test_every_move_agrees_with_brute_force(seed, size, depth, whole_regions):
    rows = np.random.default_rng(seed).integers(COLORS, size=(size, size)).tolist()
    board = board_of(rows, whole_regions)
    territory = grown(rows, {(0, 0)}, rows[0][0])
    assert board.owned.sum() == len(territory)
    while len(territory) < size * size:
        greedy, planned = (
            max(range(COLORS), key=lambda color: worth(rows, territory, color, d, whole_regions))
            for d in (1, depth)
        )
        assert most_gain(board) == greedy
        plan = np.zeros((depth, 2 + COLORS), np.int64)
        assert look_ahead(board, size * size - len(territory), plan) == planned
        after = after_move(rows, territory, planned, whole_regions)
        assert absorb(board, planned) == len(after) - len(territory)
        territory = after


@pytest.mark.parametrize("policy", ["random", "greedy", "lookahead"])
def test_layers_advance_one_step_a_move(policy):
    for trial in range(20):
        outcome = flood(Flood(absorb="layer", policy=policy), Rng(1, trial))
        assert outcome.moves >= 26 - (outcome.start_cells - 1)
        assert not outcome.win


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10**6), st.booleans(), st.booleans())
def test_the_best_play_is_that_of_a_breadth_first_search(seed, whole_regions, exact):
    """At size 4 the beam is wide enough to be exact too."""
    rows = np.random.default_rng(seed).integers(COLORS, size=(4, 4)).tolist()
    cells, board = np.pad(rows, 1, constant_values=REACHED).ravel(), board_of(rows, whole_regions)
    plan = find_best_play(cells, board, cell_keys(4, exact), exact)
    assert len(plan) == fewest_moves(rows, whole_regions)
    assert board.owned.sum() + sum(absorb(board, color) for color in plan) == 16


def test_a_rated_game_is_measured_against_the_optimal_bot():
    p = Flood(size=6, move_limit=10, rate=True)
    for trial in range(6):
        greedy, best = (flood(each, Rng(1, trial), prepare(p)) for each in (p, p._replace(policy="optimal")))
        assert (greedy.excess_moves, greedy.winnable) == (greedy.moves - best.moves, best.win)


def test_lookahead_of_one_move_is_greedy():
    for trial in range(20):
        assert flood(Flood(policy="lookahead", depth=1), Rng(1, trial)) == flood(Flood(), Rng(1, trial))


def test_an_endless_search_is_refused():
    check(Flood(size=200, colors=50, depth=4))
    with pytest.raises(ValueError, match="Lower one of them"):
        check(Flood(size=200, colors=50, depth=4, policy="lookahead"))
    with pytest.raises(ValueError, match="use neither rate"):
        check(Flood(size=200, rate=True))
