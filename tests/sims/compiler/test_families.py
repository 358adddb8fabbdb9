"""Compiled games return text, lists, dicts and nested results just as they do interpreted."""

import enum
import math
from typing import NamedTuple

import numpy as np
import pytest

from steelyard.core.columns import field_kind, row_at
from steelyard.core.errors import TrialError
from steelyard.sims import Rng
from steelyard.sims.backends.base import CellInputs, private_clock
from steelyard.sims.backends.interpreted import InterpretedBackend
from steelyard.sims.choose_backend import choose_backend, read_model
from steelyard.sims.compiler import backend as compiled_backend
from steelyard.sims.python.outcomes import learn_kinds

pytestmark = pytest.mark.slow


class Ending(enum.Enum):
    WON = enum.auto()
    LOST = enum.auto()


class Source(enum.Enum):
    AD = "ad"
    LOOT = "a]b"


class Side(enum.StrEnum):
    RED = "red"
    BLUE = "blue"


class Tier(enum.IntEnum):
    LOW = 1
    HIGH = 2


class Foe(NamedTuple):
    name: str
    hp: int


class Params(NamedTuple):
    foes: tuple[Foe, ...] = (Foe("Nob", 3), Foe("Slävér", 5))


class Hero(NamedTuple):
    hp: int
    side: Side


class Result(NamedTuple):
    ending: Ending
    source: Source | None
    killed_by: str | None
    mood: str
    hp: list[int]
    gold: np.ndarray
    mixed: tuple[float, ...]
    flags: list[bool]
    met: list[str]
    pair: tuple[str, Source]
    spent: dict[str, float]
    day: float
    hero: Hero | None
    tier: Tier
    nothing: str | None


CARDS = ("Anger", "Bash", "<b>")


def everything(p: Params, rng: Rng) -> Result:
    hp, met, day = [], ["start"], math.inf
    for turn in range(rng.below(5)):
        hp.append(rng.below(9))
        met.append(p.foes[rng.below(2)].name if rng.chance(0.5) else CARDS[rng.below(3)])
        if day == math.inf and rng.chance(0.3):
            day = turn
    gold = np.zeros(rng.below(3)) + rng.random()
    side = Side.RED if rng.chance(0.5) else Side.BLUE
    spent = {"repair": len(hp), Source.LOOT: rng.random(), 3: 1}
    flags, mixed, pair = [each > 4 for each in hp], (len(hp), 0.5), ("x", Source.AD)
    if rng.chance(0.5) and side is Side.RED:
        foe = p.foes[rng.below(2)].name
        return Result(
            Ending.LOST, None, foe, foe, hp, gold, mixed, flags, met, pair, spent, day, None, Tier.LOW, None
        )
    hero, source = Hero(len(met), side), Source.AD if rng.chance(0.5) else Source.LOOT
    day = 9 if source is Source.AD else day
    return Result(
        Ending.WON, source, None, "", hp, gold, mixed, flags, met, pair, spent, day, hero, Tier.HIGH, None
    )


class Held(NamedTuple):
    held: list


def tiers(p: Params, rng: Rng) -> Held:
    return Held([Tier.HIGH for _ in range(rng.below(2))])


def long_list(p: Params, rng: Rng) -> Held:
    return Held([0.5] * (10_001 if rng.below(50) == 0 else 3))


def counted(p: Params, rng: Rng) -> Held:
    uses = {"a": 0}
    uses["a"] += 1
    return Held(uses)


def bare(p: Params, rng: Rng) -> Ending:
    return Ending.WON if rng.chance(0.5) else Ending.LOST


def backends(game):
    """Return the game's chosen backend with its reason, its interpreter, and the inputs of its defaults."""
    model = read_model(game)
    params, interpreter = model.info.params, InterpretedBackend(model)
    inputs = CellInputs([p.name for p in params], [p.default for p in params], 0, model.info.metrics)
    inputs = inputs._replace(kinds=learn_kinds(inputs.kinds, interpreter.play(inputs, 0, 8, private_clock())))
    with open(__file__, encoding="utf-8") as source:
        return *choose_backend(model, source.read() + game.__name__, inputs), interpreter, inputs


def games(backend, inputs, count=300):
    columns = backend.play(inputs, 0, count, private_clock())
    return [row_at(columns, game) for game in range(count)], {
        name: field_kind(c) for name, c in columns.items()
    }


@pytest.mark.parametrize("game", [everything, bare])
@pytest.mark.parametrize("words", [1 << 21, 500])
def test_compiled_families_are_those_of_the_interpreter(game, words, monkeypatch):
    monkeypatch.setattr(compiled_backend, "_ENTRY_WORDS", words)
    backend, reason, interpreter, inputs = backends(game)
    assert reason == ""
    assert games(backend, inputs) == games(interpreter, inputs)
    if words > 500:
        monkeypatch.setattr(backend, "interpreter", None)  # It has learnt every text, and needs no more help.
        assert games(backend, inputs) == games(interpreter, inputs)


def test_a_list_of_an_int_enum_is_left_to_the_interpreter():
    backend, _, interpreter, inputs = backends(tiers)
    assert games(backend, inputs) == games(interpreter, inputs)
    assert "held holds an IntEnum" in backend.why_slow


def test_a_limit_fails_the_same_trial():
    backend, _, interpreter, inputs = backends(long_list)
    errors = set()
    for each in (backend, interpreter):
        with pytest.raises(TrialError, match="more than 10,000 steps") as caught:
            games(each, inputs)
        errors.add(caught.value.trial)
    assert len(errors) == 1


def test_a_dict_that_changes_is_interpreted_with_the_reason():
    assert "A result may write one out" in backends(counted)[1]
