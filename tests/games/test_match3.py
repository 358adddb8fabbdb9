"""Also tests the board that `jewels` shares."""

import itertools
import statistics

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.sims import Rng
from steelyard.sims.game_log import recording
from steelyard.sims.games.board import _cascade as cascade
from steelyard.sims.games.board._cascade import BARE, ICE, JELLY, LOCK, NO_TILE, STONE, cell_at, new_board
from steelyard.sims.games.board.jewels import Overlay, place_overlays
from steelyard.sims.games.board.match3 import Match3, Obstacles, check, match3, place_obstacles
from support.references import Case, check_references


class Script:
    """Dice that give the listed colours."""

    def __init__(self, colors):
        self.colors = iter(colors)

    def below(self, n):
        return next(self.colors)


def cells_of(board):
    return {cell_at(r, c, board.width): (r, c) for r in range(board.rows) for c in range(board.cols)}


def board_of(*rows):
    board = new_board(len(rows), len(rows[0]), 10)
    for cell, (r, c) in cells_of(board).items():
        if rows[r][c] == "#":
            board.tiles[cell], board.covers[cell], board.hits[cell] = NO_TILE, STONE, 2
        else:
            board.tiles[cell] = int(rows[r][c])
    return board


def tiles_of(board):
    return {
        place: int(board.tiles[cell]) for cell, place in cells_of(board).items() if board.tiles[cell] >= 0
    }


def picture(board):
    tiles = tiles_of(board)
    return ["".join(str(tiles.get((r, c), "#")) for c in range(board.cols)) for r in range(board.rows)]


def matched(tiles):
    lines = [[(r + i * dr, c + i * dc) for i in range(3)] for r, c in tiles for dr, dc in ((0, 1), (1, 0))]
    return {at for line in lines if len({tiles.get(at) for at in line}) == 1 for at in line}


def distance(a, b):
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


def first_rounds(board):
    """By legal swap, its hits and cleared cells, straight from the rules."""
    places, tiles = cells_of(board), tiles_of(board)
    free = [cell for cell in places if places[cell] in tiles and board.covers[cell] not in (LOCK, ICE)]
    reach = {places[c]: int(board.covers[c] in (LOCK, STONE)) for c in places if board.covers[c] != BARE}
    rounds = {}
    for a, b in itertools.combinations(free, 2):
        if distance(places[a], places[b]) == 1:
            cleared = matched({**tiles, places[a]: tiles[places[b]], places[b]: tiles[places[a]]})
            if cleared:
                hits = sum(any(distance(at, c) <= reach[at] for c in cleared) for at in reach)
                rounds[a, b] = hits, len(cleared)
    return rounds


def test_references(tmp_path):
    obstacle = {"mode": "obstacle"}
    cases = [
        Case({"policy": "random"}, 3000, win=(0.081, 0.004), score=(2176, 7), rounds=(43.64, 0.06)),
        Case({}, 3000, win=(0.147, 0.005), score=(2414, 7), rounds=(44.29, 0.06), hits_left=0),
        Case({**obstacle, "policy": "random"}, 3000, win=(0.028, 0.002), hits_left=(4.26, 0.03)),
        Case(obstacle, 3000, win=(0.275, 0.006), hits_left=(1.65, 0.02), moves_used=(27.62, 0.06)),
        Case({**obstacle, "moves": 0}, 10, hits_left=26, win=0),
    ]
    check_references(tmp_path, "match3", cases)


def test_a_dealt_board_has_no_match_and_14_swaps():
    board, rng, counts = new_board(8, 8, 6), Rng(1), []
    for _ in range(600):
        cascade.deal(board, rng)
        assert (
            cascade.list_matches(board.tiles, board.marks, board.cleared, board.width, 0, len(board.tiles))
            == 0
        )
        counts.append(cascade.list_swaps(board))
    assert abs(statistics.mean(counts) - 14.24) < 4 * statistics.stdev(counts) / len(counts) ** 0.5


