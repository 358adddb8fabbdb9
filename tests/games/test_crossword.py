import re
from collections import Counter
from functools import cache
from itertools import compress, product
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from steelyard.sims import Rng
from steelyard.sims.games.words.crossword import CHINESE, Crossword, check, crossword, draw_pool, prepare
from support.references import Case, check_references
from support.word_games import (
    ACROSS,
    cells_of,
    is_connected,
    listed,
    narrate,
    placements,
    read_board,
    read_move,
    runs,
    saved,
    shift,
    small_lists,
    spell,
)

EASY, HARD = {"target": 6, "attempts": 8}, {"target": 16, "attempts": 16}
IN_ENGLISH = {"language": "en", "level": 20, "min_length": 3, "max_length": 8}


def exact_play(p):
    """The player's means on one grid, summed over every set of clues that it may recall."""
    [(_, lines)] = narrate(crossword, p)
    grid = read_board(lines[-p.size :], "．")
    clues, means = sorted(runs(grid)), Counter()

    @cache
    def fitting(pattern):
        return len(re.findall(f"^{pattern}$", known, re.M))

    known = "\n".join(listed(p.level, CHINESE))
    for recalled in product((False, True), repeat=len(clues)):
        solved, before = set(compress(clues, recalled)), None
        while solved != before:
            before, filled = set(solved), set().union(*solved)
            patterns = {clue: "".join(grid[c] if c in filled else "." for c in clue) for clue in clues}
            solved |= {clue for clue in clues if fitting(patterns[clue]) <= p.shortlist}
        chance = p.recall ** sum(recalled) * (1 - p.recall) ** recalled.count(False)
        means["solved"] += chance * len(solved)
        means["solved_by_crossing"] += chance * (len(solved) - sum(recalled))
        means["complete"] += chance * (len(solved) == len(clues))
    return means


def test_references(tmp_path):
    def case(settings, trials, win, placed, attempts_used):
        return Case(settings, trials, win=win, placed=placed, attempts_used=attempts_used)

    cases = [
        case(EASY, 4000, (0.998, 0.002), (5.997, 0.002), (1.49, 0.03)),
        case({}, 4000, (0.970, 0.005), (9.94, 0.01), (3.12, 0.09)),
        case(HARD, 4000, (0.56, 0.02), (14.66, 0.06), (10.5, 0.2)),
        case(HARD | {"policy": "random"}, 4000, (0.42, 0.02), (14.08, 0.07), (12.4, 0.2)),
        case(HARD | {"alphabet": 9999}, 1000, (0, 0.001), (4.75, 0.04), 16),
        case(HARD | IN_ENGLISH, 300, 1, 16, (1.03, 0.02)),
        Case({"deal": 1}, 20_000, **exact_play(Crossword(deal=1))),
        Case(
            {"deal": 2, "recall": 0.2, "shortlist": 12},
            20_000,
            **exact_play(Crossword(deal=2, recall=0.2, shortlist=12)),
        ),
    ]
    check_references(tmp_path, "crossword", cases)


def test_the_alphabet_keeps_a_pool_well_linked():
    def characters(stock):
        pools = (draw_pool(stock, 180, Rng(1, trial)) for trial in range(100))
        return mean(int((pool.first_use[1:] > pool.first_use[:-1]).sum()) for pool in pools)

    assert len(prepare(Crossword()).lengths) == 1108
    assert characters(prepare(Crossword())) == pytest.approx(129, abs=2)
    assert characters(prepare(Crossword(alphabet=9999))) == pytest.approx(295, abs=3)


def attempts_of(lines):
    attempts = []
    for line in lines:
        if line.startswith("attempt"):
            attempts.append([])
        elif found := read_move(line):
            attempts[-1].append(found[0])
    return attempts


