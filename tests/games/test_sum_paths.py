import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.sims import Rng
from steelyard.sims.games.numbers._path_solver import Puzzle, fitting_paths, solve
from steelyard.sims.games.numbers._path_table import COVERS, LENGTH, count_layouts, list_paths
from steelyard.sims.games.numbers.sum_paths import (
    SumPaths,
    check,
    cut_sum,
    draw_board,
    plant,
    prepare,
    sum_paths,
)
from support.number_puzzles import SumPuzzle, narrated, read_route
from support.references import Case, check_references

SAMPLER = """
from typing import NamedTuple

import numpy as np

from steelyard.sims.games.numbers._path_sampler import grow_layout
from steelyard.sims.games.numbers._path_table import list_neighbours
from steelyard.sims.games.numbers._routes import cells_of, length_of

BESIDE = list_neighbours(4, 4)


class Cull(NamedTuple):
    longest: int = 8


class Layout(NamedTuple):
    found: bool
    corner_pair: bool
    lengths: np.ndarray


def draw(p: Cull, rng) -> Layout:
    routes, lengths = np.zeros(4, np.int64), np.zeros(17, np.int64)
    found = grow_layout(0xFFFF, BESIDE, 2, p.longest, routes, rng)
    corner_pair = False
    for route in routes:
        lengths[length_of(route)] += 1
        corner_pair = corner_pair or cells_of(route, 4) in (0b11, 0b10001)
    return Layout(found, corner_pair, lengths)
"""


def test_references(tmp_path):
    planted = {"solutions": (74, 1), "draws": 1, "generated": 1}
    special = {"multipliers": 1, "negatives": 2}
    small = {"generator": "random", "rows": 3, "cols": 3}
    cases = [
        Case({}, 2000, win=(0.971, 0.004), moves=(11.7, 0.2), **planted),
        Case({"policy": "random"}, 2000, win=(0.68, 0.02), moves=(29.4, 0.6), **planted),
        Case({"hints": 3}, 2000, win=(0.985, 0.003), moves=(8.7, 0.2), **planted),
        # The reference is 2000 wins in 2000, which is good to about one game.
        Case({"hints": 1, "hint_kind": "path"}, 2000, win=(1, 1 / 2000), moves=(4.73, 0.08), **planted),
        Case(special, 1000, win=(0.55, 0.01), moves=(33.7, 0.5), solutions=(38, 2), draws=1),
        Case(
            {"generator": "random"},
            1000,
            win=(0.84, 0.01),
            moves=(19.2, 0.6),
            solutions=(25, 1),
            draws=(2.18, 0.06),
        ),
        Case(small, 2000, win=(0.997, 0.001), moves=(5.12, 0.06), solutions=(1.42, 0.02), draws=(35.3, 0.9)),
        Case({"rows": 3, "cols": 3, "targets": 2}, 10, generated=0, win=0, moves=0, solutions=0, draws=200),
        Case({"hints": 4, "hint_kind": "path"}, 10, win=1, moves=0),
        Case({"rows": 5, "cols": 5, "targets": 6, "cull_share": 0.25}, 20, generated=1),
        # Every path is walked once, as is every single cell, and the one long path is the only one laid.
        Case({"rows": 1, "cols": 9, "targets": 1, "cull_share": 1, "prune": False}, 2, solver_nodes=81 + 1),
    ]
    check_references(tmp_path, "sum_paths", cases)


@pytest.mark.parametrize(("side", "paths"), [(2, 8 + 8 + 8), (3, 644), (4, 28_496)])
def test_the_number_of_paths(side, paths):
    assert np.count_nonzero(list_paths(side, side)[LENGTH] >= 2) == paths


@pytest.mark.parametrize(
    ("side", "cull_share", "layouts"),
    [
        (2, 1.0, [2, 0, 0, 0]),
        (3, 1.0, [100, 102, 20, 0]),
        (3, 0.5, [0, 74, 20, 0]),
        (4, 1.0, [4240, 19_388, 35_760, 28_828]),
        (4, 0.5, [564, 11_440, 32_628, 28_828]),
    ],
)
def test_the_number_of_layouts(side, cull_share, layouts):
    assert (
        prepare(SumPaths(rows=side, cols=side, cull_share=cull_share)).tables.plantable[2:6, -1].tolist()
        == layouts
    )


def test_layouts_of_one_long_path_and_three_pairs():
    paths = list_paths(4, 4)
    rests = 0xFFFF ^ paths[COVERS, paths[LENGTH] == 10]
    assert count_layouts(4, 4, 2, 2)[3, rests].sum() == 2 * 1276


