"""How many targets and distractors can a counting task show before the exact count is out of reach?

The player counts `targets` marked shapes among `distractors` others. It misses each target with the chance
`miss_rate`, and counts each distractor by mistake with the chance `false_rate`. The game is won if the count
is off by no more than `tolerance`. So a miss and a false count cancel, and the player never knows.

Left out: counting a target twice, taking in a small group at a glance, tiring, and the clock.
"""

from typing import Annotated, NamedTuple

from steelyard.sims import Assumption, Range, Rng, log


class Counting(NamedTuple):
    targets: Annotated[int, Range(0, 1_000_000), "shapes to count"] = 12
    distractors: Annotated[int, Range(0, 1_000_000), "shapes to ignore"] = 24
    miss_rate: Annotated[float, Range(0, 1), Assumption(), "chance of missing a target"] = 0.03
    false_rate: Annotated[float, Range(0, 1), Assumption(), "chance of counting a distractor"] = 0.01
    tolerance: Annotated[int, Range(0), "how far off a winning count may be"] = 0


class Outcome(NamedTuple):
    win: Annotated[bool, "the count is within the tolerance"]
    error: Annotated[int, "the count less the number of targets"]
    missed: Annotated[int, "targets not counted"]
    false_counts: Annotated[int, "distractors counted"]
    lucky: Annotated[bool, "won only because mistakes cancelled"]


def counting(p: Counting, rng: Rng) -> Outcome:
    missed = false_counts = 0
    for target in range(1, p.targets + 1):
        if rng.chance(p.miss_rate):
            missed += 1
            log("misses target {}", target)
    for distractor in range(1, p.distractors + 1):
        if rng.chance(p.false_rate):
            false_counts += 1
            log("counts distractor {}", distractor)
    error = false_counts - missed
    log("answers {}, and there are {}", p.targets + error, p.targets)
    win = abs(error) <= p.tolerance
    return Outcome(win, error, missed, false_counts, win and missed + false_counts > p.tolerance)
