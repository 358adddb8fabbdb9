import math
import re
import statistics

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.sims import Rng
from steelyard.sims.game_log import recording
from steelyard.sims.games.board import _bubble_grid as hexes
from steelyard.sims.games.board._bubble_grid import AIMS, EMPTY, STONE, WALL, new_grid, trace_paths
from steelyard.sims.games.board.bubbles import (
    Boss,
    Bubbles,
    any_best,
    bubbles,
    check,
    fill,
    prepare,
    push_row,
    throw_stones,
    weigh_aims,
)
from support.references import Case, check_references

H = math.sqrt(3) / 2


def centres(grid):
    """By slot, in scan order."""
    return {
        slot: (slot % grid.width / 2, 0.5 + (slot // grid.width - 1) * H)
        for slot in range(len(grid.slots))
        if grid.slots[slot] != WALL
    }


def linked(at, start, among):
    group = edge = set(start)
    while edge := {a for a in among - group if any(math.dist(at[a], at[b]) < 1.01 for b in edge)}:
        group = group | edge
    return group


def hanging(at, taken):
    return linked(at, [slot for slot in taken if at[slot][1] == 0.5], taken)


def shoot(grid, angle, color):
    """The cell, the group and the dropped bubbles of a shot, straight from the rules."""
    at = centres(grid)
    taken = {slot for slot in at if grid.slots[slot] != EMPTY}
    x, y, dx = grid.cols / 2, 0.5 + (grid.rows + 1) * H, 0.2 * math.sin(angle)
    while y > 0.5 and all(math.dist((x, y), at[slot]) >= 0.9 for slot in taken):
        x, y = x + dx, y - 0.2 * math.cos(angle)
        if (wall := min(max(x, 0.5), grid.cols - 0.5)) != x:
            x, dx = 2 * wall - x, -dx
    cell = min((s for s in at if s not in taken), key=lambda s: round(math.dist((x, y), at[s]) ** 2, 9))
    group = linked(at, [cell], {slot for slot in taken if grid.slots[slot] == color})
    return cell, group, taken - group - hanging(at, taken - group) if len(group) >= 3 else set()


def test_references(tmp_path):
    boss = {"mode": "boss"}
    cases = [
        Case({"policy": "random"}, 10_000, win=(0, 1 / 10_000), shots=(22.90, 0.07), score=(77.0, 0.8)),
        Case({}, 1500, win=(1, 1 / 3000), shots=(56.2, 0.3), score=(1218, 3), boss_hp_left=0),
        Case(
            {**boss, "policy": "random"}, 10_000, win=(0.007, 0.001), shots=(14.26, 0.03), score=(49.9, 0.6)
        ),
        Case(boss, 3000, win=(1, 1 / 5000), shots=(11.36, 0.05), score=(256.7, 0.7)),
    ]
    check_references(tmp_path, "bubbles", cases)


def test_the_opening_fills_85_percent_of_63_cells():
    grid, rng, counts = new_grid(12, 11), Rng(1), []
    fill(grid, 6, 1.0, 6, rng)
    assert (len(centres(grid)), np.sum(grid.slots >= 0)) == (126, 63)
    for _ in range(300):
        for row in range(6):
            hexes.lay_row(grid, row, True, 0.85, 6, rng)
        counts.append(int(np.sum(grid.slots >= 0)))
    assert abs(statistics.mean(counts) - 53.55) < 4 * math.sqrt(63 * 0.85 * 0.15 / len(counts))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 10**6), st.integers(2, 7), st.integers(0, 4), st.integers(0, 2), st.integers(0, 3))
def test_shots_agree_with_brute_force(seed, cols, start_rows, pushes, stones):
    p, rng = Bubbles(rows=7, cols=cols), Rng(seed)
    grid, paths = new_grid(p.rows, cols), trace_paths(p.rows, cols)
    fill(grid, start_rows, 0.7, 3, rng)
    for _ in range(pushes):
        push_row(grid, 3, rng)
    throw_stones(grid, stones, rng)
    at = centres(grid)
    taken = {slot for slot in at if grid.slots[slot] != EMPTY}
    assert hanging(at, taken) == taken

    cells, weighed, worths = np.zeros(AIMS, np.int64), np.zeros(AIMS, np.int64), []
    hexes.follow_aims(grid, paths, cells)
    for aim in range(AIMS):
        angle = 0.12 * (aim - 11)
        cell, group, dropped = shoot(grid, angle, 0)
        assert cells[aim] == hexes.fly(grid, angle) == cell
        left = len(taken - group - dropped) if len(group) >= 3 else 0
        assert hexes.try_landing(grid, cell, 0) == (len(group), left)
        points = 10 * len(group) + 20 * len(dropped) if len(group) >= 3 else 0
        worths.append((points, len(group), -at[cell][1]))
    weigh_aims(p, grid, 0, len(taken), cells, weighed)
    assert [worth == max(weighed) for worth in weighed] == [worth == max(worths) for worth in worths]
    assert worths[any_best(weighed, rng)] == max(worths)
    angle = 2.8 * (rng.random() - 0.5)
    assert hexes.fly(grid, angle) == shoot(grid, angle, 0)[0]


