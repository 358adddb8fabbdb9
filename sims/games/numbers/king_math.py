"""Which puzzles are hard for a person, and how small can the cap be of a solver that verifies them?

A 3x3 board holds digits from 1 to 9, and a target is drawn from 1 to `max_target`. The player walks over
all nine cells once by king's moves, which can be done in 784 ways, and joins the digits in that order with
+, -, *, / and brackets to make the target. Every value on the way must be a whole number no further from
zero than `max_value`. With `factorial`, a value that is not negative may be replaced by its factorial,
unless that would pass `max_value`: such a value is uncalculable.

`dp` tries the paths in random order. For every run of neighbouring digits on a path, shortest first, it
combines the values of each left part with those of its right part, adds their factorials once if those are
allowed, and keeps the `cap` values nearest zero, the positive one first. The whole path keeps all its
values. `random` tries a random path with eight random operators, worked from left to right. `nearest` is a
person who does not plan: it walks a random path, and takes at each digit the operator that brings it nearest
to the target, with ties at random. All stop at the first success, or after `max_tries`.

With `rate`, a puzzle is judged by all its *chains*: the answers that are worked from left to right, without
factorials. Written down, a chain needs a pair of brackets wherever * or / follows + or -.

Left out: digits glued into longer numbers, a leading minus, powers and roots.
"""

import math
from collections.abc import Iterator
from itertools import chain, product
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Range, Rng, log, model
from steelyard.sims.games._deal import NOT_DEALT, Deal, dealer
from steelyard.sims.games.numbers._chains import (
    CELLS,
    LARGEST,
    NO_CHAIN,
    NO_VALUE,
    SIGNS,
    combine,
    rate_chains,
)

FACTORIALS = tuple(math.factorial(value) for value in range(10))  # 10! is above LARGEST
TRIES_SHOWN = 20


class KingMath(NamedTuple):
    digits: Annotated[Literal["distinct", "repeat"], "1 to 9 once each, or any nine digits"] = "distinct"
    max_target: Annotated[int, Range(1, LARGEST), "the largest target"] = 100
    cap: Annotated[int, Range(1, LARGEST), "values that dp keeps for a run of digits"] = 100
    max_value: Annotated[int, Range(9, LARGEST), "how far from zero a value may be"] = 10_000
    factorial: Annotated[bool, "dp may use factorials"] = False
    max_tries: Annotated[int, Range(1, 10_000_000), "paths, or random tries, before giving up"] = 784
    policy: Annotated[Literal["random", "dp", "nearest"], "how to search"] = "dp"
    rate: Annotated[bool, "also try every chain, which is slow"] = False
    deal: Deal = 0


class Outcome(NamedTuple):
    win: Annotated[bool, "the target was made"]
    tries: Annotated[int, "paths or random tries used"]
    covered: Annotated[int, "targets that the first path makes; 0 but for dp"]
    overflows: Annotated[int, "uncalculable factorials, over the first path's runs"]
    easy_paths: Annotated[int | None, "paths with a chain of only +, - and *; needs `rate`"]
    fewest_brackets: Annotated[int | None, "pairs of brackets in the plainest chain, if any; needs `rate`"]
    needs_division: Annotated[bool | None, "there are chains, and all of them divide; needs `rate`"]


class Box(NamedTuple):
    paths: np.ndarray
    dealt: np.ndarray  # the puzzle of `deal`


Play = tuple[bool, int, int, int]  # the first four metrics


class Table(NamedTuple):
    """The run from place i to place j of a path keeps `values[begin[i, j] : end[i, j]]`."""

    values: np.ndarray
    begin: np.ndarray
    end: np.ndarray
    seen: np.ndarray  # at max_value + v, the stamp of the last run that made v; so it is never cleared


def check(p: KingMath) -> None:
    if p.max_target > p.max_value:
        raise ValueError(f"max_target ({p.max_target}) is above max_value ({p.max_value}). Lower it")