def assert_even(counts, kinds):
    """A chi-squared statistic within 4 standard deviations of its mean."""
    expected = counts.total() / kinds
    assert len(counts) == kinds
    assert sum((n - expected) ** 2 / expected for n in counts.values()) < kinds + 4 * math.sqrt(2 * kinds)


def test_every_layout_and_direction_is_planted_equally_often():
    p, rng, planted = SumPaths(rows=3, cols=3, targets=3), Rng(), np.zeros(3, int)
    tables, puzzle, counts = prepare(p).tables, draw_board(p, rng), Counter()
    for _ in range(7000):
        assert plant(p, rng, tables, puzzle, planted)
        counts[tuple(planted)] += 1
    assert_even(counts, 74 * 2**3)


def test_the_sampler_is_as_even_as_the_table(tmp_path):
    """The game uses the table on 4x4, so a model of its own runs the sampler there."""
    (tmp_path / "sampler.py").write_text(SAMPLER, "utf-8")
    paths = list_paths(4, 4)
    culled = count_layouts(4, 4, 2, 8)
    # A layout with a path over these cells is that path and a layout of the rest. Each path is listed twice.
    layouts = culled[3, 0xFFFF ^ paths[COVERS]] / 2 / culled[4, -1]
    means = {f"lengths[{n}]": layouts[paths[LENGTH] == n].sum() for n in range(2, 9)}
    corner = layouts[(paths[LENGTH] == 2) & (paths[COVERS] & 1 == 1)].sum()
    check_references(tmp_path, "sampler.py:draw", [Case({}, 4000, found=1, corner_pair=corner, **means)])


def test_a_five_by_five_puzzle_keeps_the_rules():
    p = SumPaths(rows=5, cols=5, targets=7, cull_share=0.2, holes=1, max_moves=5)
    for trial in range(3):
        outcome, lines = narrated(sum_paths, p, trial, prepare(p))
        puzzle = SumPuzzle(lines, p.min_length)
        puzzle.verify(puzzle.printed_solution())
        assert len(puzzle.faces) == 24 and outcome.longest_path <= 4 and outcome.solutions in (1, 2)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(2, 4), st.integers(0, 2), st.integers(0, 1))
def test_neither_pruning_nor_tables_change_the_solutions(trial, targets, negatives, multipliers):
    p = SumPaths(rows=3, cols=3, targets=targets, negatives=negatives, multipliers=multipliers, cull_share=1)
    tables, rng, answer = prepare(p).tables, Rng(1, trial), np.zeros(targets, int)
    puzzle = draw_board(p, rng)
    plant(p, rng, tables, puzzle, answer)
    (pruned, fewer), (fitting, walks) = (fitting_paths(puzzle, tables.beside, 2, on) for on in (True, False))
    assert np.array_equal(pruned, fitting) and fewer <= walks == 644 + 9
    bare = tables._replace(splittable=tables.splittable[:0])
    with_table, without = (
        solve(puzzle, each, fitting, multipliers, 10**9, answer) for each in (tables, bare)
    )
    assert with_table[0] == without[0] > 0


@pytest.mark.parametrize(("tier", "low", "high"), [("easy", 4, 7.99), ("medium", 8, 20)])
def test_a_tier_s_rating_is_the_mean_of_many_plays(tier, low, high):
    p = SumPaths(rows=3, cols=3, targets=3, max_value=3, multipliers=1, tier=tier, deal=1)
    box = prepare(p)
    games = [sum_paths(p, Rng(1, trial), box) for trial in range(100)]
    moves = [game.moves for game in games]
    assert low <= games[0].rating <= high
    assert abs(np.mean(moves) - games[0].rating) <= 4 * np.std(moves) * math.sqrt(2 / 100)


def test_every_way_to_cut_a_sum_is_equally_likely():
    rng, counts = Rng(), Counter()
    puzzle = Puzzle(0b11, np.ones(2, int), np.array([9, -1]), np.zeros(3, int), 2)
    for _ in range(5000):
        assert cut_sum(rng, puzzle)
        counts[tuple(sorted(puzzle.targets))] += 1
    cuts = Counter(tuple(sorted((a, b - a, 8 - b))) for a in range(1, 8) for b in range(a + 1, 8))
    assert set(counts) == set(cuts)
    for parts, ways in cuts.items():
        assert abs(counts[parts] - 5000 * ways / 21) < 4 * math.sqrt(5000 * ways / 21)


