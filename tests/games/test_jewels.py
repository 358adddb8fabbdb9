import pytest

from steelyard.sims import Rng
from steelyard.sims.games.board._cascade import (
    ICE,
    cell_at,
    list_matches,
    list_swaps,
    new_board,
    play_swap,
)
from steelyard.sims.games.board.jewels import Jewels, Overlay, check, jewels, place_overlays, try_coloring
from support.references import Case, check_references


def test_references(tmp_path):
    def case(settings, win, left, stuck, score):
        return Case(settings, 3000, win=win, layers_left=left, stuck=stuck, score=score, layers_start=44.8)

    cases = [
        case({"policy": "random"}, (0, 1 / 6000), (15.61, 0.08), (0.076, 0.003), (2754, 9)),
        case({}, (0.010, 0.001), (9.00, 0.08), (0.060, 0.003), (3068, 10)),
        case({"moves": 60}, (0.137, 0.004), (4.70, 0.08), (0.109, 0.004), (5129, 17)),
        Case({"max_shuffles": 50}, 300, stuck=0),
    ]
    check_references(tmp_path, "jewels", cases)


def test_one_random_colouring_in_eleven_has_no_match():
    board, rng, tries, clean = new_board(8, 8, 6), Rng(1), 4000, 0
    for _ in range(tries):
        if try_coloring(board, rng):
            clean += 1
            assert (
                list_matches(board.tiles, board.marks, board.cleared, board.width, 0, len(board.tiles)) == 0
            )
    assert abs(clean / tries - 0.0896) < 4 * (0.0896 * (1 - 0.0896) / tries) ** 0.5


def test_44_percent_of_cells_are_covered():
    board = new_board(100, 100, 6)
    place_overlays(board, Overlay(), Rng(1))
    assert abs((board.hits > 0).sum() / 10_000 - 0.44) < 4 * (0.44 * 0.56 / 10_000) ** 0.5


def test_a_board_that_luck_cannot_colour_is_dealt():
    outcome = jewels(Jewels(rows=14, cols=14, colors=3, moves=0), Rng(1))
    assert (outcome.score, outcome.stuck) == (0, False)


def test_ice_can_be_swapped_once_it_is_cracked():
    board = new_board(1, 4, 100)
    first = cell_at(0, 0, board.width)
    board.covers[first], board.hits[first] = ICE, 2
    board.tiles[first : first + 4] = 1, 2, 1, 1
    assert list_swaps(board) == 0
    board.tiles[first : first + 4] = 1, 1, 2, 1
    assert play_swap(board, first + 2, first + 3, Rng(1)) == (1, 3, 1, 1)
    board.tiles[first : first + 4] = 1, 2, 1, 1
    assert list_swaps(board) == 1
    assert play_swap(board, first, first + 1, Rng(1)) == (1, 3, 0, 0)


@pytest.mark.parametrize(("overlay", "bonus"), [(Overlay(0.3, 0, 0), 30), (Overlay(0, 0.3, 0.3), 20)])
def test_each_layer_pays_its_bonus_once(overlay, bonus):
    outcome = jewels(Jewels(points=0, overlay=overlay), Rng(1))
    assert outcome.score == bonus * (outcome.layers_start - outcome.layers_left) > 0


def test_a_bare_board_is_won_at_once():
    assert jewels(Jewels(overlay=Overlay(0, 0, 0)), Rng(1)) == (True, 0, 0, 0, 0, False)


def test_a_board_of_ice_is_stuck():
    assert jewels(Jewels(overlay=Overlay(1, 0, 0), max_shuffles=3), Rng(1)) == (False, 0, 0, 128, 128, True)


def test_overlay_chances_may_reach_one_but_not_pass_it():
    check(Jewels(overlay=Overlay(0.33, 0.56, 0.11)))
    with pytest.raises(ValueError, match=r"add up to 1\.1\."):
        check(Jewels(overlay=Overlay(0.5, 0.3, 0.3)))
