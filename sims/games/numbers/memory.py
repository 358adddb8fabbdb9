"""How many moves should a memory match allow, and how much does that depend on what the player remembers?

`pairs` pairs of cards lie face down. A move turns two cards: a pair is taken away, and any other two are
turned back. Play goes on until the table is clear, so `moves` gives the win rate at any limit; the game is
won if it took no more than `max_moves`.

The player remembers each card that it turns back with the chance `recall`, and then for good. It takes a pair
that it remembers, if there is one. Otherwise it turns a card that it does not know, and then that card's twin
if it remembers it, or else another card that it does not know. With a `recall` of 1 no player needs fewer
moves on average.

Left out: memories that fade or mix up places, the layout of the cards, and the clock.
"""

from typing import Annotated, NamedTuple

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log


class Memory(NamedTuple):
    pairs: Annotated[int, Range(1, 1000), "pairs of cards"] = 8
    recall: Annotated[float, Range(0, 1), Assumption(), "chance of remembering a card that was turned"] = 1.0
    max_moves: Annotated[int, Range(0), "most moves that still win"] = 20


class Outcome(NamedTuple):
    win: Annotated[bool, "the table was cleared within max_moves"]
    moves: Annotated[int, "moves to clear the table, past the limit if need be"]
    lucky_pairs: Annotated[int, "pairs found by turning two unknown cards"]


def memory(p: Memory, rng: Rng) -> Outcome:
    cards = np.zeros(2 * p.pairs, np.int64)  # each card's picture; the first `unknown` are not remembered
    for card in range(len(cards)):
        cards[card] = card // 2
    remembered = np.zeros(p.pairs, np.int64)  # [picture]: how many of its two cards
    unknown = len(cards)
    moves = lucky_pairs = 0
    while unknown > 0:
        moves += 1
        first = turn_unknown(cards, unknown, rng)
        unknown -= 1
        if remembered[first]:
            log("move {}: turns {}, and remembers its twin", moves, first)
            continue
        second = turn_unknown(cards, unknown, rng)
        unknown -= 1
        log("move {}: turns {} and {}", moves, first, second)
        if second == first:
            lucky_pairs += 1
            continue
        for picture in (first, second):
            if not rng.chance(p.recall):
                log("  forgets {}", picture)
                cards[unknown] = picture
                unknown += 1
            elif remembered[picture]:
                moves += 1
                log("move {}: takes the pair of {} from memory", moves, picture)
            else:
                remembered[picture] = 1
    log("cleared in {} moves, with a limit of {}", moves, p.max_moves)
    return Outcome(moves <= p.max_moves, moves, lucky_pairs)


def turn_unknown(cards: np.ndarray, unknown: int, rng: Rng) -> int:
    """The picture of one of the first `unknown` cards. The last of those takes its place."""
    place = rng.below(unknown)
    picture = cards[place]
    cards[place] = cards[unknown - 1]
    return picture
