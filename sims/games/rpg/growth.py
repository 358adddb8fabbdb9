"""Do hero and monster curves stay in step over twenty levels, and do class differences last?

At each level from `start_level` to `max_level` the hero, fully healed, fights one monster of that level.
The hero attacks first. An attack hits when a d20 plus its bonus reaches the armor class; a 1 always misses
and a 20 always hits. The game ends with the first fight that is lost, or still open after `max_rounds`.

Hit points and damage grow from a base by a step, along each side's `curve`, and are rounded down:

- `linear`: base + step * level
- `power`: base + step * level ^ `exponent`
- `exponential`: (base + step) * `ratio` ^ (level - 1)

An ability's modifier is (score - 10) / 2, rounded down. The hero's hit points have a base of 10 (fighter),
8 (cleric) or 6 (wizard), and the Constitution modifier as their step. Its damage is 1d8 plus a curve whose
base is the Strength modifier, and it attacks with that modifier plus a proficiency of 2, which rises by 1
every four levels. Its armor class is 10 plus the Dexterity modifier. A monster's damage is 1d4 plus a
curve with a base of 0. Hit points and damage are at least 1.

Each level after the first adds `ac_step` and `bonus_step` to the monster's armor class and attack bonus. The
hero's gear adds `gear_ac_step` and `gear_hp_step` in the same way. The totals are rounded down.

Left out: criticals, spells, experience points, and any choice by the player.
"""

from typing import Annotated, Literal, NamedTuple

from steelyard.sims import Range, Rng, log, model
from steelyard.sims.games.rpg._rules import d20_hits, floor, modifier, proficiency

Curve = Literal["linear", "power", "exponential"]
LARGEST = 2**53  # beyond it a float no longer tells whole numbers apart


class Hero(NamedTuple):
    role: Annotated[Literal["fighter", "cleric", "wizard"], "sets the base hit points"] = "fighter"
    curve: Annotated[Curve, "how its hit points and damage grow"] = "linear"
    strength: Annotated[int, Range(0, 1000), "helps to hit and adds damage"] = 16
    dexterity: Annotated[int, Range(0, 1000), "adds to the armor class"] = 14
    constitution: Annotated[int, Range(0, 1000), "its modifier is the step of the hit points"] = 16
    damage_step: Annotated[float, Range(-(10**9), 10**9), "step of the damage"] = 1.0
    gear_ac_step: Annotated[float, Range(0, 1000), "armor class that gear adds with each level"] = 0.0
    gear_hp_step: Annotated[float, Range(0, 10**9), "hit points that gear adds with each level"] = 0.0


class Monster(NamedTuple):
    curve: Annotated[Curve, "how its hit points and damage grow"] = "linear"
    hp_base: Annotated[float, Range(-(10**9), 10**9), "base of the hit points"] = 4.0
    hp_step: Annotated[float, Range(-(10**9), 10**9), "step of the hit points"] = 4.0
    damage_step: Annotated[float, Range(-(10**9), 10**9), "step of the damage"] = 0.75
    ac: Annotated[int, Range(0, 1000), "armor class"] = 13
    attack_bonus: Annotated[int, Range(-1000, 1000), "added to its d20"] = 3
    ac_step: Annotated[float, Range(0, 1000), "armor class gained with each level"] = 0.0
    bonus_step: Annotated[float, Range(0, 1000), "attack bonus gained with each level"] = 0.0


class Growth(NamedTuple):
    hero: Hero = Hero()
    monster: Monster = Monster()
    exponent: Annotated[float, Range(0, 100), "of a power curve"] = 1.5
    ratio: Annotated[float, Range(0, 100), "of an exponential curve, from one level to the next"] = 1.2
    start_level: Annotated[int, Range(1, 10_000), "level of the first fight"] = 1
    max_level: Annotated[int, Range(1, 10_000), "level of the last fight"] = 20
    max_rounds: Annotated[int, Range(1, 100_000), "rounds before the hero gives up a fight"] = 100


