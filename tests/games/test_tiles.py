from collections import Counter
from fractions import Fraction
from math import prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.sims import Rng
from steelyard.sims.games.words._board import cell_at, inner
from steelyard.sims.games.words._letters import encode, say
from steelyard.sims.games.words._moves import find_moves, lay, list_stems, number_tiles
from steelyard.sims.games.words.tiles import (
    CENTRE,
    GREEDY,
    WIDTH,
    Opponent,
    Tiles,
    check,
    choose,
    prepare,
    tiles,
)
from support.references import Case, check_references
from support.word_games import (
    ACROSS,
    DOWN,
    cells_of,
    counts,
    legal_moves,
    narrate,
    read_board,
    read_move,
    runs,
    saved,
    small_lists,
)

# A quarter of the board. 2 and 3 multiply a letter; D and T double and triple a word.
QUARTER = ("T..2...T", ".D...3..", "..D...2.", "2..D...2", "....D...", ".3...3..", "..2...2.", "T..2...D")


def test_references(tmp_path):
    first_rack = {"first_rack_value": 7 * 200 / 98, "first_rack_has_q": 1 / 14}
    cases = [
        Case({"policy": "random"}, 500, score=(112.1, 0.9), win=(0.998, 0.002), opponent_score=(4.1, 0.2)),
        Case({"policy": "longest"}, 600, score=(212.1, 1.7)),
        Case({}, 800, score=(279.9, 1.8), bingos=(0.23, 0.02), opponent_score=(4.1, 0.2)),
        Case({"turns": 1}, 10_000, **first_rack),
    ]
    check_references(tmp_path, "tiles", cases)


def premium(cell):
    return QUARTER[min(cell[0], 14 - cell[0])][min(cell[1], 14 - cell[1])]


def points_of(move, board, p):
    after = board | cells_of(move)
    squares = {cell: premium(cell) if p.premiums and cell not in board else "." for cell in after}
    points = p.bingo if len(after) - len(board) == p.rack_size else 0
    for run in runs(after) - runs(board):
        letters = sum(p.values[ord(after[c]) - ord("a")] * {"2": 2, "3": 3}.get(squares[c], 1) for c in run)
        points += letters * prod({"D": 2, "T": 3}.get(squares[cell], 1) for cell in run)
    return points


def moves_after(played, rack, box):
    """The generator's moves, and its board, once the moves `played` are down."""
    board, anchors = box.board.copy(), np.zeros(WIDTH**2, np.int64)
    anchors[CENTRE] = 1
    for word, cell, way in played:
        step = 1 if way == ACROSS else WIDTH
        lay(board, WIDTH, anchors, np.zeros(26), encode([word]).letters[0], cell_at(*cell, WIDTH), step)
    numbered = number_tiles(np.array(counts(rack)))
    stems = list_stems(numbered, box.trie, np.empty((len(box.trie), 4), np.int64))
    return find_moves(board, WIDTH, anchors, numbered, stems, box.trie), board


def test_the_bag_and_the_board():
    p = Tiles()
    assert (sum(p.bag), np.dot(p.bag, p.values)) == (98, 200)
    box = prepare(p)
    assert Counter(inner(box.word_factors).ravel()) == {1: 200, 2: 17, 3: 8}
    assert Counter(inner(box.letter_factors).ravel()) == {1: 189, 2: 24, 3: 12}


@pytest.mark.parametrize(("played", "count", "best"), [([], 964, 66), ([("quiz", (7, 7), ACROSS)], 138, 62)])
def test_the_moves_of_aeinrst(played, count, best):
    box = prepare(Tiles())
    moves, board = moves_after(played, "aeinrst", box)
    assert (len(moves), choose(moves, board, None, box, Tiles(), GREEDY, Rng())[3]) == (count, best)


@pytest.mark.parametrize(("cell", "points"), [((4, 6), 22), ((1, 5), 42)])
def test_quiz(cell, points):
    with saved(["quiz"]) as path:
        box = prepare(Tiles(words=path))
    assert choose([(0, cell_at(*cell, WIDTH), 1)], box.board, None, box, Tiles(), GREEDY, Rng())[3] == points


