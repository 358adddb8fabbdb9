"""The fighters of `dungeon`: how they are built from the tables, and the odds between them."""

import re
from typing import Annotated, Literal, NamedTuple, get_args

import numpy as np

from steelyard.sims import Assumption, Range
from steelyard.sims.games.rpg._dungeon.tables import Amount, DamageKind, Enemy, HeroClass, Percent, Skill

KINDS = (*get_args(DamageKind), "bleed", "poison", "freeze", "slow")
BETTER_GEAR_LEVEL = 4
MAX_SKILLS = 62  # the skills that a fighter knows are the bits of one number

# What changes in a battle is an array for each fighter. The places from BLEEDING to SLOWED count turns left.
LIFE, MANA, POTIONS, WOUNDS, BLEEDING, POISONED, RAGING, FROZEN, SLOWED = range(9)
# These hold the accuracy that its pack gives it, and what it has used up or suffered so far.
PACK_BONUS, MANA_USED, POTIONS_USED, BLEED_TAKEN, POISON_TAKEN = range(9, 14)
STATE_SIZE = 14


class Rules(NamedTuple):
    hit: Annotated[Percent, "chance to hit between equals, in percent"] = 75
    crit_damage: Annotated[int, Range(100, 1000), "percent of the damage that a critical deals"] = 150
    spell_min: Annotated[Amount, "least damage of a spell, before the caster's level"] = 5
    spell_max: Annotated[Amount, "most damage of a spell, before the caster's level"] = 10
    bleed_damage: Annotated[Amount, "a turn, for each wound"] = 1
    bleed_turns: Annotated[Amount, "turns that bleeding lasts after the newest wound"] = 3
    max_wounds: Annotated[Amount, "wounds that can bleed at once"] = 3
    poison_damage: Annotated[Amount, "a turn"] = 3
    poison_turns: Annotated[Amount, "turns that poison lasts after the newest dose"] = 4
    rage_strength: Annotated[Amount, "gained in a rage"] = 8
    rage_defense: Annotated[Amount, "lost in a rage"] = 1
    potion: Annotated[Amount, "life that a potion restores"] = 15
    enemy_mana: Annotated[Amount, "that every enemy starts with"] = 6
    slow_turns: Annotated[Amount, "turns that slowness lasts after the newest dose"] = 3
    pack_accuracy: Annotated[Percent, "added to an enemy's chance to hit for each other one alive"] = 10
    flee: Annotated[Percent, "chance that fleeing works, in percent"] = 50


class Fighter(NamedTuple):
    level: int
    life: int
    mana: int
    strength: int
    agility: int
    defense: int
    speed: int
    min_damage: int
    max_damage: int
    skills: int  # bit i: it knows row i of the skills
    potions: int = 0
    accuracy: int = 0
    crit: int = 0
    bleed: int = 0
    # The percent that it takes of the opponent's weapon, and of each other kind of damage.
    takes_weapon: int = 100
    takes_fire: int = 100
    takes_shadow: int = 100
    takes_bleed: int = 100
    takes_poison: int = 100
    takes_freeze: int = 100
    takes_slow: int = 100
    own_skill: int = 0  # an enemy's, as a row of the skills; one without a skill has the attack


class Bot(NamedTuple):
    danger: Annotated[Percent, Assumption(), "percent of its life at which it starts to heal"] = 35
    thrift: Annotated[Percent, Assumption(), "how dear it holds its mana, in percent"] = 75
    flee_at: Annotated[Percent, Assumption(), "percent of its life at which it flees; 0 for never"] = 0
    lapse: Annotated[Percent, Assumption(), "chance of a random action in a turn, in percent"] = 0
    skill_choice: Annotated[Literal["lowest", "best"], "which skill it learns next"] = "lowest"


class Matchup(NamedTuple):
    """A battle as one side sees it."""

    me: Fighter
    foe: Fighter
    attack: Skill
    rules: Rules
    danger: int
    mana_price: int


def level_at(depth: int) -> int:
    return max(1, 2 * depth - 1)


def build_hero(
    cls: HeroClass, level: int, has_better_gear: bool, skills: tuple[Skill, ...], skill_choice: str
) -> Fighter:
    tree = [skill for skill in skills if skill.role == cls.id]
    known = [skill for skill in tree if skill.tier == 0]
    picked = dict.fromkeys(("life", "strength", "agility"), 0)
    for reached in range(2, level + 1):
        learnable = [skill for skill in tree if can_learn(skill, known)] if reached % 2 == 0 else []
        if not learnable:
            picked[cls.pick] += cls.pick_amount
        elif skill_choice == "best":
            known.append(max(learnable, key=lambda skill: promise(skill, tree)))
        else:
            known.append(min(learnable, key=lambda skill: (skill.tier, skill.branch)))
    gear = cls.better_gear if has_better_gear else cls.gear
    return Fighter(
        level=level,
        life=cls.life + (level - 1) * cls.life_per_level + picked["life"],
        mana=cls.mana + (level - 1) * cls.mana_per_level,
        strength=cls.strength + picked["strength"],
        agility=cls.agility + picked["agility"],
        defense=cls.defense + gear.armor,
        speed=cls.speed,
        min_damage=gear.min,
        max_damage=gear.max,
        skills=as_bits(["attack", *(skill.id for skill in known)], skills),
        potions=level // 2,
        accuracy=cls.accuracy,
        crit=cls.crit,
        bleed=cls.bleed,
    )


