"""What share of deals can be solved for a card range and target, and how many of them are hard?

Four cards are dealt, each from 1 to `max_card`. A step picks two numbers of the hand, in order, and
replaces them with their sum, difference, product or quotient. After three steps the one number left must be
`target`. There are 48 x 24 x 8 = 9,216 sequences of steps. Arithmetic is exact, and may pass through zero
and below. A sequence is void if it divides by zero or, without `fractions`, leaves a remainder.

`exhaustive` goes through the sequences in a fixed order. `random` draws up to `attempts` of them, and may
draw one twice. Both stop at the first that works.

A deal's `tier` is `easy` if more than `easy_above` sequences work, `hard` if no more than `hard_up_to` do,
and else `medium`. It is `fractions` if every one of them leaves a remainder on the way, and `none` if none
works.

Left out: a real deck, which has four cards of a rank; powers and roots; and the way people search, by
looking for factors of the target.
"""

from itertools import permutations
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log, model

Number = tuple[int, int]  # numerator and denominator, not reduced; a denominator of 0 is void

ADD, SUBTRACT, MULTIPLY, DIVIDE = range(4)
SIGNS = "+-*/"
SEQUENCES = 48 * 24 * 8
# Places in the hand: the two numbers that a step combines, then those that it leaves.
FIRST_PICKS = tuple(order for order in permutations(range(4)) if order[2] < order[3])
SECOND_PICKS = tuple(permutations(range(3)))
LAST_PICKS = ((0, 1), (1, 0))
TRIES_SHOWN = 100


class Make24(NamedTuple):
    max_card: Annotated[int, Range(1, 10_000), "the highest card"] = 13
    target: Annotated[int, Range(-1_000_000, 1_000_000), "the number to make"] = 24
    fractions: Annotated[bool, "a division may leave a remainder"] = True
    attempts: Annotated[int, Range(1, 100_000_000), Assumption(), "sequences that random may try"] = 100
    policy: Annotated[Literal["random", "exhaustive"], "how to search"] = "exhaustive"
    hard_up_to: Annotated[int, Range(0, SEQUENCES), "most solutions of a hard deal"] = 16
    easy_above: Annotated[int, Range(0, SEQUENCES), "most solutions of a medium deal"] = 64


class Outcome(NamedTuple):
    win: Annotated[bool, "the player made the target"]
    solvable: Annotated[bool, "some sequence makes the target"]
    solutions: Annotated[int, "how many of the 9,216 sequences do"]
    tries: Annotated[int, "sequences played"]
    needs_fractions: Annotated[bool, "the deal can be solved, but not in whole numbers"]
    tier: Annotated[str, "easy, medium, hard, fractions or none"]


def check(p: Make24) -> None:
    if p.hard_up_to > p.easy_above:
        raise ValueError(f"hard_up_to ({p.hard_up_to}) is above easy_above ({p.easy_above}). Lower it")


@model(check=check)
def make24(p: Make24, rng: Rng) -> Outcome:
    top = p.max_card
    cards = (rng.between(1, top), rng.between(1, top), rng.between(1, top), rng.between(1, top))
    works, solutions, whole_solutions = solve(cards, p.target, p.fractions)
    log("cards {} {} {} {}, target {}: {} sequences work", *cards, p.target, solutions)
    needs_fractions = solutions > 0 and whole_solutions == 0
    tier = "fractions" if needs_fractions else tier_by_solutions(p, solutions)
    allowed = p.attempts if p.policy == "random" else SEQUENCES
    for tries in range(1, allowed + 1):
        sequence = rng.below(SEQUENCES) if p.policy == "random" else tries - 1
        if works[sequence]:
            log(describe_try, tries, cards, sequence, "=", p.target)
            return Outcome(True, True, solutions, tries, needs_fractions, tier)
        if p.policy == "random" and tries <= TRIES_SHOWN:
            log(describe_try, tries, cards, sequence, "is not", p.target)
    log("gives up after {} tries", allowed)
    return Outcome(False, solutions > 0, solutions, allowed, needs_fractions, tier)


def tier_by_solutions(p: Make24, solutions: int) -> str:
    if solutions == 0:
        return "none"
    return "hard" if solutions <= p.hard_up_to else "medium" if solutions <= p.easy_above else "easy"


def solve(cards: tuple[int, int, int, int], target: int, fractions: bool) -> tuple[np.ndarray, int, int]:
    """Whether each sequence makes the target, how many do, and how many of those keep to whole numbers."""
    works = np.zeros(SEQUENCES, np.bool_)
    solutions = whole_solutions = 0
    for first in range(48):
        a, b, c, d = FIRST_PICKS[first // 4]
        three = (combine((cards[a], 1), first % 4, (cards[b], 1), fractions), (cards[c], 1), (cards[d], 1))
        for pick in range(6):
            a, b, c = SECOND_PICKS[pick]
            left, right, other = three[a], three[b], three[c]
            for operator in range(4):
                made = combine(left, operator, right, fractions)
                for last in range(8):
                    x, y = (made, other) if last < 4 else (other, made)
                    # The target is whole, so a remainder in the last step cannot make it either way.
                    numerator, denominator = combine(x, last % 4, y, True)
                    if numerator == target * denominator and denominator != 0:
                        works[(first * 24 + pick * 4 + operator) * 8 + last] = True
                        solutions += 1
                        whole_solutions += int(three[0][0] % three[0][1] == 0 and made[0] % made[1] == 0)
    return works, solutions, whole_solutions


def combine(a: Number, operator: int, b: Number, fractions: bool) -> Number:
    """One step. A void number makes the result void."""
    if operator == ADD:
        return a[0] * b[1] + b[0] * a[1], a[1] * b[1]
    if operator == SUBTRACT:
        return a[0] * b[1] - b[0] * a[1], a[1] * b[1]
    if operator == MULTIPLY:
        return a[0] * b[0], a[1] * b[1]
    numerator, denominator = a[0] * b[1], a[1] * b[0]
    if b[1] == 0 or denominator == 0 or (not fractions and numerator % denominator != 0):
        return 0, 0
    return numerator, denominator


def expression(cards: tuple[int, ...], sequence: int) -> str:
    hand = [str(card) for card in cards]
    steps = ((FIRST_PICKS, sequence // 192), (SECOND_PICKS, sequence // 8 % 24), (LAST_PICKS, sequence % 8))
    for picks, step in steps:
        a, b, *others = (hand[place] for place in picks[step // 4])
        hand = [f"({a} {SIGNS[step % 4]} {b})", *others]
    return hand[0][1:-1]


def describe_try(tries: int, cards: tuple[int, ...], sequence: int, verdict: str, target: int) -> str:
    return f"try {tries}: {expression(cards, sequence)} {verdict} {target}"