def test_a_push_keeps_each_rows_length():
    grid = new_grid(5, 3)
    fill(grid, 1, 1.0, 1, Rng(1))
    push_row(grid, 1, Rng(1))
    assert hexes.draw_grid(grid).splitlines() == ["     0 0", "    0 0 0"]
    assert len(centres(grid)) == 2 + 3 + 2 + 3 + 2


def test_stones_spare_the_bottom_row():
    grid = new_grid(5, 3)
    fill(grid, 0, 0.0, 1, Rng(1))
    throw_stones(grid, 100, Rng(1))
    assert (np.sum(grid.slots == STONE), np.sum(grid.slots == EMPTY)) == (10, 3)


def test_twenty_pops_kill_the_boss():
    for cols, hp_left in [(19, 0), (18, 5)]:
        p = Bubbles(mode="boss", colors=1, start_rows=1, cols=cols, density=1.0, max_shots=1)
        assert bubbles(p, Rng(1), prepare(p)) == (not hp_left, 1, 10 * (cols + 1), cols + 1, 0, hp_left)


def test_the_boss_acts_once_for_each_period_passed():
    # 3 x 0.1 is a hair above 0.3 in floating point, and must still count.
    p = Bubbles(mode="boss", boss=Boss(hp=1000, period=0.1), seconds_per_shot=0.3, max_shots=1)
    with recording() as lines:
        bubbles(p, Rng(1), prepare(p))
    acts = [line.split()[2] for line in lines if "the boss" in line]
    assert acts == ["pushes", "throws", "pushes"]


@pytest.mark.parametrize("fps", [60, 144])
def test_the_boss_acts_while_a_shot_flies(fps):
    boss = Boss(hp=1000, period=0.1, stones=0)
    p = Bubbles(mode="boss", rows=30, boss=boss, seconds_per_shot=0, max_shots=1, fps=fps)
    with recording() as lines:
        bubbles(p, Rng(1), prepare(p))
    angle, row = re.search(r"at (\S+) rad lands in \((\d+)", "\n".join(lines)).groups()
    pixels = (31 - int(row)) * 3**0.5 / 2 / math.cos(float(angle)) * 40
    assert sum("the boss" in line for line in lines) == int(pixels / 7 / fps / 0.1)


@pytest.mark.parametrize(("min_group", "popped"), [(12, 12), (13, 0)])
def test_a_group_pops_from_min_group_on(min_group, popped):
    p = Bubbles(colors=1, start_rows=1, density=1.0, max_shots=1, min_group=min_group)
    assert bubbles(p, Rng(1), prepare(p)).popped == popped


@pytest.mark.parametrize("radius", [0.8, 1.0])
def test_a_shot_lands_in_an_empty_cell_at_any_hit_radius(radius):
    grid, paths, cells = new_grid(12, 11, contact=radius), trace_paths(12, 11, radius), np.zeros(AIMS, int)
    for trial in range(5):
        fill(grid, 8, 0.6, 3, Rng(1, trial))
        hexes.follow_aims(grid, paths, cells)
        assert cells.tolist() == [hexes.fly(grid, hexes.angle_of(aim)) for aim in range(AIMS)]
        assert set(grid.slots[cells]) == {EMPTY}


def test_a_boss_grid_without_colours_is_laid_afresh():
    p = Bubbles(mode="boss", colors=1, start_rows=1, density=1.0, boss=Boss(hp=1000), max_shots=2)
    assert bubbles(p, Rng(1), prepare(p)).popped > 12 + 20
    p = p._replace(boss=Boss(hp=1000, refill_rows=2, refill_density=1.0))
    assert bubbles(p, Rng(1), prepare(p)).popped == 12 + 22


def test_a_shaky_hand_scores_less():
    paths = prepare(Bubbles())
    steady, shaky = (
        sum(bubbles(Bubbles(aim_sd=sd, max_shots=8), Rng(1, trial), paths).score for trial in range(10))
        for sd in (0.0, 0.5)
    )
    assert shaky < steady / 2


@pytest.mark.parametrize(
    ("p", "message"),
    [
        (Bubbles(start_rows=12), "reaches the bottom row"),
        (Bubbles(mode="boss", rows=4, start_rows=2), "Raise rows"),
        (Bubbles(mode="boss", boss=Boss(period=0)), "never stops acting"),
        (Bubbles(rows=100, cols=100, max_shots=100_000), "too long"),
    ],
)
def test_refusals(p, message):
    with pytest.raises(ValueError, match=message):
        check(p)
