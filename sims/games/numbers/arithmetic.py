"""How many right answers should a timed round of mental arithmetic ask for, as the numbers get longer?

The player works through sums for `seconds`, and wins with `target` right answers. An answer that would come
after the time is up does not count. Each sum has two operands, and each of those has from `min_digits` to
`digits` digits.

A sum typically takes `base_seconds`, plus `seconds_per_digit` for each digit of its operands. The time taken
is that median times a log-normal factor, whose logarithm has the standard deviation `spread`. The player
slips on each digit with the chance `slip_rate`, and any slip makes the answer wrong.

Left out: the numbers themselves, and so carries and easy sums; other operations; skipping; trading speed for
care.
"""

import math
from typing import Annotated, NamedTuple

from steelyard.sims import Assumption, Range, Rng, log, model

TOLERANCE = 1e-9


class Arithmetic(NamedTuple):
    seconds: Annotated[float, Range(0, 100_000), "length of the round"] = 60.0
    digits: Annotated[int, Range(1, 100), "most digits of an operand"] = 2
    min_digits: Annotated[int, Range(1, 100), "fewest digits of an operand"] = 1
    target: Annotated[int, Range(0), "right answers that win"] = 15
    base_seconds: Annotated[float, Range(0.01, 1000), Assumption(), "time to read and answer a sum"] = 1.0
    seconds_per_digit: Annotated[float, Range(0, 1000), Assumption(), "further time for each digit"] = 0.7
    spread: Annotated[float, Range(0, 3), Assumption(), "of the times; 0 makes them fixed"] = 0.3
    slip_rate: Annotated[float, Range(0, 1), Assumption(), "chance of a slip on one digit"] = 0.03


class Outcome(NamedTuple):
    win: Annotated[bool, "the target was reached"]
    correct: Annotated[int, "right answers"]
    answered: Annotated[int, "answers given in time"]


def check(p: Arithmetic) -> None:
    if p.min_digits > p.digits:
        raise ValueError(f"min_digits ({p.min_digits}) is above digits ({p.digits}). Lower it")


@model(check=check)
def arithmetic(p: Arithmetic, rng: Rng) -> Outcome:
    clock = 0.0
    correct = answered = 0
    while True:
        digits = rng.between(p.min_digits, p.digits) + rng.between(p.min_digits, p.digits)
        clock += (p.base_seconds + p.seconds_per_digit * digits) * math.exp(rng.normal(0.0, p.spread))
        if clock > p.seconds + TOLERANCE:
            break
        right = rng.chance((1 - p.slip_rate) ** digits)
        answered += 1
        correct += int(right)
        log("{:.1f} s: a sum of {} digits is {}", clock, digits, "right" if right else "wrong")
    log("{} right of {}, with a target of {}", correct, answered, p.target)
    return Outcome(correct >= p.target, correct, answered)
