"""How many shots does a board or a boss last, and how much do aim and the boss's tempo matter?

Bubbles hang from the ceiling of a hexagonal grid. A shot has one of the colours still on the board, leaves at
one of 23 angles give or take `aim_sd`, bounces off the walls, and settles in the empty cell nearest to where
it first touches. If it makes a group of `min_group` or more of its colour they pop, and whatever no longer
hangs from the ceiling drops. A bubble in the bottom row loses. `classic` is won by clearing the grid. In
`boss`, popped and dropped bubbles hurt a boss, who acts every `boss.period` seconds: first it pushes in a
full row from the top, next time it throws stones, which drop but never pop, and so on in turn. A boss's grid
that runs out of colours is laid afresh. With an `fps`, the boss's clock also runs while a shot flies, so a
faster screen gives the player more shots. A `deal` fixes the opening grid, and not the colours of the shots.

`random` shoots at any angle. `greedy` tries them all with a steady hand and takes the most points, then the
largest group of the shot's colour, then the highest cell, with ties at random.

Left out: seeing or swapping in the next bubble, special bubbles, and a ceiling that sinks in `classic`.
"""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log, model
from steelyard.sims.games._deal import NOT_DEALT, Deal, dealer
from steelyard.sims.games.board._bubble_grid import (
    AIMS,
    CONTACT,
    EMPTY,
    MAX_COLORS,
    MAX_CONTACT,
    MIN_GROUP,
    STONE,
    TOLERANCE,
    WALL,
    Grid,
    Paths,
    angle_of,
    draw_grid,
    find_hanging,
    flight_length,
    fly,
    follow_aims,
    has_long_top,
    keep_only,
    lay_row,
    neighbour_steps,
    new_grid,
    trace_paths,
    try_landing,
)

MAX_ANGLE = math.pi / 2 - 0.15
MAX_WORK = 10**8


class Boss(NamedTuple):
    hp: Annotated[int, Range(1, 10**12), "hit points"] = 100
    pop_damage: Annotated[int, Range(0, 1_000_000), "from a popped bubble"] = 5
    drop_damage: Annotated[int, Range(0, 1_000_000), "from a dropped bubble"] = 2
    period: Annotated[float, Range(0), "seconds between the boss's acts"] = 9.0
    stones: Annotated[int, Range(0, 10_000), "stones in a throw"] = 2
    refill_rows: Annotated[int, Range(1, 99), "rows of a grid that is laid afresh"] = 4
    refill_density: Annotated[float, Range(0, 1), "chance that a cell of those rows has a bubble"] = 0.8


class Bubbles(NamedTuple):
    mode: Annotated[Literal["classic", "boss"], "clear the grid, or beat a boss"] = "classic"
    rows: Annotated[int, Range(2, 100), "height of the grid"] = 12
    cols: Annotated[int, Range(2, 100), "cells in a long row"] = 11
    colors: Annotated[int, Range(1, MAX_COLORS), "colours of bubble"] = 6
    start_rows: Annotated[int, Range(0, 99), "rows with bubbles at the start"] = 6
    density: Annotated[float, Range(0, 1), "chance that a cell of those rows has a bubble"] = 0.85
    pop_points: Annotated[int, Range(0, 1_000_000), "for a popped bubble"] = 10
    drop_points: Annotated[int, Range(0, 1_000_000), "for a dropped bubble"] = 20
    boss: Boss = Boss()
    seconds_per_shot: Annotated[float, Range(0), Assumption(), "the player's pace"] = 2.0
    aim_sd: Annotated[float, Range(0, 100), Assumption(), "standard deviation of the aim, in radians"] = 0.0
    max_shots: Annotated[int, Range(1, 100_000), "shots before the player gives up"] = 300
    policy: Annotated[Literal["random", "greedy"], "how the bot picks an angle"] = "greedy"
    min_group: Annotated[int, Range(2, 1000), "fewest bubbles that pop"] = MIN_GROUP
    hit_radius: Annotated[float, Range(0.8, MAX_CONTACT), "diameters from a bubble at which a shot stops"] = (
        CONTACT
    )
    fps: Annotated[float, Range(0), "frames a second; at 0 a shot takes no time to fly"] = 0.0
    shot_speed: Annotated[float, Range(0.001), "of a shot, in pixels a frame"] = 7.0
    diameter: Annotated[float, Range(0, 1e6), "of a bubble, in pixels"] = 40.0
    deal: Deal = 0


