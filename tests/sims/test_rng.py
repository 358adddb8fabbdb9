import math
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from steelyard.core.columns import row_at
from steelyard.sims import Dice, Rng
from steelyard.sims.backends.base import CellInputs, private_clock
from steelyard.sims.backends.seeds import engine_seeds
from steelyard.sims.compiler.backend import CompiledBackend
from steelyard.sims.python.model import PythonModel
from steelyard.sims.rng import GAMMA, MASK, mix


def test_the_generator_is_splitmix64():
    """These are the reference implementation's published outputs for the state 1234567."""
    outputs = [mix(1234567 + step * GAMMA & MASK) for step in (1, 2, 3)]
    assert outputs == [6457827717110365317, 3203168211198807973, 9817491932198370423]


class Bound(NamedTuple):
    n: int = 1000


class Draws(NamedTuple):
    below: int
    between: int
    random: float
    chance: bool
    dice: int
    normal: float
    weighted: int
    shuffled: int
    side: int
    nested: int


def draws(p: Bound, rng: Rng) -> Draws:
    deck = [1, 2, 3, 4, 5]
    rng.stream(2).shuffle(deck)
    return Draws(
        rng.below(p.n),
        rng.between(-5, 5),
        rng.random(),
        rng.chance(0.5),
        rng.dice(3, 6),
        rng.normal(10.0, 2.0),
        rng.weighted((1.0, 0.0, 2.5, 4.0)),
        deck[0] * 10000 + deck[1] * 1000 + deck[2] * 100 + deck[3] * 10 + deck[4],
        rng.stream(2).below(10**6),
        rng.stream(2).stream(-7).below(10**6),
    )


def test_every_method_is_frozen():
    """Stored runs replay only while these numbers stand."""
    assert draws(Bound(), Rng(7, 500)) == pytest.approx(
        (138, 4, 0.23623059851870964, False, 11, 11.155161750704167, 0, 42531, 590420, 357847), rel=1e-14
    )
    assert engine_seeds(7, 0, 3) == [867810349, 505857012, 442748163]


@pytest.fixture(scope="module")
def compiled():
    model = PythonModel(draws)
    with open(__file__, encoding="utf-8") as source:
        return CompiledBackend(model, source.read(), CellInputs(["n"], [1], 0, model.info.metrics))


@given(
    st.integers(1, 2**63 - 1) | st.just(2**62 + 2**61 + 1),
    st.integers(-(2**63), 2**63 - 1),
    st.integers(0, 2 * 10**9),
)
def test_compiled_draws_are_the_interpreted_ones(compiled, n, seed, trial):
    inputs = CellInputs(["n"], [n], seed, compiled.model.info.metrics)
    row = row_at(compiled.play(inputs, trial, 1, private_clock()), 0)
    expected = draws(Bound(n), Rng(seed, trial))._asdict()
    assert row.pop("normal") == pytest.approx(expected.pop("normal"), rel=1e-12)
    assert row == expected


def test_draws_follow_their_distributions(compiled):
    n = 3 * 2**61  # A remainder would make the lowest values more likely than the rest.
    games = compiled.play(CellInputs(["n"], [n], 1, compiled.model.info.metrics), 0, 120_000, private_clock())
    assert stats.kstest(games["below"] / n, "uniform").pvalue > 1e-3
    assert stats.kstest(games["random"], "uniform").pvalue > 1e-3
    assert stats.kstest(games["normal"], "norm", (10, 2)).pvalue > 1e-3
    assert stats.chisquare(np.bincount(games["between"] + 5, minlength=11)).pvalue > 1e-3
    orders = np.unique(games["shuffled"], return_counts=True)[1]
    assert len(orders) == math.factorial(5) and stats.chisquare(orders).pvalue > 1e-3
    picks = np.bincount(games["weighted"])
    assert (
        picks[1] == 0
        and stats.chisquare(picks[[0, 2, 3]], np.array([1, 2.5, 4]) / 7.5 * 120_000).pvalue > 1e-3
    )


def test_neighbouring_seeds_share_no_game():
    one, two = ({Rng(seed, trial).random() for trial in range(5000)} for seed in (1, 2))
    assert len(one | two) == 10_000


def test_a_stream_leaves_the_others_alone_and_continues():
    plain, busy = Rng(3, 4), Rng(3, 4)
    first, second = busy.stream(1).random(), busy.stream(1).random()
    assert busy.random() == plain.random()
    loot = plain.stream(1)
    assert first != second and [loot.random(), loot.random()] == [first, second]


def test_engine_seeds_are_distinct_and_in_range():
    seeds = engine_seeds(5, 0, 1_000_000)
    assert len(set(seeds)) == len(seeds) and min(seeds) >= 1 and max(seeds) <= 2**31 - 2
    assert engine_seeds(5, 500, 2) == seeds[500:502]


@pytest.mark.parametrize(
    ("text", "parts"),
    [("2d6+3", (2, 6, 3)), ("d8", (1, 8, 0)), ("+2D4 \N{MINUS SIGN} 1", (2, 4, -1)), ("4", (0, 1, 4))],
)
def test_dice_notation(text, parts):
    assert Dice(text) == Dice(*parts) == Dice(str(Dice(text)))


@pytest.mark.parametrize("text", ["2d", "d0", "2x6", "1 2d6", ""])
def test_what_is_not_dice_is_refused(text):
    with pytest.raises(ValueError, match="dice"):
        Dice(text)
