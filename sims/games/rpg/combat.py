"""What is a point of defense worth under each damage formula, and what does breaking miss streaks change?

Hero and enemy trade attacks, the hero first, until one is dead or `max_rounds` rounds have passed. A hit
deals its core damage plus a roll from 0 to `spread`. The `school` says what defense does:

- `subtract` takes a roll from 0 to the defense off the attack.
- `ratio` scales the attack by `ratio_k / (ratio_k + defense)`, rounded down.
- `ac` leaves the damage alone and makes the defender harder to hit: a d20 plus `attack_bonus` must reach
  10 plus the defense, in place of `hit`. The chance stays within 5-95%.

The first two never bring the core damage below 1. Each miss in a row adds `streak_bonus` to the hero's next
chance to hit; the enemy gets no such help.

Two remedies can be tried. Defense above `soft_cap` counts half, rounded down. With `miss = "graze"` every
attack lands, for its damage times its chance to hit. That is rounded up or down at random, to keep the mean.

Left out: criticals, damage kinds, initiative, and any choice by the player.
"""

from typing import Annotated, Literal, NamedTuple

from steelyard.sims import Range, Rng, log


class Fighter(NamedTuple):
    hp: Annotated[int, Range(1, 10**9), "hit points"]
    attack: Annotated[int, Range(0, 10**9), "damage before defense"]
    defense: Annotated[int, Range(0, 10**9), "what it does depends on the school"]
    hit: Annotated[float, Range(0, 1), "chance to hit, except in the ac school"]
    attack_bonus: Annotated[int, Range(-1000, 1000), "added to the d20 in the ac school"]


class Combat(NamedTuple):
    school: Annotated[Literal["subtract", "ratio", "ac"], "the damage formula"] = "subtract"
    hero: Fighter = Fighter(hp=50, attack=12, defense=4, hit=0.9, attack_bonus=5)
    enemy: Fighter = Fighter(hp=40, attack=10, defense=3, hit=0.8, attack_bonus=4)
    spread: Annotated[int, Range(0, 10**9), "most damage that luck adds to a hit"] = 2
    ratio_k: Annotated[int, Range(1, 10**9), "the defense that halves damage in the ratio school"] = 10
    streak_bonus: Annotated[float, Range(0, 1), "added to the hero's chance for each miss in a row"] = 0.0
    max_rounds: Annotated[int, Range(1, 1_000_000), "rounds before the hero gives up"] = 200
    soft_cap: Annotated[int, Range(0, 10**9), "the most defense that counts in full; 0 for no cap"] = 0
    miss: Annotated[Literal["whiff", "graze"], "whether an attack can deal nothing"] = "whiff"


class Outcome(NamedTuple):
    win: Annotated[bool, "the enemy is dead"]
    rounds: Annotated[int, "rounds begun"]
    hero_hp_left: Annotated[int, "0 if the hero died"]
    longest_miss_streak: Annotated[int, "the hero's most misses in a row"]


def combat(p: Combat, rng: Rng) -> Outcome:
    hero_hp, enemy_hp = p.hero.hp, p.enemy.hp
    hero_chance, enemy_chance = hit_chance(p, p.hero, p.enemy), hit_chance(p, p.enemy, p.hero)
    misses = longest_streak = 0
    for rounds in range(1, p.max_rounds + 1):
        if p.miss == "graze" or rng.chance(min(1.0, hero_chance + p.streak_bonus * misses)):
            misses = 0
            damage = roll_damage(p, p.hero, p.enemy, rng)
            enemy_hp = max(0, enemy_hp - damage)
            log("round {}: hero hits for {}, enemy at {}", rounds, damage, enemy_hp)
            if enemy_hp == 0:
                return Outcome(True, rounds, hero_hp, longest_streak)
        else:
            misses += 1
            longest_streak = max(longest_streak, misses)
            log("round {}: hero misses ({} in a row)", rounds, misses)
        if p.miss == "graze" or rng.chance(enemy_chance):
            damage = roll_damage(p, p.enemy, p.hero, rng)
            hero_hp = max(0, hero_hp - damage)
            log("round {}: enemy hits for {}, hero at {}", rounds, damage, hero_hp)
            if hero_hp == 0:
                return Outcome(False, rounds, 0, longest_streak)
        else:
            log("round {}: enemy misses", rounds)
    return Outcome(False, p.max_rounds, hero_hp, longest_streak)


def defense_of(p: Combat, defender: Fighter) -> int:
    if 0 < p.soft_cap < defender.defense:
        return p.soft_cap + (defender.defense - p.soft_cap) // 2
    return defender.defense


def hit_chance(p: Combat, attacker: Fighter, defender: Fighter) -> float:
    if p.school != "ac":
        return attacker.hit
    faces_that_hit = 21 + attacker.attack_bonus - (10 + defense_of(p, defender))
    return min(19, max(1, faces_that_hit)) / 20


def roll_damage(p: Combat, attacker: Fighter, defender: Fighter, rng: Rng) -> int:
    if p.school == "subtract":
        core = max(1, attacker.attack - rng.between(0, defense_of(p, defender)))
    elif p.school == "ratio":
        core = max(1, attacker.attack * p.ratio_k // (p.ratio_k + defense_of(p, defender)))
    else:
        core = attacker.attack
    damage = core + rng.between(0, p.spread)
    if p.miss == "graze":
        return int(damage * hit_chance(p, attacker, defender) + rng.random())
    return damage
