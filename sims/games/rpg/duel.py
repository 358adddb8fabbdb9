"""Does every hero beat the boss 30-60% of the time, and what is the smallest change that makes it so?

In each turn the hero strikes, then the enemy does if it is alive. A strike lands with a chance of `hit`
percent, and only then rolls its damage, from `min` to `max`. The fight is lost if it is still open after
`max_turns` turns.

Left out: armor, criticals, skills, and any choice by the player.
"""

from typing import Annotated, NamedTuple

from steelyard.sims import Range, Rng, log, model


class Fighter(NamedTuple):
    hp: Annotated[int, Range(1, 1_000_000), "hit points"]
    hit: Annotated[int, Range(0, 100), "chance that a strike lands, in percent"]
    min: Annotated[int, Range(0, 1_000_000), "least damage"]
    max: Annotated[int, Range(0, 1_000_000), "most damage"]


class Duel(NamedTuple):
    hero: Fighter = Fighter(hp=40, hit=70, min=4, max=9)
    enemy: Fighter = Fighter(hp=54, hit=70, min=3, max=7)
    max_turns: Annotated[int, Range(1, 1_000_000), "turns before the hero gives up"] = 1000


class Outcome(NamedTuple):
    win: Annotated[bool, "the enemy is dead"]
    turns: Annotated[int, "the hero's strikes, misses included"]
    hero_hp_left: Annotated[int, "0 if the hero died"]


def check(p: Duel) -> None:
    for side, fighter in (("hero", p.hero), ("enemy", p.enemy)):
        if fighter.min > fighter.max:
            raise ValueError(f"{side}.min ({fighter.min}) is above {side}.max ({fighter.max}). Lower it")


@model(check=check)
def duel(p: Duel, rng: Rng) -> Outcome:
    hero_hp, enemy_hp = p.hero.hp, p.enemy.hp
    for turn in range(1, p.max_turns + 1):
        if lands(p.hero, rng):
            damage = roll_damage(p.hero, rng)
            enemy_hp = max(0, enemy_hp - damage)
            log("turn {}: hero hits for {}, enemy at {}", turn, damage, enemy_hp)
            if enemy_hp == 0:
                return Outcome(True, turn, hero_hp)
        else:
            log("turn {}: hero misses, enemy at {}", turn, enemy_hp)
        if lands(p.enemy, rng):
            damage = roll_damage(p.enemy, rng)
            hero_hp = max(0, hero_hp - damage)
            log("turn {}: enemy hits for {}, hero at {}", turn, damage, hero_hp)
            if hero_hp == 0:
                return Outcome(False, turn, 0)
        else:
            log("turn {}: enemy misses, hero at {}", turn, hero_hp)
    return Outcome(False, p.max_turns, hero_hp)


def lands(striker: Fighter, rng: Rng) -> bool:
    return rng.below(100) < striker.hit


def roll_damage(striker: Fighter, rng: Rng) -> int:
    return striker.min + rng.below(striker.max - striker.min + 1)