@pytest.mark.parametrize("changes", [HARD, HARD | {"policy": "random"}, HARD | IN_ENGLISH, {"max_length": 2}])
def test_the_runs_of_a_grid_are_exactly_its_words(changes):
    p = Crossword(**changes)
    for outcome, lines in narrate(crossword, p, 8):
        grid = read_board(lines[-p.size :], "." if p.language == "en" else "．")
        words = [word for word, _, _ in max(attempts_of(lines), key=len)]
        assert sorted(spell(run, grid) for run in runs(grid)) == sorted(set(words))
        assert is_connected(grid)
        assert (outcome.placed, outcome.filled) == (len(words), len(grid))
        assert outcome.crossings == len("".join(words)) - len(grid)
        assert p.max_length > 2 or outcome.filled == outcome.placed + 1


def legal_placements(placed, pool, size):
    grid = {cell: character for move in placed for cell, character in cells_of(move).items()}
    legal = []
    for move in placements(set(pool) - {word for word, _, _ in placed}, size):
        (word, start, way), cells = move, cells_of(move)
        covered = cells.keys() & grid.keys()
        parallel = {cell for other in placed if other[2] == way for cell in cells_of(other)}
        clear = [shift(start, way, -1), shift(start, way, len(word))]
        clear += [shift(cell, way[::-1], side) for cell in cells.keys() - covered for side in (-1, 1)]
        agrees = covered and all(grid[cell] == cells[cell] for cell in covered)
        if agrees and not covered & parallel and grid.keys().isdisjoint(clear):
            legal.append(move)
    return legal


@settings(derandomize=True, deadline=None, max_examples=40)
@given(small_lists("aб中de", 2, 4), st.sampled_from(["random", "ranked"]), st.integers(4, 7))
def test_every_placement_agrees_with_brute_force(words, policy, size):
    with saved(words) as path:
        p = Crossword(words=path, max_length=4, size=size, target=7, attempts=3, policy=policy)
        [(outcome, lines)] = narrate(crossword, p)
    attempts = attempts_of(lines)
    assert len(attempts) == outcome.attempts_used and (outcome.win or len(attempts) == 3)
    if policy == "ranked":
        links = {word: sum(not set(word).isdisjoint(other) for other in words) for word in words}
        assert [links[moves[0][0]] for moves in attempts] == sorted(links.values())[::-1][: len(attempts)]
    for moves in attempts:
        assert moves[0][1:] == ((size // 2, (size - len(moves[0][0])) // 2), ACROSS)
        floor = 4 if policy == "ranked" else 2
        for count in range(1, min(len(moves) + 1, p.target)):
            legal = legal_placements(moves[:count], words, size)
            assert bool(legal) == (count < len(moves))
            if legal:
                floor = min(floor, max(len(word) for word, _, _ in legal))
                seen = "".join(word for word, _, _ in moves[:count]) if policy == "ranked" else ""
                merits = {m: sum(c in seen for c in m[0]) for m in legal if len(m[0]) >= floor}
                assert merits[moves[count]] == max(merits.values())


def test_ties_are_even_among_placements():
    words = ["aba", "abc", "cca"]
    with saved(words) as path:
        games = narrate(crossword, Crossword(words=path, size=5, target=2, policy="random"), 1500)
    seconds = [moves[1] for _, lines in games for moves in attempts_of(lines) if moves[0][0] == "aba"]
    assert set(seconds) == set(legal_placements([("aba", (2, 1), ACROSS)], words, 5))
    assert chisquare(list(Counter(seconds).values())).pvalue > 1e-4


@pytest.mark.parametrize(
    ("p", "message"),
    [
        (Crossword(min_length=4), "above max_length"),
        (Crossword(size=2), "above size"),
        (Crossword(language="en", alphabet=1), "Raise alphabet"),
        (Crossword(**IN_ENGLISH, pool=9999, size=200, target=5000), "too long to generate"),
    ],
)
def test_refusals(p, message):
    with pytest.raises(ValueError, match=message):
        check(p)