class Outcome(NamedTuple):
    win: Annotated[bool, "the grid is clear, or the boss is dead"]
    shots: Annotated[int, "bubbles fired"]
    score: Annotated[int, "points at the end"]
    popped: Annotated[int, "bubbles popped, fired ones included"]
    dropped: Annotated[int, "bubbles and stones dropped"]
    boss_hp_left: Annotated[int, "0 if the boss died, and in classic"]


class Box(NamedTuple):
    paths: Paths
    dealt: np.ndarray  # the slots of `deal`


def check(p: Bubbles) -> None:
    if p.start_rows >= p.rows:
        raise ValueError(f"start_rows ({p.start_rows}) reaches the bottom row. Keep it below rows ({p.rows})")
    if p.mode == "boss" and p.rows <= p.boss.refill_rows:
        raise ValueError(
            f"a boss refills {p.boss.refill_rows} rows, which would lose at once. Raise rows above that"
        )
    if p.mode == "boss" and p.boss.period == 0:
        raise ValueError("with a boss.period of 0 the boss never stops acting. Raise it")
    if p.rows * p.cols * p.max_shots > MAX_WORK:
        raise ValueError(
            f"{p.max_shots} shots on a grid of {p.rows} x {p.cols} could take too long. "
            f"Lower one of them until rows x cols x max_shots is at most {MAX_WORK:,}"
        )


def prepare(p: Bubbles) -> Box:
    dealt = NOT_DEALT
    if p.deal:
        grid = new_grid(p.rows, p.cols)
        fill(grid, p.start_rows, p.density, p.colors, dealer(p.deal))
        dealt = grid.slots
    return Box(trace_paths(p.rows, p.cols, p.hit_radius), dealt)


@model(check=check, prepare=prepare)
def bubbles(p: Bubbles, rng: Rng, box: Box) -> Outcome:
    grid = new_grid(p.rows, p.cols, p.min_group, p.hit_radius)
    if p.deal:
        for slot in range(len(box.dealt)):
            grid.slots[slot] = box.dealt[slot]
    else:
        fill(grid, p.start_rows, p.density, p.colors, rng)
    log(draw_grid, grid)
    boss_hp = p.boss.hp if p.mode == "boss" else 0
    cells, worths = np.zeros(AIMS, np.int64), np.zeros(AIMS, np.int64)  # by aim
    shots = score = popped = dropped = acts = 0
    flying_seconds = 0.0
    win = lost = False
    while not (win or lost) and shots < p.max_shots:
        shots += 1
        count, present = survey(grid)
        color = rng.below(p.colors)
        while present and not present >> color & 1:
            color = rng.below(p.colors)
        follow_aims(grid, box.paths, cells)
        if p.policy == "greedy":
            weigh_aims(p, grid, color, count, cells, worths)
        aim = any_best(worths, rng)  # to the random bot, all are worth 0
        angle, cell = angle_of(aim), cells[aim]
        if p.aim_sd > 0:
            angle = min(max(rng.normal(angle, p.aim_sd), -MAX_ANGLE), MAX_ANGLE)
            cell = fly(grid, angle)
        if p.fps > 0:
            flying_seconds += flight_length(grid, angle, cell) * p.diameter / (p.shot_speed * p.fps)
        log(describe_shot, grid, shots, color, aim, cell)

        group, hanging = try_landing(grid, cell, color)
        pops = drops = 0
        if group >= p.min_group:
            pops, drops = group, count + 1 - group - hanging
            keep_only(grid, group, hanging)
        else:
            grid.slots[cell] = color
        popped += pops
        dropped += drops
        score += p.pop_points * pops + p.drop_points * drops
        boss_hp = max(0, boss_hp - p.boss.pop_damage * pops - p.boss.drop_damage * drops)
        if pops > 0:
            log("  {} pop and {} drop, score {}", pops, drops, score)
            if p.mode == "boss":
                log("  boss at {}", boss_hp)
            log(draw_grid, grid)
        win = boss_hp == 0 if p.mode == "boss" else pops + drops == count + 1
        lost = not win and reaches_bottom(grid)

        if p.mode == "boss" and not (win or lost):
            if survey(grid)[1] == 0:
                fill(grid, p.boss.refill_rows, p.boss.refill_density, p.colors, rng)
                log("  no colour is left: the grid is laid afresh")
                log(draw_grid, grid)
            clock = shots * p.seconds_per_shot + flying_seconds
            while not lost and (acts + 1) * p.boss.period <= clock + TOLERANCE:
                acts += 1
                if acts % 2 == 1:
                    push_row(grid, p.colors, rng)
                    lost = reaches_bottom(grid)
                else:
                    throw_stones(grid, p.boss.stones, rng)
                log("  the boss pushes in a row" if acts % 2 == 1 else "  the boss throws stones")
                log(draw_grid, grid)
    log("won" if win else "lost: a bubble is in the bottom row" if lost else "lost: out of shots")
    if not win:
        log(draw_grid, grid)
    return Outcome(win, shots, score, popped, dropped, boss_hp)


