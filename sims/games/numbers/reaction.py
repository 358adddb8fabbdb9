"""Does a limit on the mean reaction time reward quick players, or those who never start too early?

In each of `rounds` rounds the player waits for a signal and then presses. Its reaction time is log-normal:
half of all times are below `median_ms`, and their logarithm has the standard deviation `spread`. With the
chance `false_start_rate` it presses before the signal, and the round counts as `penalty_ms`. The game is won
if the mean of the rounds is under `limit_ms`.

Left out: warming up and tiring, guessing when the signal will come, and the lag of the screen.
"""

import math
from typing import Annotated, NamedTuple

from steelyard.sims import Assumption, Range, Rng, log


class Reaction(NamedTuple):
    rounds: Annotated[int, Range(1, 1_000_000), "signals in a game"] = 5
    limit_ms: Annotated[float, Range(0), "a mean under this wins"] = 280.0
    penalty_ms: Annotated[float, Range(0, 1e9), "what a false start counts as"] = 1000.0
    median_ms: Annotated[float, Range(0, 1e9), Assumption(), "the player's typical time"] = 250.0
    spread: Annotated[float, Range(0, 3), Assumption(), "of the times; 0 makes them fixed"] = 0.2
    false_start_rate: Annotated[float, Range(0, 1), Assumption(), "chance of pressing too early"] = 0.03


class Outcome(NamedTuple):
    win: Annotated[bool, "the mean is under the limit"]
    mean_ms: Annotated[float, "of the rounds, penalties included"]
    false_starts: Annotated[int, "rounds in which the player pressed too early"]
    lost_by: Annotated[str | None, "`false start` if the other rounds were quick enough, or else `slowness`"]


def reaction(p: Reaction, rng: Rng) -> Outcome:
    reacting_ms = 0.0
    false_starts = 0
    for signal in range(1, p.rounds + 1):
        time_ms = p.median_ms * math.exp(rng.normal(0.0, p.spread))
        if rng.chance(p.false_start_rate):
            false_starts += 1
            log("round {}: a false start", signal)
        else:
            reacting_ms += time_ms
            log("round {}: {:.0f} ms", signal, time_ms)
    mean_ms = (reacting_ms + false_starts * p.penalty_ms) / p.rounds
    log("the mean is {:.0f} ms, with a limit of {:g}", mean_ms, p.limit_ms)
    if mean_ms < p.limit_ms:
        return Outcome(True, mean_ms, false_starts, None)
    slow = false_starts < p.rounds and reacting_ms >= p.limit_ms * (p.rounds - false_starts)
    return Outcome(False, mean_ms, false_starts, "slowness" if slow else "false start")
