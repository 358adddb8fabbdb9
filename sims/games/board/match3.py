"""How do colours, the move budget and obstacles set the score and the clear rate, and how much is skill?

A move swaps two neighbouring tiles so that three or more of a colour line up. Matched tiles clear, the rest
fall, and new ones drop in, which may match again: a tile cleared in round k of a move scores k times
`points`. A board with no legal swap is dealt again. `classic` plays every move and is won at `target_score`.
`obstacle` is won by removing every obstacle. A jelly goes when its cell clears. A lock keeps its tile from
being swapped, and goes when its cell or a neighbour clears. A stone holds no tile, stops tiles falling past
it, and goes on the second round in which a neighbour clears. A move of 100 rounds ends in a new deal.

`random` plays any legal swap. `greedy` sees only a swap's first round, and takes the most obstacle hits, then
the most tiles, with ties at random.

Left out: special tiles, boosters, designed layouts, and any planning for cascades.
"""

from typing import Annotated, Literal, NamedTuple

from steelyard.sims import Range, Rng, log, model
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
    new_board,
    play_swap,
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


class Outcome(NamedTuple):
    win: Annotated[bool, "the target score was reached, or no obstacle is left"]
    score: Annotated[int, "points at the end"]
    moves_used: Annotated[int, "swaps played"]
    rounds: Annotated[int, "rounds of clearing in the whole game"]
    shuffles: Annotated[int, "new deals for want of a legal swap"]
    hits_left: Annotated[int, "hits that the obstacles still need; 0 in classic"]


def check(p: Match3) -> None:
    check_board(p.rows, p.cols, p.moves, p.max_shuffles)
    if p.mode == "obstacle" and sum(p.obstacles) > p.rows * p.cols:
        raise ValueError(
            f"{sum(p.obstacles)} obstacles do not fit on {p.rows * p.cols} cells. "
            "Lower obstacles.stones, obstacles.locks or obstacles.jellies"
        )


@model(check=check)
def match3(p: Match3, rng: Rng) -> Outcome:
    board = new_board(p.rows, p.cols, p.colors)
    hits_left = 0
    if p.mode == "obstacle":
        hits_left = place_obstacles(board, p.obstacles, rng)
        log("# is a stone, ! a lock and ~ a jelly, with one sign for each hit needed")
    deal(board, rng)
    log(draw_board, board)

    score = moves_used = rounds = shuffles = 0
    while moves_used < p.moves:
        swaps, deals = find_swaps(board, p.max_shuffles, rng)
        shuffles += deals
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
        score += p.points * tiles
        hits_left -= hits
        log("  score {}, hits left {}" if p.mode == "obstacle" else "  score {}", score, hits_left)
        log(draw_board, board)
        if p.mode == "obstacle" and hits_left == 0:
            break
    win = hits_left == 0 if p.mode == "obstacle" else score >= p.target_score
    log("won" if win else "lost")
    return Outcome(win, score, moves_used, rounds, shuffles, hits_left)


def place_obstacles(board: Board, obstacles: Obstacles, rng: Rng) -> int:
    """Put each on a random bare cell, and return the hits that they need."""
    total = 0
    for cover, count in ((STONE, obstacles.stones), (LOCK, obstacles.locks), (JELLY, obstacles.jellies)):
        while count > 0:
            cell = cell_at(rng.below(board.rows), rng.below(board.cols), board.width)
            if board.covers[cell] == BARE:
                board.covers[cell] = cover
                board.hits[cell] = 2 if cover == STONE else 1
                if cover == STONE:
                    board.tiles[cell] = NO_TILE
                total += board.hits[cell]
                count -= 1
    return total