class Outcome(NamedTuple):
    win: Annotated[bool, "every fight was won"]
    levels_cleared: Annotated[int, "fights won"]
    last_fight_rounds: Annotated[int, "rounds of the last fight played"]
    final_max_hp: Annotated[int, "the hero's, in the last fight played"]


class Level(NamedTuple):
    """What the curves give at one level. Damage is what is added to the die."""

    hero_hp: int
    hero_damage: int
    monster_hp: int
    monster_damage: int


def check(p: Growth) -> None:
    if p.start_level > p.max_level:
        raise ValueError(f"start_level ({p.start_level}) is above max_level ({p.max_level}). Lower it")
    try:  # every curve is monotonic, so its extremes are at the ends
        fits = max(map(abs, at_level(p, p.start_level) + at_level(p, p.max_level))) <= LARGEST
    except (OverflowError, ValueError):
        fits = False
    if not fits:
        raise ValueError(
            f"a curve passes 2^53 by level {p.max_level}, where hit points stop being exact. "
            "Lower max_level, ratio or exponent"
        )


@model(check=check)
def growth(p: Growth, rng: Rng) -> Outcome:
    rounds = max_hp = 0
    for level in range(p.start_level, p.max_level + 1):
        grown = at_level(p, level)
        max_hp = grown.hero_hp
        log("level {}: hero {} hp and 1d8{:+}, monster {} hp and 1d4{:+}", level, *grown)
        won, rounds = fight(p, level, grown, rng)
        if not won:
            return Outcome(False, level - p.start_level, rounds, max_hp)
    return Outcome(True, p.max_level - p.start_level + 1, rounds, max_hp)


def fight(p: Growth, level: int, grown: Level, rng: Rng) -> tuple[bool, int]:
    hero_hp, monster_hp = grown.hero_hp, grown.monster_hp
    hero_bonus = proficiency(level) + modifier(p.hero.strength)
    hero_ac = 10 + modifier(p.hero.dexterity) + gained(p.hero.gear_ac_step, level)
    monster_bonus = p.monster.attack_bonus + gained(p.monster.bonus_step, level)
    monster_ac = p.monster.ac + gained(p.monster.ac_step, level)
    for rounds in range(1, p.max_rounds + 1):
        if d20_hits(rng.between(1, 20), hero_bonus, monster_ac):
            monster_hp = max(0, monster_hp - max(1, rng.between(1, 8) + grown.hero_damage))
        if monster_hp > 0 and d20_hits(rng.between(1, 20), monster_bonus, hero_ac):
            hero_hp = max(0, hero_hp - max(1, rng.between(1, 4) + grown.monster_damage))
        log("  round {}: hero at {}, monster at {}", rounds, hero_hp, monster_hp)
        if monster_hp == 0 or hero_hp == 0:
            return monster_hp == 0, rounds
    return False, p.max_rounds


def at_level(p: Growth, level: int) -> Level:
    hero, monster = p.hero, p.monster
    base_hp = 10.0 if hero.role == "fighter" else 8.0 if hero.role == "cleric" else 6.0
    hero_hp = grow(p, hero.curve, base_hp, float(modifier(hero.constitution)), level)
    return Level(
        max(1, hero_hp + gained(hero.gear_hp_step, level)),
        grow(p, hero.curve, float(modifier(hero.strength)), hero.damage_step, level),
        max(1, grow(p, monster.curve, monster.hp_base, monster.hp_step, level)),
        grow(p, monster.curve, 0.0, monster.damage_step, level),
    )


def gained(step: float, level: int) -> int:
    return floor(step * (level - 1))


def grow(p: Growth, curve: Curve, base: float, step: float, level: int) -> int:
    if curve == "linear":
        return floor(base + step * level)
    if curve == "power":
        return floor(base + step * float(level) ** p.exponent)
    return floor((base + step) * p.ratio ** (level - 1))
