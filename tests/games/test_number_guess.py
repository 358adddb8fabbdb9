from functools import cache

import pytest

from steelyard.sims.games.numbers.number_guess import NumberGuess, check, number_guess
from support.references import Case, check_references


class Secret:
    """Stands in for the dice of a policy that draws nothing but the secret."""

    def __init__(self, secret):
        self.between = lambda low, high: secret


def wins(**settings):
    params = NumberGuess(**settings)
    return sum(number_guess(params, Secret(secret)).win for secret in range(1, params.size + 1))


@cache
def forgetful_wins(secret, low, high, guesses):
    """The exact chance of halving to a secret up to 100, with one bound in five forgotten."""
    guess = (low + high) // 2
    if guesses == 0 or guess == secret:
        return float(guesses > 0)
    kept, lost = (
        ((guess + 1, high), (guess + 1, 100)) if guess < secret else ((low, guess - 1), (1, guess - 1))
    )
    return 0.8 * forgetful_wins(secret, *kept, guesses - 1) + 0.2 * forgetful_wins(secret, *lost, guesses - 1)


def test_references(tmp_path):
    cases = [
        Case({}, 500_000, win=1, guesses=5.8),
        Case({"policy": "random"}, 500_000, win="0.510179", guesses="6.167091"),
        Case({"policy": "random", "max_guesses": 100}, 500_000, win=1, guesses="7.478503"),
        Case({"policy": "linear"}, 500_000, win=0.07, guesses=6.79),
        Case({"forget": 0.2}, 200_000, win=sum(forgetful_wins(n, 1, 100, 7) for n in range(1, 101)) / 100),
        Case({"size": 10**18, "max_guesses": 60}, 1000, win=1),
    ]
    check_references(tmp_path, "number_guess", cases)


@pytest.mark.parametrize("size", [1, 2, 7, 100, 127, 128])
def test_binary_wins_as_often_as_any_strategy_can(size):
    for guesses in range(1, 9):
        assert wins(size=size, max_guesses=guesses) == min(size, 2**guesses - 1)


def test_counting_up_through_a_huge_range_is_refused():
    check(NumberGuess(size=10**18, max_guesses=10**18))
    with pytest.raises(ValueError, match="Lower size"):
        check(NumberGuess(size=10**18, max_guesses=10**18, policy="linear"))