def test_a_board_has_112_pairs_and_96_windows():
    board = board_of(*["00000000"] * 8)
    assert cascade.list_swaps(board) == 112
    windows = 0
    for cell, step in itertools.product(cells_of(board), (1, board.width)):
        board = new_board(8, 8, 6)
        line = [c for c in (cell - step, cell, cell + step) if board.tiles[c] != NO_TILE]
        board.tiles[line] = 0
        windows += (
            cascade.list_matches(board.tiles, board.marks, board.cleared, board.width, 0, len(board.tiles))
            == 3
        )
    assert windows == 96


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 10**6), st.integers(2, 6), st.integers(3, 6), st.integers(3, 5), st.booleans())
def test_swaps_agree_with_brute_force(seed, rows, cols, colors, overlays):
    board, rng = new_board(rows, cols, colors), Rng(seed)
    if overlays:
        place_overlays(board, Overlay(), rng)
    else:
        place_obstacles(board, Obstacles(rows // 2, 1, cols // 2), rng)
    cascade.deal(board, rng)
    for _ in range(4):
        assert not matched(tiles_of(board))
        assert len(tiles_of(board)) == rows * cols - np.sum(board.covers == STONE)
        expected, count = first_rounds(board), cascade.list_swaps(board)
        swaps = board.swaps[: 2 * count].reshape(-1, 2).tolist()
        assert count == len(expected)
        worths = [divmod(worth, len(board.tiles)) for worth in cascade.weigh_swaps(board, count)]
        assert {(a, b): worth for (a, b), worth in zip(swaps, worths)} == expected
        if not count:
            break
        a, b = cascade.choose_swap(board, count, True, rng)
        assert expected[a, b] == max(expected.values())
        before = board.hits.sum()
        assert cascade.play_swap(board, a, b, rng)[2] == before - board.hits.sum()


def test_crossing_lines_score_once_and_a_second_round_doubles():
    board = board_of("1234", "1345", "2113", "1456")
    a, b = cell_at(2, 0, board.width), cell_at(3, 0, board.width)
    # The L of five ones goes. Refills run from the bottom right, and make a column of sevens.
    script = Script([7, 7, 8, 9, 7, 5, 6, 0])
    assert cascade.play_swap(board, a, b, script) == (2, 5 + 2 * 3, 0, 0)
    assert picture(board) == ["0984", "6235", "5343", "2456"]


def test_a_stone_is_hit_once_a_round_and_holds_up_its_column():
    board = board_of("134", "1#5", "211", "178")
    a, b = cell_at(2, 0, board.width), cell_at(3, 0, board.width)
    assert cascade.play_swap(board, a, b, Script([9, 0, 6, 7, 8])) == (1, 5, 1, 0)
    assert picture(board) == ["837", "6#4", "095", "278"]


def test_a_broken_stone_lets_tiles_through():
    board = board_of("2345", "5#67", "1121")
    board.hits[cell_at(1, 1, board.width)] = 1
    jelly = cell_at(2, 3, board.width)
    board.covers[jelly], board.hits[jelly] = JELLY, 1
    assert cascade.play_swap(board, jelly - 1, jelly, Script([7, 8, 9, 0])) == (1, 3, 1, 0)
    assert picture(board) == ["0985", "2747", "5362"]
    assert board.covers[jelly] == JELLY


def test_an_endless_cascade_stops_after_100_rounds():
    board = board_of("0010")
    a = cell_at(0, 2, board.width)
    script = Script([0] * 300 + [1, 2, 3, 4])
    assert cascade.play_swap(board, a, a + 1, script)[0] == 100
    assert picture(board) == ["1234"]


def test_a_board_of_locks_is_dealt_again_and_given_up():
    p = Match3(mode="obstacle", rows=3, cols=3, obstacles=Obstacles(0, 9, 0), max_shuffles=7)
    assert match3(p, Rng(1)) == (False, 0, 0, 0, 7, 9, 0, 0)


@pytest.mark.parametrize(
    ("p", "message"),
    [
        (Match3(mode="obstacle", rows=4, cols=5), "21 obstacles do not fit on 20 cells"),
        (Match3(rows=2, cols=2), "no swap can make a match"),
        (Match3(rows=100, cols=100, moves=100_000), "too long"),
    ],
)
def test_refusals(p, message):
    with pytest.raises(ValueError, match=message):
        check(p)


def test_classic_ignores_obstacles_that_would_not_fit():
    p = Match3(rows=4, cols=5)
    check(p)
    assert match3(p, Rng(1)).hits_left == 0


def test_the_longest_cascade_and_the_first_dead_board_are_those_of_the_replay():
    firsts = set()
    for trial in range(12):
        with recording() as lines:
            outcome = match3(Match3(rows=5, cols=5, colors=5, moves=12), Rng(1, trial))
        rounds = [int(line.split()[1].rstrip(":")) for line in lines if line.startswith("  round")]
        before, dead, _ = "\n".join(lines).partition("no legal swap")
        assert outcome.longest_cascade == max(rounds)
        assert outcome.first_dead_board == (before.count(": swap") if dead else float("inf"))
        firsts.add(outcome.first_dead_board)
    assert len(firsts) > 2
