"""Two units fight until one falls: the model of `pvp.toml`.

Each round the first unit attacks, then the second if it still stands. An attack is `strikes` strikes. A
strike lands with a chance of `hit` percent less the target's `dodge`, and deals `min` to `max` damage
less the target's `armor`, but at least 1. A fight that is still open after `rounds` rounds is a draw.

Left out: range, movement, abilities, and any choice by the player.
"""

from typing import Annotated, NamedTuple

from steelyard.sims import Range, Rng, log, model


class Unit(NamedTuple):
    hp: Annotated[int, Range(1, 1_000_000), "hit points"] = 60
    strikes: Annotated[int, Range(1, 100), "in each attack"] = 1
    hit: Annotated[int, Range(0, 200), "chance that a strike lands, in percent, before dodge"] = 80
    min: Annotated[int, Range(0, 1_000_000), "least damage"] = 6
    max: Annotated[int, Range(0, 1_000_000), "most damage"] = 12
    armor: Annotated[int, Range(0, 1_000_000), "taken off each strike's damage"] = 0
    dodge: Annotated[int, Range(0, 100), "taken off the attacker's chance to hit"] = 0


class Fight(NamedTuple):
    first: Unit = Unit()
    second: Unit = Unit()
    rounds: Annotated[int, Range(1, 1_000_000), "rounds before the fight is a draw"] = 15


class Outcome(NamedTuple):
    win: Annotated[bool, "the second unit fell"]
    draw: Annotated[bool, "both still stand"]
    rounds: int


def check(p: Fight) -> None:
    for side, unit in (("first", p.first), ("second", p.second)):
        if unit.min > unit.max:
            raise ValueError(f"{side}.min ({unit.min}) is above {side}.max ({unit.max}). Lower it")


@model(check=check)
def fight(p: Fight, rng: Rng) -> Outcome:
    first_hp, second_hp = p.first.hp, p.second.hp
    for number in range(1, p.rounds + 1):
        second_hp -= attack(p.first, p.second, rng)
        log("round {}: first attacks, second at {}", number, max(second_hp, 0))
        if second_hp <= 0:
            return Outcome(True, False, number)
        first_hp -= attack(p.second, p.first, rng)
        log("round {}: second attacks, first at {}", number, max(first_hp, 0))
        if first_hp <= 0:
            return Outcome(False, False, number)
    return Outcome(False, True, p.rounds)


def attack(unit: Unit, target: Unit, rng: Rng) -> int:
    damage = 0
    for _ in range(unit.strikes):
        if rng.below(100) < unit.hit - target.dodge:
            damage += max(1, rng.between(unit.min, unit.max) - target.armor)
    return damage
