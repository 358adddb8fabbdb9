"""How many guesses should be allowed for a given range?

A secret is drawn from 1 to `size`. Each guess is told higher, lower or correct, and the player must name
the secret within `max_guesses` guesses, the correct one included.

The player keeps track of which numbers are still possible. `binary` guesses the middle one, rounding down,
`random` any of them, and `linear` the lowest. After each wrong guess, with the chance `forget`, the player
keeps only the bound that it has just been told, and forgets the other one.

Left out: mishearing an answer, and secrets chosen by a person, who has favourite numbers.
"""

from typing import Annotated, Literal, NamedTuple

from steelyard.sims import Assumption, Range, Rng, log, model

MOST_GUESSES = 10**9


class NumberGuess(NamedTuple):
    size: Annotated[int, Range(1, 10**18), "the largest possible secret"] = 100
    max_guesses: Annotated[int, Range(1, 10**18), "guesses allowed"] = 7
    policy: Annotated[Literal["linear", "random", "binary"], "how to guess"] = "binary"
    forget: Annotated[float, Range(0, 1), Assumption(), "chance of forgetting the older bound"] = 0.0


class Outcome(NamedTuple):
    win: Annotated[bool, "the secret was named"]
    guesses: Annotated[int, "guesses made; max_guesses in a lost game"]


def check(p: NumberGuess) -> None:
    if p.policy == "linear" and min(p.size, p.max_guesses) > MOST_GUESSES:
        raise ValueError(f"linear could take over {MOST_GUESSES:,} guesses a game. Lower size or max_guesses")
    if p.forget > 0 and p.max_guesses > MOST_GUESSES:
        raise ValueError(f"a player who forgets may never finish. Lower max_guesses to {MOST_GUESSES:,}")


@model(check=check)
def number_guess(p: NumberGuess, rng: Rng) -> Outcome:
    secret = rng.between(1, p.size)
    log("the secret is {}, from 1 to {}", secret, p.size)
    low, high = 1, p.size
    for guesses in range(1, p.max_guesses + 1):
        if p.policy == "binary":
            guess = (low + high) // 2
        elif p.policy == "random":
            guess = rng.between(low, high)
        else:
            guess = low
        if guess == secret:
            log("guess {}: {} is correct", guesses, guess)
            return Outcome(True, guesses)
        log("guess {}: {}, go {}", guesses, guess, "higher" if guess < secret else "lower")
        low = guess + 1 if guess < secret else low
        high = guess - 1 if guess > secret else high
        if p.forget > 0 and rng.chance(p.forget):
            low, high = (low, p.size) if guess < secret else (1, high)
            log("  remembers only that it is from {} to {}", low, high)
    return Outcome(False, p.max_guesses)
