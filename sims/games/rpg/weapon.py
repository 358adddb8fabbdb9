"""Do weapons with the same mean damage kill equally fast?

The weapon is swung `swings` times at a line of identical targets. A hit rolls `dice` dice of `sides` sides,
and a critical multiplies that roll by `crit_mult`, rounding down. Then `flat` is added and the target's
armor taken off, leaving at least 1. When a target dies the next steps up unhurt, so damage beyond the kill
is wasted. The game is won with `kills_needed` kills.

Left out: targets that fight back, reach, wind-up time, and any choice by the player.
"""

from typing import Annotated, NamedTuple

from steelyard.sims import Range, Rng, log
from steelyard.sims.games.rpg._rules import floor


class Target(NamedTuple):
    hp: Annotated[int, Range(1, 10**12), "hit points"] = 30
    armor: Annotated[int, Range(0, 10**9), "taken off each hit"] = 0


class Weapon(NamedTuple):
    dice: Annotated[int, Range(0, 1000), "dice rolled for a hit"] = 3
    sides: Annotated[int, Range(1, 1_000_000), "sides of each die"] = 6
    flat: Annotated[int, Range(-(10**9), 10**9), "added to each hit; a critical does not multiply it"] = 2
    hit: Annotated[float, Range(0, 1), "chance that a swing hits"] = 0.8
    crit_chance: Annotated[float, Range(0, 1), "chance that a hit is critical"] = 0.1
    crit_mult: Annotated[float, Range(0, 1000), "what a critical multiplies the dice by"] = 2.0
    target: Target = Target()
    swings: Annotated[int, Range(1, 1_000_000), "swings in a game"] = 100
    swings_per_second: Annotated[float, Range(0, 1_000_000), "only used for dps"] = 1.5
    kills_needed: Annotated[int, Range(0), "kills that count as a win"] = 28


class Outcome(NamedTuple):
    win: Annotated[bool, "kills reached kills_needed"]
    kills: Annotated[int, "targets killed"]
    mean_damage: Annotated[float, "damage a swing, misses and wasted damage included"]
    dps: Annotated[float, "damage a second"]


def weapon(p: Weapon, rng: Rng) -> Outcome:
    target_hp = p.target.hp
    kills = total_damage = 0
    for swing in range(1, p.swings + 1):
        if not rng.chance(p.hit):
            log("swing {}: miss", swing)
            continue
        roll = rng.dice(p.dice, p.sides)
        if rng.chance(p.crit_chance):
            roll = floor(roll * p.crit_mult)
            log("swing {}: critical", swing)
        damage = max(1, roll + p.flat - p.target.armor)
        total_damage += damage
        target_hp -= damage
        if target_hp > 0:
            log("swing {}: hit for {}, target at {}", swing, damage, target_hp)
        else:
            kills += 1
            log("swing {}: hit for {}, kill {} ({} wasted)", swing, damage, kills, -target_hp)
            target_hp = p.target.hp
    mean_damage = total_damage / p.swings
    return Outcome(kills >= p.kills_needed, kills, mean_damage, mean_damage * p.swings_per_second)
