"""Parameters and results reach and leave a game as its own classes mean them."""

from __future__ import annotations

import enum
import json
import math
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pytest
from pydantic import BaseModel, Field

from steelyard.core.errors import TrialError
from steelyard.sims.backends.base import CellInputs, private_clock
from steelyard.sims.backends.interpreted import InterpretedBackend
from steelyard.sims.params import coerce
from steelyard.sims.python.model import PythonModel
from steelyard.sims.python.result_fields import as_metrics

if TYPE_CHECKING:
    from nowhere import Unknown


class Tier(enum.Enum):
    LOW = 1


@dataclass
class Loose:
    by_level: dict[int, float] = field(default_factory=lambda: {1: 0.5})
    by_tier: dict[Tier, tuple[int, int]] = field(default_factory=lambda: {Tier.LOW: (1, 2)})
    grid: tuple = ((1, 2), (3, 4))
    tags: set[str] = field(default_factory=set)
    deck: Counter = field(default_factory=lambda: Counter(a=2))
    curve: Callable = abs
    cap: float = math.inf
    later: Unknown = 3


class Attributes:
    hp = 10
    name: str = "hero"

    def doubled(self):
        return 2 * self.hp


class Validated(BaseModel):
    hp: int = Field(10, ge=1)
    bag: list[int] = Field(default_factory=lambda: [1])


def inputs_for(model, **changes):
    params = model.info.params
    values = [coerce(p, changes[p.name]) if p.name in changes else p.default for p in params]
    return CellInputs([p.name for p in params], json.loads(json.dumps(values, allow_nan=False)), 0, {})


def given_to_the_game(cls, **changes):
    def game(p): ...

    game.__annotations__ = {"p": cls, "return": "Unknown"}
    model = PythonModel(game)
    return model.build(*inputs_for(model, **changes)[:2])


def test_defaults_that_json_would_alter_arrive_untouched():
    assert repr(given_to_the_game(Loose)) == repr(Loose())


def test_a_specs_values_take_the_declared_shape():
    p = given_to_the_game(
        Loose, by_level={"2": 0.25}, by_tier={"LOW": [3, 4]}, grid=[[5]], tags=["a"], deck={"b": 1}, cap=9
    )
    assert repr(p) == repr(Loose({2: 0.25}, {Tier.LOW: (3, 4)}, ((5,),), {"a"}, Counter(b=1), abs, 9.0))


def test_class_attributes_and_pydantic_fields_are_parameters():
    p = given_to_the_game(Attributes, hp=4)
    assert (p.doubled(), p.name, Attributes.hp) == (8, "hero", 10)
    assert given_to_the_game(Validated, hp=4) == Validated(hp=4)


def test_a_result_keeps_the_defaults_of_its_class():
    class Result:
        LIMIT = 5
        won = False

    class Slotted:
        __slots__ = ("turns",)

    slotted = Slotted()
    slotted.turns = 3
    assert (as_metrics(Result()), as_metrics(slotted)) == ({"won": False}, {"turns": 3})


def with_random(p, rng: random.Random):
    return rng.randint(0, 1) == random.randint(0, 1)


def with_numpy(p, rng: np.random.Generator):
    return rng.integers(2) == np.random.randint(2)


@dataclass
class WithDice:
    dice: random.Random = field(default_factory=random.Random)


def with_dice_among_its_parameters(p: WithDice):
    return p.dice.random() < 0.5


def play(function, start=0, count=2000):
    model = PythonModel(function)
    return InterpretedBackend(model).play(inputs_for(model), start, count, private_clock())["win"]


@pytest.mark.parametrize("game", [with_random, with_numpy, with_dice_among_its_parameters])
def test_a_game_gets_the_generator_that_it_asks_for(game):
    wins = play(game)
    assert wins.mean() == pytest.approx(0.5, abs=4 * 0.5 / math.sqrt(2000))
    assert play(game, 1900, 100).tolist() == wins[1900:].tolist()


@pytest.mark.parametrize(
    ("game", "cure"),
    [(lambda p, rng: rng.randint(1, 6), "annotate the argument"), (lambda p: p.hp, "come as a dict")],
)
def test_a_missing_annotation_is_named_as_the_cure(game, cure):
    with pytest.raises(TrialError, match=cure):
        play(game)