def can_learn(skill: Skill, known: list[Skill]) -> bool:
    below = any((other.branch, other.tier) == (skill.branch, skill.tier - 1) for other in known)
    return skill not in known and (skill.tier == 1 or below)


def promise(skill: Skill, tree: list[Skill]) -> int:
    """The power of the strongest skill that learning this one leads to, itself included."""
    ahead = [other for other in tree if other.branch == skill.branch and other.tier >= skill.tier]
    return max(other.strikes * other.power for other in ahead)


def build_enemy(row: Enemy, hero_weapon: str, skills: tuple[Skill, ...], rules: Rules) -> Fighter:
    takes = dict.fromkeys(KINDS, 100)
    for column, percent in ((row.weaknesses, 150), (row.resistances, 50), (row.immunities, 0)):
        takes.update(dict.fromkeys(words(column), percent))
    return Fighter(
        level=level_at(row.depth),
        life=row.life,
        mana=rules.enemy_mana,
        strength=row.strength,
        agility=row.agility,
        defense=row.defense,
        speed=row.speed,
        min_damage=row.min_damage,
        max_damage=row.max_damage,
        skills=as_bits(["attack", named(row.skill)], skills),
        takes_weapon=takes[hero_weapon],
        takes_fire=takes["fire"],
        takes_shadow=takes["shadow"],
        takes_bleed=takes["bleed"],
        takes_poison=takes["poison"],
        takes_freeze=takes["freeze"],
        takes_slow=takes["slow"],
        own_skill=[skill.id for skill in skills].index(named(row.skill) or "attack"),
    )


def as_bits(ids: list[str], skills: tuple[Skill, ...]) -> int:
    return sum(1 << row for row, skill in enumerate(skills) if skill.id in ids)


def words(cell: str) -> list[str]:
    """The words in a cell such as "Bleed, poison"."""
    return [word for word in re.findall(r"\w+", cell.lower()) if word not in ("none", "and")]


def named(cell: str) -> str:
    """The name in a cell, where a dash or "none" stands for a blank."""
    return cell if words(cell) else ""


def fighter_from(row: np.ndarray) -> Fighter:
    """A campaign keeps its fighters as rows of numbers, since a list of them is slow to compile."""
    return Fighter(
        row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7], row[8], row[9], row[10],
        row[11], row[12], row[13], row[14], row[15], row[16], row[17], row[18], row[19], row[20], row[21],
    )  # fmt: skip


def fill_state(state: np.ndarray, fighter: Fighter) -> None:
    state[LIFE], state[MANA], state[POTIONS] = fighter.life, fighter.mana, fighter.potions


def speed_now(fighter: Fighter, slowed: bool) -> int:
    return fighter.speed // 2 if slowed else fighter.speed


def strength_now(fighter: Fighter, raging: bool, rules: Rules) -> int:
    return fighter.strength + (rules.rage_strength if raging else 0)


def defense_now(fighter: Fighter, raging: bool, rules: Rules) -> int:
    return max(0, fighter.defense - (rules.rage_defense if raging else 0))


def hit_chance(skill: Skill, attacker: Fighter, target: Fighter, rules: Rules, bonus: int = 0) -> int:
    edge = bonus + attacker.accuracy + skill.accuracy + 2 * (attacker.agility - target.agility)
    return min(95, max(5, rules.hit + edge))


def crit_chance(skill: Skill, attacker: Fighter) -> int:
    return min(100, max(0, attacker.agility + attacker.crit + skill.crit))


def bleed_chance(skill: Skill, attacker: Fighter) -> int:
    return 100 if skill.inflicts == "bleed" else attacker.bleed if skill.kind == "weapon" else 0


def damage_taken(skill: Skill, raw: int, target: Fighter, defense: int, unit: int) -> int:
    """What gets through of `raw` damage. Both count in `unit`s to a point of life."""
    if skill.kind == "weapon":
        through, percent = raw - (0 if skill.pierces else defense * unit), target.takes_weapon
    else:
        through, percent = raw, target.takes_fire if skill.kind == "fire" else target.takes_shadow
    return share(max(unit, through), percent)


def share(amount: int, percent: int) -> int:
    """Rounded up, so that only an immunity stops all of it."""
    return (amount * percent + 99) // 100
