"""The content of `dungeon`: its classes, skills and enemies."""

from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Range

Amount = Annotated[int, Range(0, 10_000)]
Percent = Annotated[int, Range(0, 100)]
Bonus = Annotated[int, Range(-100, 100)]
Life = Annotated[int, Range(1, 1_000_000)]
DamageKind = Literal["slash", "pierce", "blunt", "fire", "shadow"]


class Gear(NamedTuple):
    min: Annotated[Amount, "least damage of the weapon"]
    max: Annotated[Amount, "most damage of the weapon"]
    armor: Annotated[Amount, "added to the defense"]


class HeroClass(NamedTuple):
    life: Annotated[Life, "at level 1"]
    mana: Annotated[Amount, "at level 1"]
    strength: Annotated[Amount, "a weapon hit adds a roll up to this"]
    agility: Annotated[Amount, "helps to hit, to dodge and to crit"]
    defense: Annotated[Amount, "before armor"]
    speed: Annotated[Amount, "the faster side acts first"]
    accuracy: Annotated[Bonus, "added to the chance to hit, in percent"]
    crit: Annotated[Bonus, "added to the chance of a critical, in percent"]
    bleed: Annotated[Percent, "chance that a weapon hit causes bleeding, in percent"]
    life_per_level: Annotated[Amount, "gained with each level"]
    mana_per_level: Annotated[Amount, "gained with each level"]
    damage_kind: Annotated[DamageKind, "of its weapons"]
    gear: Gear
    better_gear: Gear
    id: Annotated[str, "in a row of classes, what `hero.role` and the role of a skill call it"] = ""
    pick: Annotated[Literal["strength", "agility", "life"], "what a level without a new skill raises"] = (
        "strength"
    )
    pick_amount: Annotated[Amount, "by how much"] = 1


BARBARIAN = HeroClass(
    life=48, mana=4, strength=7, agility=4, defense=1, speed=8, accuracy=0, crit=0, bleed=40,
    life_per_level=6, mana_per_level=1, damage_kind="slash", gear=Gear(2, 6, 0), better_gear=Gear(3, 7, 1),
    id="barbarian", pick="strength",
)  # fmt: skip
AMAZON = HeroClass(
    life=34, mana=10, strength=3, agility=8, defense=1, speed=13, accuracy=10, crit=20, bleed=0,
    life_per_level=4, mana_per_level=1, damage_kind="pierce", gear=Gear(3, 6, 0), better_gear=Gear(4, 8, 1),
    id="amazon", pick="agility",
)  # fmt: skip
WITCH = HeroClass(
    life=26, mana=20, strength=1, agility=5, defense=0, speed=11, accuracy=7, crit=0, bleed=0,
    life_per_level=1, mana_per_level=2, damage_kind="blunt", gear=Gear(1, 4, 0), better_gear=Gear(3, 6, 1),
    id="witch", pick="life", pick_amount=8,
)  # fmt: skip


class Skill(NamedTuple):
    id: Annotated[str, "its name; the row `attack` is the plain weapon attack"]
    role: Annotated[str, "the class that learns it; blank for a skill of enemies"] = ""
    branch: Annotated[Amount, "of the class's skill tree"] = 0
    tier: Annotated[Amount, "0 is known from the start; others need the tier below in the branch"] = 0
    cost: Annotated[Amount, "in mana"] = 0
    strikes: Annotated[int, Range(0, 20), "each rolls to hit and for damage"] = 1
    kind: Annotated[Literal["weapon", "fire", "shadow"], "anything but weapon is a spell"] = "weapon"
    power: Annotated[int, Range(0, 1000), "percent of the ordinary damage"] = 100
    accuracy: Annotated[Bonus, "added to the chance to hit, in percent"] = 0
    crit: Annotated[Bonus, "added to the chance of a critical, in percent"] = 0
    pierces: Annotated[bool, "ignores defense, as every spell does"] = False
    inflicts: Annotated[Literal["nothing", "bleed", "poison", "freeze", "slow"], "on a hit"] = "nothing"
    heal: Annotated[Amount, "life that its user regains; with strikes, only if one hits"] = 0
    rage: Annotated[Amount, "turns of rage that it starts"] = 0


SKILLS = (
    Skill("attack"),
    Skill("rage", "barbarian", cost=3, strikes=0, rage=6),
    Skill("rend", "barbarian", branch=1, tier=1, cost=1, inflicts="bleed"),
    Skill("cleave", "barbarian", branch=1, tier=2, cost=3, power=175),
    Skill("sunder", "barbarian", branch=2, tier=1, cost=1, pierces=True),
    Skill("bloodthirst", "barbarian", branch=2, tier=2, cost=3, power=150, heal=6),
    Skill("double_shot", "amazon", cost=4, strikes=2),
    Skill("aimed_thrust", "amazon", branch=1, tier=1, cost=2, accuracy=10, crit=60),
    Skill("impale", "amazon", branch=1, tier=2, cost=5, power=160, pierces=True),
    Skill("venom_tip", "amazon", branch=2, tier=1, cost=3, inflicts="poison"),
    Skill("volley", "amazon", branch=2, tier=2, cost=6, strikes=3),
    Skill("fireball", "witch", cost=4, kind="fire", accuracy=10),
    Skill("poison_cloud", "witch", cost=3, kind="shadow", power=30, accuracy=20, inflicts="poison"),
    Skill("heal", "witch", cost=5, strikes=0, heal=14),
    Skill("ember", "witch", branch=1, tier=1, cost=2, kind="fire", power=60, accuracy=10),
    Skill("inferno", "witch", branch=1, tier=2, cost=7, kind="fire", power=150, accuracy=10),
    Skill("drain_life", "witch", branch=2, tier=1, cost=4, kind="shadow", power=70, accuracy=10, heal=4),
    Skill("plague", "witch", branch=2, tier=2, cost=6, kind="shadow", accuracy=10, inflicts="poison"),
    Skill("foul_bite", cost=4, inflicts="poison"),
    Skill("lunge", cost=3, power=150, accuracy=-10),
    Skill("hex", cost=3, kind="shadow", power=60),
    Skill("maul", cost=2, inflicts="bleed"),
    Skill("crushing_blow", cost=3, power=150, accuracy=-10, pierces=True),
)


