"""How do colours, the move budget and obstacles set the score and the clear rate, and how much is skill?

A move swaps two neighbouring tiles so that three or more of a colour line up. Matched tiles clear, the rest
fall, and new ones drop in, which may match again: a tile cleared in round k of a move scores k times
`points`. A board with no legal swap is dealt again. `classic` plays every move and is won at `target_score`.
`obstacle` is won by removing every obstacle. A jelly goes when its cell clears. A lock keeps its tile from
being swapped, and goes when its cell or a neighbour clears. A stone holds no tile, stops tiles falling past
it, and goes on the second round in which a neighbour clears. A move of 100 rounds ends in a new deal.
A `deal` fixes the opening board and its obstacles, and not the tiles that drop in.

`random` plays any legal swap. `greedy` sees only a swap's first round, and takes the most obstacle hits, then
the most tiles, with ties at random.

Left out: special tiles, boosters, designed layouts, and any planning for cascades.
"""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Range, Rng, log, model
from steelyard.sims.games._deal import NOT_DEALT, Deal, dealer
from steelyard.sims.games.board._cascade import (
    BARE,
    JELLY,
    LOCK,
    NO_TILE,
    STONE,
    Board,
    cell_at,
    check_board,
    choose_swap,
    deal,
    describe_swap,
    draw_board,
    find_swaps,
    load_board,
    new_board,
    play_swap,
    save_board,
)


class Obstacles(NamedTuple):
    stones: Annotated[int, Range(0), "cells without a tile, which take two hits"] = 5
    locks: Annotated[int, Range(0), "cells that cannot be swapped until hit"] = 4
    jellies: Annotated[int, Range(0), "cells that must be cleared once"] = 12


class Match3(NamedTuple):
    mode: Annotated[Literal["classic", "obstacle"], "reach a score, or remove the obstacles"] = "classic"
    rows: Annotated[int, Range(1, 100), "height of the board"] = 8
    cols: Annotated[int, Range(1, 100), "width of the board"] = 8
    colors: Annotated[int, Range(3, 100), "colours of tile"] = 6
    moves: Annotated[int, Range(0, 100_000), "the move budget"] = 30
    points: Annotated[int, Range(0, 1_000_000), "for a tile cleared in a move's first round"] = 10
    target_score: Annotated[int, Range(0), "score that wins a classic game"] = 3000
    max_shuffles: Annotated[int, Range(0, 10_000), "new deals before a board with no swap ends the game"] = 50
    obstacles: Obstacles = Obstacles()
    policy: Annotated[Literal["random", "greedy"], "how the bot picks a swap"] = "greedy"
    deal: Deal = 0


class Outcome(NamedTuple):
    win: Annotated[bool, "the target score was reached, or no obstacle is left"]
    score: Annotated[int, "points at the end"]
    moves_used: Annotated[int, "swaps played"]
    rounds: Annotated[int, "rounds of clearing in the whole game"]
    shuffles: Annotated[int, "new deals for want of a legal swap"]
    hits_left: Annotated[int, "hits that the obstacles still need; 0 in classic"]
    longest_cascade: Annotated[int, "most rounds of one move"]
    first_dead_board: Annotated[float, "moves played before the first board with no swap, or never"]


def check(p: Match3) -> None:
    check_board(p.rows, p.cols, p.moves, p.max_shuffles)
    if p.mode == "obstacle" and sum(p.obstacles) > p.rows * p.cols:
        raise ValueError(
            f"{sum(p.obstacles)} obstacles do not fit on {p.rows * p.cols} cells. "
            "Lower obstacles.stones, obstacles.locks or obstacles.jellies"
        )


def prepare(p: Match3) -> np.ndarray:
    if not p.deal:
        return NOT_DEALT
    board = new_board(p.rows, p.cols, p.colors)
    set_up(board, p, dealer(p.deal))
    return save_board(board)


@model(check=check, prepare=prepare)
def match3(p: Match3, rng: Rng, dealt: np.ndarray = NOT_DEALT) -> Outcome:
    board = new_board(p.rows, p.cols, p.colors)
    if p.deal:
        load_board(board, dealt)
    else:
        set_up(board, p, rng)
    hits_left = sum(board.hits)
    if p.mode == "obstacle":
        log("# is a stone, ! a lock and ~ a jelly, with one sign for each hit needed")
    log(draw_board, board)

    score = moves_used = rounds = shuffles = longest_cascade = 0
    first_dead_board = math.inf
    while moves_used < p.moves:
        swaps, deals = find_swaps(board, p.max_shuffles, rng)
        shuffles += deals
        if deals > 0 or swaps == 0:
            first_dead_board = min(first_dead_board, float(moves_used))
        if deals > 0:
            log(draw_board, board)
        if swaps == 0:
            log("no legal swap: the game ends")
            break
        a, b = choose_swap(board, swaps, p.policy == "greedy", rng)
        moves_used += 1
        log(describe_swap, board, moves_used, a, b)
        cascade, tiles, hits, _ = play_swap(board, a, b, rng)
        rounds += cascade
        longest_cascade = max(longest_cascade, cascade)
        score += p.points * tiles
        hits_left -= hits
        log("  score {}, hits left {}" if p.mode == "obstacle" else "  score {}", score, hits_left)
        log(draw_board, board)
        if p.mode == "obstacle" and hits_left == 0:
            break
    win = hits_left == 0 if p.mode == "obstacle" else score >= p.target_score
    log("won" if win else "lost")
    return Outcome(win, score, moves_used, rounds, shuffles, hits_left, longest_cascade, first_dead_board)


def set_up(board: Board, p: Match3, rng: Rng) -> None:
    if p.mode == "obstacle":
        place_obstacles(board, p.obstacles, rng)
    deal(board, rng)


def place_obstacles(board: Board, obstacles: Obstacles, rng: Rng) -> None:
    """Put each on a random bare cell."""
    for cover, count in ((STONE, obstacles.stones), (LOCK, obstacles.locks), (JELLY, obstacles.jellies)):
        while count > 0:
            cell = cell_at(rng.below(board.rows), rng.below(board.cols), board.width)
            if board.covers[cell] == BARE:
                board.covers[cell] = cover
                board.hits[cell] = 2 if cover == STONE else 1
                if cover == STONE:
                    board.tiles[cell] = NO_TILE
                count -= 1
