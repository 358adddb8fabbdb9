"""Is a time budget that grows in step with the number of pieces equally fair at every size?

A square picture is cut into pieces and shuffled, and a move swaps any two. A swap takes `swap_seconds`, plus
`scan_seconds` for each piece that the player looks over first: anything from one to all of the misplaced
ones. The game is won if the picture is whole within `seconds_per_piece` for each piece. Play goes on past the
deadline, so `seconds` gives the win rate for any budget.

`random` swaps any two misplaced pieces. `place` works through the picture in reading order and fetches the
piece that belongs in the first wrong place; by mistake it may fetch any other, even one that was right.

Left out: the picture itself, and so edges, landmarks and look-alike pieces; rotation; hints.
"""

from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log, model
from steelyard.sims.games._deal import NOT_DEALT, Deal, dealer

TOLERANCE = 1e-9


class Jigsaw(NamedTuple):
    size: Annotated[int, Range(2, 100), "pieces along a side"] = 4
    seconds_per_piece: Annotated[float, Range(0), "the time budget"] = 4.0
    swap_seconds: Annotated[float, Range(0, 1e6), Assumption(), "time to make a swap"] = 2.5
    scan_seconds: Annotated[float, Range(0, 1e6), Assumption(), "time to look at one piece"] = 0.3
    mistake_rate: Annotated[float, Range(0, 1), Assumption(), "chance that place fetches a wrong piece"] = 0.1
    max_swaps: Annotated[int, Range(1, 1_000_000), "swaps before the player gives up"] = 5000
    policy: Annotated[Literal["random", "place"], "how the bot picks a swap"] = "place"
    deal: Deal = 0


class Outcome(NamedTuple):
    win: Annotated[bool, "solved within the budget"]
    swaps: Annotated[int, "swaps made"]
    seconds: Annotated[float, "time taken, past the deadline if need be"]
    min_swaps: Annotated[int, "fewest swaps that solve this shuffle"]


def prepare(p: Jigsaw) -> np.ndarray:
    return shuffled(p.size * p.size, dealer(p.deal)) if p.deal else NOT_DEALT


@model(prepare=prepare)
def jigsaw(p: Jigsaw, rng: Rng, dealt: np.ndarray = NOT_DEALT) -> Outcome:
    count = p.size * p.size
    pieces = dealt.copy() if p.deal else shuffled(count, rng)  # by place; piece i belongs in place i
    places = np.zeros(count, np.int64)  # by piece
    wrong = np.zeros(count, np.int64)  # the first `misplaced` are the wrong places; only random keeps it up
    misplaced = 0
    for place in range(count):
        places[pieces[place]] = place
        if pieces[place] != place:
            wrong[misplaced] = place
            misplaced += 1
    min_swaps = fewest_swaps(pieces)
    log(draw_picture, pieces, p.size)

    swaps = looks = first_wrong = 0
    seconds = 0.0
    while misplaced > 0 and swaps < p.max_swaps:
        looks += rng.between(1, misplaced)
        swaps += 1
        seconds = swaps * p.swap_seconds + looks * p.scan_seconds
        if p.policy == "random":
            a, b = draw_two(wrong, misplaced, rng)
            if pieces[b] == a:  # about to be right, so it must be the one that drops off the end of the list
                wrong[misplaced - 2], wrong[misplaced - 1] = b, a
        else:
            while pieces[first_wrong] == first_wrong:
                first_wrong += 1
            a, b = first_wrong, places[first_wrong]
            if rng.chance(p.mistake_rate):
                b = any_other(a, b, count, rng)
                first_wrong = min(a, b)
        misplaced += int(pieces[b] == b) - int(pieces[b] == a) - int(pieces[a] == b)
        pieces[a], pieces[b] = pieces[b], pieces[a]
        places[pieces[a]], places[pieces[b]] = a, b
        log("swap {} at {:.1f} s: places {} and {}, {} misplaced", swaps, seconds, a, b, misplaced)
    log(draw_picture, pieces, p.size)
    budget = count * p.seconds_per_piece
    log(
        "{} after {:.1f} s, with a budget of {:.1f} s", "given up" if misplaced else "solved", seconds, budget
    )
    return Outcome(misplaced == 0 and seconds <= budget + TOLERANCE, swaps, seconds, min_swaps)


def shuffled(count: int, rng: Rng) -> np.ndarray:
    """The pieces in a random order, but never solved."""
    pieces = np.zeros(count, np.int64)
    for place in range(count):
        pieces[place] = place
    rng.shuffle(pieces)
    for place in range(count):
        if pieces[place] != place:
            return pieces
    pieces[0], pieces[1] = 1, 0
    return pieces


def fewest_swaps(pieces: np.ndarray) -> int:
    """A cycle of n pieces takes n - 1 swaps."""
    seen = np.zeros(len(pieces), np.int64)
    swaps = 0
    for start in range(len(pieces)):
        seen[start] = 1
        place = pieces[start]
        while not seen[place]:
            seen[place] = 1
            place = pieces[place]
            swaps += 1
    return swaps


def draw_two(wrong: np.ndarray, misplaced: int, rng: Rng) -> tuple[int, int]:
    """Move two random entries to the end of the list, and return them in their order there."""
    for last in (misplaced - 1, misplaced - 2):
        i = rng.below(last + 1)
        wrong[i], wrong[last] = wrong[last], wrong[i]
    return wrong[misplaced - 2], wrong[misplaced - 1]


def any_other(low: int, high: int, count: int, rng: Rng) -> int:
    """Any place but these two."""
    place = rng.below(count - 2)
    if place >= low:
        place += 1
    return place + 1 if place >= high else place


def draw_picture(pieces: np.ndarray, size: int) -> str:
    digits = len(str(len(pieces) - 1))
    return "\n".join(
        "  " + " ".join(f"{piece:{digits}}" for piece in row) for row in pieces.reshape(size, -1)
    )