@st.composite
def small_settings(draw):
    rows, cols = draw(st.sampled_from([(3, 3), (2, 4), (5, 2), (2, 3), (1, 7)]))
    holes, min_length = draw(st.integers(0, 2)), draw(st.sampled_from([2, 2, 3]))
    targets = draw(st.integers(1, (rows * cols - holes) // min_length))
    return SumPaths(
        rows=rows,
        cols=cols,
        targets=targets,
        min_length=min_length,
        max_value=draw(st.sampled_from([1, 2, 3, 9])),
        holes=holes,
        negatives=draw(st.integers(0, 2)),
        multipliers=draw(st.integers(0, 2)),
        generator=draw(st.sampled_from(["solution_first", "solution_first", "random"])),
        cull_share=draw(st.sampled_from([1.0, 0.7])),
        max_draws=10,
        hints=draw(st.integers(0, targets)),
        hint_kind=draw(st.sampled_from(["cell", "path"])),
        max_moves=draw(st.sampled_from([50, 3])),
        policy=draw(st.sampled_from(["careful", "random"])),
    )


@settings(max_examples=200, derandomize=True, deadline=None)
@given(small_settings(), st.integers(0, 1000))
def test_puzzles_solutions_and_moves_agree_with_brute_force(p, trial):
    check(p)
    outcome, lines = narrated(sum_paths, p, trial, prepare(p))
    if not outcome.generated:
        assert outcome[:5] == (False, 0, False, p.max_draws, 0)
        return
    puzzle = SumPuzzle(lines, p.min_length)
    faces = "".join(puzzle.faces.values())
    assert (len(puzzle.faces), faces.count("-"), faces.count("x")) == (
        p.rows * p.cols - p.holes,
        p.negatives,
        p.multipliers,
    )
    solution = puzzle.printed_solution()
    puzzle.verify(solution)
    lengths = list(map(len, solution))
    assert (outcome.longest_path, outcome.two_cell_paths) == (max(lengths), lengths.count(2))
    assert outcome.solutions == puzzle.count_solutions()
    if p.generator == "solution_first":
        assert max(map(len, solution)) <= p.cull_share * len(puzzle.faces) + 1e-9
        assert sum(line.startswith("hint") for line in lines) == p.hints
    follow_the_bot(p, puzzle, outcome)


def follow_the_bot(p, puzzle, outcome):
    """Each logged move is one that the policy allows, and each erasure comes at a dead end."""
    routes, ties, given, drawn, tried, moves = puzzle.routes(), {}, [], [], [[]], 0

    def options():
        free = set(puzzle.faces).difference(*given, *drawn)
        unmet = Counter(puzzle.targets) - Counter(map(puzzle.total, given + drawn))
        totals = {route: puzzle.total(route) for route in routes if free.issuperset(route)}
        fitting = [
            r for r, total in totals.items() if total in unmet and all(ties.get(c, total) == total for c in r)
        ]
        if p.policy == "random" or not free:
            return fitting
        cell = min(sorted(free), key=lambda cell: sum(cell in route for route in fitting))
        return [route for route in fitting if cell in route and route not in tried[-1]]

    erasing = False
    for line in puzzle.lines:
        route = read_route(line)
        if line.startswith("hint") and p.hint_kind == "cell":
            ties[route[0]] = int(line.split()[-1])
        elif line.startswith("hint"):
            given.append(route)
        elif line.startswith("move"):
            assert route in options()
            assert not (erasing and p.policy == "random" and drawn)
            drawn.append(route)
            tried[-1].append(route)
            tried.append([])
            moves, erasing = moves + 1, False
        elif line.startswith("  erases"):
            assert (erasing and p.policy == "random") or not options()
            assert drawn.pop() == route
            tried.pop()
            erasing = True
    assert outcome.moves == moves <= p.max_moves
    if outcome.win:
        puzzle.verify(given + drawn)
    else:
        assert moves == p.max_moves


@pytest.mark.parametrize(
    ("params", "words"),
    [
        (SumPaths(rows=5, cols=6), "30 cells"),
        (SumPaths(rows=3, cols=3, targets=5), "do not fit"),
        (SumPaths(holes=9), "do not fit"),
        (SumPaths(negatives=9, multipliers=8), "outnumber"),
        (SumPaths(hints=5, hint_kind="path"), "number of paths"),
        (SumPaths(hints=16, holes=1), "number of cells"),
    ],
)
def test_impossible_settings_are_refused(params, words):
    with pytest.raises(ValueError, match=words):
        check(params)
