"""Is the move budget enough to peel every overlay, and what does it cost to have no reshuffle?

Gems swap, match, fall and score as the tiles of `match3` do. Each cell may also carry an overlay, which stays
put while gems fall through it: one or two layers of jelly, or two of ice. A cleared cell loses one layer, for
a bonus that cascades do not multiply. A gem under unbroken ice cannot be swapped, though it still matches.
The game is won when the last layer goes. It is lost when the moves run out, or when no swap is legal and
`max_shuffles` new deals do not help. The opening board is coloured at random until it happens to hold no
match; after 1000 tries it is dealt as in `match3`, as every reshuffle is. A `deal` fixes the opening board
and its overlays, and not the gems that drop in.

`random` plays any legal swap. `greedy` sees only a swap's first round, and takes the most layers, then the
most gems, with ties at random.

Left out: special gems, boosters, designed layouts, and any planning for cascades or for awkward corners.
"""

from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Range, Rng, log, model
from steelyard.sims.games._deal import NOT_DEALT, Deal, dealer
from steelyard.sims.games.board._cascade import (
    ICE,
    JELLY,
    NO_TILE,
    Board,
    check_board,
    choose_swap,
    deal,
    describe_swap,
    draw_board,
    ends_a_line,
    find_swaps,
    load_board,
    new_board,
    play_swap,
    save_board,
)

COLORING_TRIES = 1000


class Overlay(NamedTuple):
    ice: Annotated[float, Range(0, 1), "chance that a cell has two layers of ice"] = 0.14
    double: Annotated[float, Range(0, 1), "chance of two layers of jelly"] = 0.12
    single: Annotated[float, Range(0, 1), "chance of one layer of jelly"] = 0.18


class Jewels(NamedTuple):
    rows: Annotated[int, Range(1, 100), "height of the board"] = 8
    cols: Annotated[int, Range(1, 100), "width of the board"] = 8
    colors: Annotated[int, Range(3, 100), "colours of gem"] = 6
    moves: Annotated[int, Range(0, 100_000), "the move budget"] = 30
    overlay: Overlay = Overlay()
    points: Annotated[int, Range(0, 1_000_000), "for a gem cleared in a move's first round"] = 10
    jelly_points: Annotated[int, Range(0, 1_000_000), "for a layer of jelly"] = 20
    ice_points: Annotated[int, Range(0, 1_000_000), "for a layer of ice"] = 30
    max_shuffles: Annotated[int, Range(0, 10_000), "new deals before a board with no swap loses"] = 0
    policy: Annotated[Literal["random", "greedy"], "how the bot picks a swap"] = "greedy"
    deal: Deal = 0


class Outcome(NamedTuple):
    win: Annotated[bool, "no layer is left"]
    score: Annotated[int, "points at the end"]
    moves_used: Annotated[int, "swaps played"]
    layers_start: Annotated[int, "layers at the start"]
    layers_left: Annotated[int, "layers at the end"]
    stuck: Annotated[bool, "lost for want of a legal swap"]


def check(p: Jewels) -> None:
    check_board(p.rows, p.cols, p.moves, p.max_shuffles)
    if sum(p.overlay) > 1 + 1e-9:
        raise ValueError(
            f"overlay.ice, overlay.double and overlay.single add up to {sum(p.overlay):g}. "
            "Lower them to a total of at most 1"
        )


def prepare(p: Jewels) -> np.ndarray:
    if not p.deal:
        return NOT_DEALT
    board = new_board(p.rows, p.cols, p.colors)
    set_up(board, p.overlay, dealer(p.deal))
    return save_board(board)


@model(check=check, prepare=prepare)
def jewels(p: Jewels, rng: Rng, dealt: np.ndarray = NOT_DEALT) -> Outcome:
    board = new_board(p.rows, p.cols, p.colors)
    if p.deal:
        load_board(board, dealt)
    else:
        set_up(board, p.overlay, rng)
    layers_start = layers_left = sum(board.hits)
    log("{} layers: each * is one of ice, each ~ one of jelly", layers_start)
    log(draw_board, board)

    score = moves_used = 0
    stuck = False
    while layers_left > 0 and moves_used < p.moves:
        swaps, deals = find_swaps(board, p.max_shuffles, rng)
        if deals > 0:
            log(draw_board, board)
        if swaps == 0:
            stuck = True
            break
        a, b = choose_swap(board, swaps, p.policy == "greedy", rng)
        moves_used += 1
        log(describe_swap, board, moves_used, a, b)
        _, gems, layers, ice = play_swap(board, a, b, rng)
        score += p.points * gems + p.ice_points * ice + p.jelly_points * (layers - ice)
        layers_left -= layers
        log("  score {}, layers left {}", score, layers_left)
        log(draw_board, board)
    log("won" if layers_left == 0 else "lost: no legal swap" if stuck else "lost: out of moves")
    return Outcome(layers_left == 0, score, moves_used, layers_start, layers_left, stuck)


def set_up(board: Board, overlay: Overlay, rng: Rng) -> None:
    for _ in range(COLORING_TRIES):
        if try_coloring(board, rng):
            break
    else:
        deal(board, rng)
    place_overlays(board, overlay, rng)


def try_coloring(board: Board, rng: Rng) -> bool:
    """Colour the board at random, and give up at the first match."""
    tiles = board.tiles
    for cell in range(len(tiles)):
        if tiles[cell] != NO_TILE:
            tiles[cell] = rng.below(board.colors)
            if ends_a_line(tiles, cell, board.width):
                return False
    return True


def place_overlays(board: Board, overlay: Overlay, rng: Rng) -> None:
    for cell in range(len(board.tiles)):
        if board.tiles[cell] != NO_TILE:
            draw = rng.random()
            if draw < overlay.ice + overlay.double + overlay.single:
                board.covers[cell] = ICE if draw < overlay.ice else JELLY
                board.hits[cell] = 2 if draw < overlay.ice + overlay.double else 1