def fill(grid: Grid, rows: int, density: float, colors: int, rng: Rng) -> None:
    """Start the grid over, with bubbles in its top `rows`."""
    for row in range(grid.rows):
        lay_row(grid, row, True, density if row < rows else 0.0, colors, rng)
    keep_only(grid, 0, find_hanging(grid, 0))


def survey(grid: Grid) -> tuple[int, int]:
    """The number of bubbles and stones, and a bit for each colour among them."""
    slots = grid.slots
    count = present = 0
    for slot in range(len(slots)):
        content = int(slots[slot])
        count += int(content > EMPTY)
        present |= 1 << (content - WALL)
    return count, present >> -WALL


def reaches_bottom(grid: Grid) -> bool:
    for slot in range(grid.rows * grid.width, (grid.rows + 1) * grid.width):
        if grid.slots[slot] > EMPTY:
            return True
    return False


def weigh_aims(p: Bubbles, grid: Grid, color: int, count: int, cells: np.ndarray, worths: np.ndarray) -> None:
    """Fill `worths` for a grid of `count` bubbles. Many aims end in one cell, which is weighed only once."""
    for aim in range(AIMS):
        earlier = 0
        while cells[earlier] != cells[aim]:
            earlier += 1
        if earlier < aim:
            worths[aim] = worths[earlier]
            continue
        group, hanging = try_landing(grid, cells[aim], color)
        points = 0
        if group >= p.min_group:
            points = p.pop_points * group + p.drop_points * (count + 1 - group - hanging)
        height = grid.rows - cells[aim] // grid.width
        worths[aim] = (points * (count + 2) + group) * grid.rows + height


def any_best(worths: np.ndarray, rng: Rng) -> int:
    best = 0
    for aim in range(AIMS):
        best = max(best, worths[aim])
    while True:
        aim = rng.below(AIMS)
        if worths[aim] == best:
            return aim


def push_row(grid: Grid, colors: int, rng: Rng) -> None:
    slots, width = grid.slots, grid.width
    top_was_long = has_long_top(grid)
    for slot in range((grid.rows + 1) * width - 1, 2 * width - 1, -1):
        slots[slot] = slots[slot - width]
    lay_row(grid, 0, not top_was_long, 1.0, colors, rng)


def throw_stones(grid: Grid, stones: int, rng: Rng) -> None:
    """Each sticks to the ceiling or to something that hangs, and never in the bottom row."""
    slots, width = grid.slots, grid.width
    for _ in range(stones):
        count = 0
        for cell in range(width, grid.rows * width):
            if slots[cell] == EMPTY:
                sticks = cell < 2 * width
                for step in neighbour_steps(width):
                    sticks |= slots[cell + step] > EMPTY
                grid.found[count] = cell
                count += int(sticks)
        if count == 0:
            return
        slots[grid.found[rng.below(count)]] = STONE


def describe_shot(grid: Grid, shot: int, color: int, aim: int, cell: int) -> str:
    row, col = cell // grid.width - 1, (cell % grid.width - 1) // 2
    sign = np.base_repr(color, MAX_COLORS).lower()
    return f"shot {shot}: colour {sign} at {angle_of(aim):+.2f} rad lands in ({row}, {col})"