def damage_by_source(dealt: np.ndarray) -> dict[str, int]:
    """A compiled game writes a dict's keys out, so skills that are added to the table share the last one."""
    return {
        "attack": dealt[0],
        "rend": dealt[1],
        "cleave": dealt[2],
        "sunder": dealt[3],
        "bloodthirst": dealt[4],
        "double_shot": dealt[5],
        "aimed_thrust": dealt[6],
        "impale": dealt[7],
        "venom_tip": dealt[8],
        "volley": dealt[9],
        "fireball": dealt[10],
        "poison_cloud": dealt[11],
        "ember": dealt[12],
        "inferno": dealt[13],
        "drain_life": dealt[14],
        "plague": dealt[15],
        "bleeding": dealt[16],
        "poison": dealt[17],
        "other": dealt[18],
    }


DAMAGE_SOURCES = tuple(damage_by_source(np.zeros(100, np.int64)))


class Enemy(NamedTuple):
    id: Annotated[str, "what `enemy.kind` calls it"]
    life: Annotated[Life, "hit points"]
    strength: Annotated[Amount, "a weapon hit adds a roll up to this"]
    agility: Annotated[Amount, "helps to hit, to dodge and to crit"]
    defense: Annotated[Amount, "taken off each weapon hit"]
    speed: Annotated[Amount, "the faster side acts first"]
    min_damage: Annotated[Amount, "least damage of its weapon"]
    max_damage: Annotated[Amount, "most damage of its weapon"]
    damage_kind: Annotated[DamageKind, "of its weapon"] = "blunt"
    depth: Annotated[int, Range(0, 100), "where it lives, which sets the hero's level"] = 1
    skill: Annotated[str, "the id of a row of skills, or blank"] = ""
    temperament: Annotated[Literal["aggressive", "wild", "cunning", "guard"], "when it uses it"] = (
        "aggressive"
    )
    resistances: Annotated[str, "kinds that deal it half damage, such as: fire pierce"] = ""
    weaknesses: Annotated[str, "kinds that deal it half as much again"] = ""
    immunities: Annotated[str, "kinds that deal it nothing"] = ""
    xp: Annotated[int, Range(0), "experience for killing it"] = 0
    gold: Annotated[int, Range(0), "for killing it"] = 0
    loot: Annotated[str, "a reward, only shown in replays"] = ""


# id, life, strength, agility, defense, speed, min and max damage, its kind, depth, skill, temperament
ENEMIES = (
    Enemy("giant_rat", 8, 1, 4, 0, 12, 1, 3, "pierce", 1, "foul_bite", "wild",
          xp=5, gold=1, loot="rat_tail"),
    Enemy("goblin_spearman", 13, 3, 4, 1, 9, 2, 5, "pierce", 1, "lunge", "aggressive",
          xp=10, gold=4, loot="bent_spear"),
    Enemy("goblin_shaman", 14, 1, 4, 0, 10, 1, 3, "blunt", 1, "hex", "cunning", resistances="fire",
          xp=12, gold=6, loot="bone_charm"),
    Enemy("blood_wolf", 22, 4, 6, 0, 14, 3, 6, "slash", 1, "maul", "wild",
          xp=15, gold=0, loot="wolf_pelt"),
    Enemy("wolf_leader", 40, 5, 7, 1, 15, 4, 8, "slash", 2, "maul", "aggressive",
          xp=45, gold=0, loot="silver_pelt"),
    Enemy("skeleton", 30, 3, 3, 2, 7, 3, 6, "slash", 2, "lunge", "guard", resistances="slash",
          weaknesses="blunt fire", immunities="bleed poison", xp=30, gold=8, loot="rusty_blade"),
    Enemy("cultist", 30, 2, 5, 0, 11, 3, 6, "pierce", 2, "drain_life", "cunning", resistances="shadow",
          xp=35, gold=15, loot="black_candle"),
    Enemy("ore_golem", 56, 6, 1, 4, 4, 3, 7, "blunt", 3, "crushing_blow", "wild", resistances="shadow",
          immunities="bleed poison", xp=70, gold=25, loot="iron_ore"),
    Enemy("warden", 120, 5, 4, 3, 10, 5, 9, "blunt", 4, "crushing_blow", "guard",
          immunities="bleed poison", xp=150, gold=50, loot="wardens_key"),
)  # fmt: skip