@settings(derandomize=True, deadline=None, max_examples=15)
@given(small_lists(), st.sampled_from(["random", "longest", "greedy"]), st.integers(5, 7), st.booleans())
def test_every_turn_agrees_with_brute_force(words, policy, rack_size, premiums):
    with saved(words) as path:
        p = Tiles(path, 0, 7, rack_size, 50, premiums, Opponent(0), policy, bag=counts("abc" * 9))
        [(outcome, lines)], box = narrate(tiles, p), prepare(p)
    board, played, score, bingos = {}, [], 0, 0
    for turn in range(p.turns):
        rack = lines[2 * turn].partition("rack ")[2].lower()
        assert len(rack) == min(rack_size, 27 - len(board))
        legal = legal_moves(board, rack, words, 15)
        found = [
            (
                say("{:word}", box.dictionary.letters[word]).lower(),
                (start // WIDTH - 1, start % WIDTH - 1),
                ACROSS if step == 1 else DOWN,
            )
            for word, start, step in moves_after(played, rack, box)[0]
        ]
        assert sorted(found) == sorted(legal)
        if not legal:
            assert "exchanged" in lines[2 * turn + 1]
            continue
        move, points = read_move(lines[2 * turn + 1])
        placed = {each: len(cells_of(each).keys() - board.keys()) for each in legal}
        assert move in legal and points == points_of(move, board, p)
        assert policy != "greedy" or points == max(points_of(each, board, p) for each in legal)
        assert policy != "longest" or placed[move] == max(placed.values())
        board |= cells_of(move)
        played.append(move)
        score, bingos = score + points, bingos + (placed[move] == rack_size)
    assert read_board(lines[2 * p.turns :][:15]) == board
    assert (outcome.score, outcome.bingos, outcome.exchanges) == (score, bingos, p.turns - len(played))


def worth_of(kept):
    vowels = sum(kept[letter] for letter in "aeiou")
    strays = int(abs(vowels - Fraction(2, 5) * kept.total()))
    return (
        8 * ("s" in kept)
        - 10 * ("q" in kept and "u" not in kept)
        - 3 * (kept.total() - len(kept))
        - 2 * strays
    )


@settings(derandomize=True, deadline=None, max_examples=10)
@given(small_lists("qsua", 2, 4))
def test_leave_and_an_opponent_on_the_board_agree_with_brute_force(words):
    with saved(words) as path:
        p = Tiles(path, 0, 4, opponent=Opponent(policy="greedy"), policy="leave", bag=counts("qsua" * 9))
        [(outcome, lines)] = narrate(tiles, p)
    board, scores, held, credit = {}, [0, 0], Counter(), Counter()
    for turn in range(2 * p.turns):
        side, rack = turn % 2, Counter(lines[2 * turn].partition("rack ")[2].lower())
        merits = {} if side else {None: 0}  # None is an exchange
        for move in legal_moves(board, rack, words, 15):
            kept = rack - Counter(letter for cell, letter in cells_of(move).items() if cell not in board)
            merits[move] = points_of(move, board, p) + (0 if side else worth_of(kept))
        move, points = read_move(lines[2 * turn + 1]) or (None, 0)
        assert merits[move] == max(merits.values()) if merits else move is None
        board |= cells_of(move) if move else {}
        scores[side] += points
        for letter in [] if side else rack.elements():
            held[letter] += 1
            credit[letter] += points / 7
    assert [outcome.score, outcome.opponent_score] == scores
    assert +Counter(outcome.turns_held) == held
    assert outcome.points == pytest.approx({letter: credit[letter] for letter in outcome.points})


def test_an_opponent_that_sees_nothing_never_scores():
    [(outcome, _)] = narrate(tiles, Tiles(turns=2, opponent=Opponent(policy="greedy", sight=0)))
    assert outcome.score > outcome.opponent_score == 0


@pytest.mark.parametrize(("length", "score"), [(4, 3 * 4), (5, 2 * 10), (6, 2 * 12), (7, 2 * (21 + 50))])
def test_the_opponent_plays_until_its_bag_is_spent(length, score):
    with saved(["a" * length]) as path:
        [(outcome, _)] = narrate(tiles, Tiles(words=path, bag=counts("a" * 14)))
    assert outcome.opponent_score == score


@pytest.mark.parametrize(
    ("p", "message"),
    [
        (Tiles(values=(1, 2)), "values has 2 numbers"),
        (Tiles(bag=(0,) * 26), "bag holds too few"),
        (Tiles(level=5), "Raise level to 10"),
        (Tiles(rack_size=2), "no word for the opponent"),
    ],
)
def test_refusals(p, message):
    with pytest.raises(ValueError, match=message):
        check(p)