def king_paths(p: KingMath) -> np.ndarray:
    """Every path, as a row of cells in scan order."""
    moves = [
        [b for b in range(CELLS) if max(abs(a // 3 - b // 3), abs(a % 3 - b % 3)) == 1] for a in range(CELLS)
    ]
    paths = [[cell] for cell in range(CELLS)]
    for _ in range(CELLS - 1):
        paths = [[*path, cell] for path in paths for cell in moves[path[-1]] if cell not in path]
    return np.array(paths, np.int64)


def prepare(p: KingMath) -> Box:
    return Box(king_paths(p), deal_puzzle(p, dealer(p.deal)) if p.deal else NOT_DEALT)


@model(check=check, prepare=prepare)
def king_math(p: KingMath, rng: Rng, box: Box) -> Outcome:
    puzzle = box.dealt if p.deal else deal_puzzle(p, rng)
    board, target = puzzle[:CELLS], int(puzzle[CELLS])
    log(draw_puzzle, board, target)
    if p.policy == "dp":
        win, tries, covered, overflows = play_by_table(p, rng, box.paths, board, target)
    else:
        win, tries, covered, overflows = play_chains(p, rng, box.paths, board, target)
    if not p.rate:
        return Outcome(win, tries, covered, overflows, None, None, None)
    easy_paths, brackets = rate_chains(box.paths, board, target, p.max_value)
    log("{} paths have a chain without division", easy_paths)
    if brackets == NO_CHAIN:
        return Outcome(win, tries, covered, overflows, easy_paths, None, False)
    return Outcome(win, tries, covered, overflows, easy_paths, brackets, easy_paths == 0)


def deal_puzzle(p: KingMath, rng: Rng) -> np.ndarray:
    """The nine digits in scan order, and then the target."""
    puzzle = np.empty(CELLS + 1, np.int64)
    for cell in range(CELLS):
        puzzle[cell] = cell + 1 if p.digits == "distinct" else rng.between(1, 9)
    rng.shuffle(puzzle[:CELLS])
    puzzle[CELLS] = rng.between(1, p.max_target)
    return puzzle


def play_chains(p: KingMath, rng: Rng, paths: np.ndarray, board: np.ndarray, target: int) -> Play:
    steers = p.policy == "nearest"
    for tries in range(1, p.max_tries + 1):
        path = rng.below(len(paths))
        operators = 0 if steers else rng.below(1 << 16)  # eight of two bits each
        value = int(board[paths[path, 0]])
        for place in range(1, CELLS):
            digit = int(board[paths[path, place]])
            if steers:
                operators |= nearest_operator(value, digit, target, p.max_value, rng) << 2 * (place - 1)
            value = combine(value, operators >> 2 * (place - 1) & 3, digit)
            if abs(value) > p.max_value:
                break
        if value == target:
            log(draw_chain, tries, board, paths[path], operators, target)
            return True, tries, 0, 0
    log("no solution in {} tries", p.max_tries)
    return False, p.max_tries, 0, 0


def nearest_operator(value: int, digit: int, target: int, max_value: int, rng: Rng) -> int:
    chosen, least, ties = 0, 2 * NO_VALUE, 0
    for operator in range(4):
        made = combine(value, operator, digit)
        distance = abs(made - target)
        if abs(made) <= max_value and distance <= least:
            least, ties = distance, ties + 1 if distance == least else 1
            if rng.below(ties) == 0:
                chosen = operator
    return chosen


def play_by_table(p: KingMath, rng: Rng, paths: np.ndarray, board: np.ndarray, target: int) -> Play:
    table = new_table(p)
    untried = np.empty(len(paths), np.int64)
    for path in range(len(paths)):
        untried[path] = path
    digits = np.empty(CELLS, np.int64)
    covered = overflows = 0
    allowed = min(p.max_tries, len(paths))
    for tries in range(1, allowed + 1):
        pick = rng.between(tries - 1, len(paths) - 1)
        path, untried[pick] = untried[pick], untried[tries - 1]
        for place in range(CELLS):
            digits[place] = board[paths[path, place]]
        uncalculable = fill_table(p, table, digits, target, tries)
        reached = False
        for i in range(table.begin[0, CELLS - 1], table.end[0, CELLS - 1]):
            value = int(table.values[i])
            reached |= value == target
            covered += tries == 1 and 1 <= value <= p.max_target
        if tries == 1:
            overflows = uncalculable
        if reached:
            log(draw_answer, tries, paths[path], table, digits, target)
            return True, tries, covered, overflows
        if tries <= TRIES_SHOWN:
            log("try {}: the digits {} do not make {}", tries, digits, target)
    log("no solution in {} tries", allowed)
    return False, allowed, covered, overflows


def new_table(p: KingMath) -> Table:
    span = 2 * p.max_value + 1
    room = 44 * min(p.cap, span) + span + 1  # 44 capped runs, and the one being built
    return Table(
        np.empty(room, np.int32),
        np.empty((CELLS, CELLS), np.int64),
        np.empty((CELLS, CELLS), np.int64),
        np.zeros(span, np.int32),
    )


def fill_table(p: KingMath, table: Table, digits: np.ndarray, target: int, tries: int) -> int:
    """Build the values of every run. The count of uncalculable ones is returned, and is whole at try 1."""
    values, seen = table.values, table.seen
    begin = overflows = 0
    for length in range(1, CELLS + 1):
        for first in range(CELLS - length + 1):
            last = first + length - 1
            stamp = (tries * CELLS + first) * CELLS + last
            if length == 1:
                values[begin] = digits[first]
                seen[p.max_value + digits[first]] = stamp
                end = begin + 1
            else:
                low, high = values_needed(p, length, target, tries)
                end = combine_parts(table, first, last, begin, stamp, low, high)
            if p.factorial:
                for i in range(begin, end):  # the range is fixed here, so no factorial is taken twice
                    value = int(values[i])
                    if value >= len(FACTORIALS) or (value >= 0 and FACTORIALS[value] > p.max_value):
                        overflows += 1
                    elif value >= 0 and seen[p.max_value + FACTORIALS[value]] != stamp:
                        seen[p.max_value + FACTORIALS[value]] = stamp
                        values[end] = FACTORIALS[value]
                        end += 1
            if end - begin > p.cap and length < CELLS:
                end, value = begin, 0
                while end - begin < p.cap:
                    values[end] = value
                    end += int(seen[p.max_value + value] == stamp)
                    value = -value if value > 0 else 1 - value  # 0, 1, -1, 2, -2, ...
            table.begin[first, last], table.end[first, last] = begin, end
            begin = end
    return overflows


def values_needed(p: KingMath, length: int, target: int, tries: int) -> tuple[int, int]:
    """Once a run has every value in this range, further ones would change nothing."""
    if p.factorial and tries == 1:  # each counts towards `overflows`
        return -p.max_value, p.max_value
    if length < CELLS:
        return -min((p.cap - 1) // 2, p.max_value), min(p.cap // 2, p.max_value)
    return 1 if tries == 1 else target, p.max_target if tries == 1 else target


def combine_parts(table: Table, first: int, last: int, end: int, stamp: int, low: int, high: int) -> int:
    """Append the values that a run's splits make, once each, until all from `low` to `high` are there.

    Returns the new `end`.
    """
    values, seen = table.values, table.seen
    max_value = len(seen) // 2
    for split in range(first, last):
        rights = range(table.begin[split + 1, last], table.end[split + 1, last])
        for i in range(table.begin[first, split], table.end[first, split]):
            a = int(values[i])
            for j in rights:
                b = int(values[j])
                for operator in range(4):
                    value = combine(a, operator, b)
                    if abs(value) <= max_value:
                        values[end] = value  # stays only if it is new; faster than a branch
                        end += int(seen[max_value + value] != stamp)
                        seen[max_value + value] = stamp
            while seen[max_value + low] == stamp:
                if low == high:
                    return end
                low += 1
    return end


def expression(table: Table, digits: np.ndarray, first: int, last: int, value: int) -> str:
    """How a run makes one of its values, traced back through the table."""

    def kept(i: int, j: int) -> list[int]:
        return table.values[table.begin[i, j] : table.end[i, j]].tolist()

    def ways(wanted: int) -> Iterator[str]:
        if first == last and digits[first] == wanted:
            yield str(wanted)
        for split in range(first, last):
            for a, b, operator in product(kept(first, split), kept(split + 1, last), range(4)):
                if combine(a, operator, b) == wanted:
                    left = expression(table, digits, first, split, a)
                    yield f"({left} {SIGNS[operator]} {expression(table, digits, split + 1, last, b)})"

    factorials = (f"{way}!" for root, made in enumerate(FACTORIALS) if made == value for way in ways(root))
    return next(chain(ways(value), factorials))


def draw_grid(cells: np.ndarray) -> str:
    return "\n".join("  " + " ".join(map(str, row)) for row in cells.reshape(3, 3))


def draw_puzzle(board: np.ndarray, target: int) -> str:
    return f"puzzle: make {target}\n{draw_grid(board)}"


def draw_solution(tries: int, path: np.ndarray, text: str, target: int) -> str:
    bare = text[1:-1] if text.endswith(")") else text
    order = draw_grid(np.argsort(path) + 1)
    return f"solution, at try {tries}: visit the cells in this order\n{order}\n  {bare} = {target}"


def draw_answer(tries: int, path: np.ndarray, table: Table, digits: np.ndarray, target: int) -> str:
    return draw_solution(tries, path, expression(table, digits, 0, CELLS - 1, target), target)


def draw_chain(tries: int, board: np.ndarray, path: np.ndarray, operators: int, target: int) -> str:
    text = str(board[path[0]])
    for place, cell in enumerate(path[1:]):
        text = f"({text} {SIGNS[operators >> 2 * place & 3]} {board[cell]})"
    return draw_solution(tries, path, text, target)
