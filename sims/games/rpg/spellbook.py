"""How much does rationing spell slots across a day matter, and how much does resting undo it?

A wizard's day is `fights` fights in a row: one monster at a time, and the boss last. Hit points and slots
carry over. A slot pays for one spell of exactly its level. After every `rest_every` fights won, a long rest
brings all of both back. In each round the wizard may take a bonus action, then takes an action, and then the
foe attacks. A reaction blocks a hit after its damage is rolled. A spell lands with the chance `spell_hit`.

Spells are rows of a table, four for each level. The wizard knows these seven, and with `know_all` the rest:

- Fire bolt (free): 2d10 if it lands.
- Magic missile (level 1): 3d4+3, and never misses.
- Shield (level 1, a reaction): cancels a hit.
- Scorching ray (level 2): three rays, 2d6 for each that lands.
- Mend (level 2, a bonus action): heals 2d8+4.
- Fireball (level 3): 8d6, halved if it does not land.
- Blight (level 4): 8d8, halved if it does not land.

The policy `optimal` wins as often as any play can, if `max_rounds` is no limit. It solves the whole day
first, which takes about a second. The others follow rules, and of each level use only the attack with the
most mean damage, the bonus action that heals most, and the reaction that blocks most:

- `cantrip` only attacks with a free spell, and `nova` with the highest slot it has left.
- `ration` goes nova on the boss alone. On a monster it attacks with level 2 while that has over 15 hit
  points. It heals at a quarter of its hit points or less, and blocks a hit that would kill or deal at least
  `shield_at`.
- `hoard` attacks monsters for free, and the boss with levels 4 and 3. It keeps the lower slots to heal at
  `hoard.mend_at` hit points or less, and to block a killing hit, or one of the boss's of `hoard.shield_at` or
  more.

Left out: casting in a higher slot, concentration, lasting effects, and groups of foes.
"""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log, model
from steelyard.sims.games.rpg._rules import check_damage
from steelyard.sims.games.rpg._spell_planner import TIE, Plan, empty_plan, plan_shape, solve_day
from steelyard.sims.games.rpg._spells import (
    NO_SPELL,
    SPELLS,
    TOP_LEVEL,
    Spell,
    check_spell,
    mean,
    mean_damage,
    roll_damage,
)

ATTACK, HEAL, BLOCK = range(3)  # the uses that a policy with rules has for a spell
WORTH_A_RAY = 15
MOST_STATES, MOST_POINTS, MOST_HITS = 10_000_000, 1000, 100  # what the policy optimal can solve
NO_PLAN = empty_plan()
Policy = Literal["ration", "nova", "cantrip", "hoard", "optimal"]


class Hero(NamedTuple):
    hp: Annotated[int, Range(1, 10**9), "hit points"] = 45


class Foe(NamedTuple):
    hp: Annotated[int, Range(1, 10**9), "hit points"]
    hit: Annotated[float, Range(0, 1), "chance to hit"]
    min: Annotated[int, Range(0, 10**9), "least damage"]
    max: Annotated[int, Range(0, 10**9), "most damage"]


class Hoard(NamedTuple):
    mend_at: Annotated[int, Range(0, 10**9), Assumption(), "most hit points at which it heals"] = 25
    shield_at: Annotated[int, Range(0, 10**9), Assumption(), "least damage of the boss that it blocks"] = 11


class Spellbook(NamedTuple):
    hero: Hero = Hero()
    slots: Annotated[tuple[int, ...], Range(0, 1_000_000), "of levels 1 to 4"] = (4, 3, 2, 1)
    spell_hit: Annotated[float, Range(0, 1), "chance that a spell lands"] = 0.65
    fights: Annotated[int, Range(1, 1_000_000), "in the day, the boss included"] = 4
    rest_every: Annotated[int, Range(0, 1_000_000), "fights between long rests; 0 for no rest"] = 0
    monster: Foe = Foe(hp=30, hit=0.6, min=4, max=10)
    boss: Foe = Foe(hp=100, hit=0.7, min=8, max=16)
    shield_at: Annotated[int, Range(0, 10**9), "least damage that ration spends a shield on"] = 10
    policy: Annotated[Policy, "how slots are spent"] = "ration"
    max_rounds: Annotated[int, Range(1, 1_000_000), "rounds in the whole day"] = 200
    hoard: Hoard = Hoard()
    spells: Annotated[tuple[Spell, ...], "every spell"] = SPELLS
    know_all: Annotated[bool, "the wizard can cast every row of spells"] = False


class Outcome(NamedTuple):
    win: Annotated[bool, "the boss is dead"]
    fights_won: Annotated[int, "foes killed"]
    rounds: Annotated[int, "rounds begun, all day"]
    hero_hp_left: Annotated[int, "0 if the wizard died"]
    slots_spent: Annotated[int, "of any level, all day"]


def check(p: Spellbook) -> None:
    check_damage(monster=p.monster, boss=p.boss)
    if len(p.slots) != 4:
        raise ValueError(f"slots has {len(p.slots)} values. Give four, for levels 1 to 4; 0 stands for none")
    for spell in p.spells:
        check_spell(spell)
    if p.policy == "optimal":
        check_plan_size(p)


def check_plan_size(p: Spellbook) -> None:
    rolls = [dice.count * dice.sides + dice.bonus for each in p.spells for dice in (each.dice, each.heal)]
    largest = max(p.hero.hp, p.monster.hp, p.boss.hp, len(p.spells), *rolls)
    hits = max(foe.max - foe.min + 1 for foe in (p.monster, p.boss))
    if math.prod(plan_shape(p)) > MOST_STATES or largest > MOST_POINTS or hits > MOST_HITS:
        raise ValueError(
            "the day is too large for the policy optimal. It takes hit points and spells up to "
            f"{MOST_POINTS:,}, {MOST_HITS} values of a foe's damage, and {MOST_STATES:,} states (fights x "
            "ways to hold slots x both sides' hit points). Lower those, or use the policy hoard"
        )


def plan_day(p: Spellbook) -> Plan:
    return solve_day(p) if p.policy == "optimal" else NO_PLAN


@model(check=check, prepare=plan_day)
def spellbook(p: Spellbook, rng: Rng, plan: Plan = NO_PLAN) -> Outcome:
    spells, favourites = p.spells, pick_favourites(p)
    chance, best_bonus, best_action, slot_step = plan
    optimal, hoards = p.policy == "optimal", p.policy == "hoard"
    careful = hoards or p.policy == "ration"
    mend_at = p.hoard.mend_at if hoards else p.hero.hp // 4
    hp = p.hero.hp
    slots = np.zeros(TOP_LEVEL + 1, np.int64)  # by level
    refill(slots, p.slots)
    rounds = spent = 0
    for fight in range(p.fights):
        is_boss = fight == p.fights - 1
        foe = p.boss if is_boss else p.monster
        foe_hp = foe.hp
        shield_at = p.shield_at if not hoards else p.hoard.shield_at if is_boss else p.hero.hp
        log(draw_fight, fight + 1, is_boss, foe_hp, hp, slots)
        while foe_hp > 0:
            if hp == 0 or rounds == p.max_rounds:
                return Outcome(False, fight, rounds, hp, spent)
            rounds += 1
            stunned = False
            for is_bonus in (True, False):
                if optimal:
                    best = best_bonus if is_bonus else best_action
                    row = int(best[fight, stock_of(slots, slot_step), foe_hp, hp])
                elif is_bonus:
                    row = (
                        favourite(favourites, HEAL, slots, 0, TOP_LEVEL)
                        if careful and hp <= mend_at
                        else NO_SPELL
                    )
                else:
                    row = choose_attack(p.policy, favourites, slots, is_boss, foe_hp)
                if row == NO_SPELL or foe_hp == 0:
                    continue
                spell = spells[row]
                spent += pay(spell, slots)
                if mean(spell.heal) > 0:
                    hp = min(p.hero.hp, hp + spell.heal.roll(rng))
                    log(tell, "  round {1}: {0}, wizard at {2}", spell, rounds, hp)
                if mean(spell.dice) > 0 or spell.stun:
                    damage, landed = roll_damage(spell, p.spell_hit, rng)
                    foe_hp = max(0, foe_hp - damage)
                    stunned = spell.stun and landed
                    log(tell, "  round {1}: {0} for {2}, foe at {3}", spell, rounds, damage, foe_hp)

            if stunned:
                log("    the foe is stunned")
            elif foe_hp > 0 and rng.chance(foe.hit):
                damage = rng.between(foe.min, foe.max)
                if optimal:
                    row = best_reaction(p, chance[fight, :, foe_hp], slots, slot_step, hp, damage)
                elif careful:
                    highest = TOP_LEVEL if damage >= min(shield_at, hp) else 0
                    row = favourite(favourites, BLOCK, slots, 0, highest)
                else:
                    row = NO_SPELL
                if row != NO_SPELL:
                    spent += pay(spells[row], slots)
                    blocked = min(damage, spells[row].blocks)
                    log(tell_block, spells[row], blocked, damage)
                    damage -= blocked
                if row == NO_SPELL or damage > 0:
                    hp = max(0, hp - damage)
                    log("    foe hits for {}, wizard at {}", damage, hp)
        if not is_boss and p.rest_every > 0 and (fight + 1) % p.rest_every == 0:
            hp = p.hero.hp
            refill(slots, p.slots)
            log("long rest")
    return Outcome(True, p.fights, rounds, hp, spent)


def refill(slots: np.ndarray, full: tuple[int, ...]) -> None:
    for level in range(1, TOP_LEVEL + 1):
        slots[level] = full[level - 1]


def pay(spell: Spell, slots: np.ndarray) -> int:
    """Spend the spell's slot, and return how many that was."""
    if spell.level == 0:
        return 0
    slots[spell.level] -= 1
    return 1


def pick_favourites(p: Spellbook) -> np.ndarray:
    """The known spell that serves best, by use and level."""
    rows, merits = np.full((BLOCK + 1, TOP_LEVEL + 1), NO_SPELL), np.zeros((BLOCK + 1, TOP_LEVEL + 1))
    for row in range(len(p.spells)):
        spell = p.spells[row]
        if spell.time == "action":
            use, merit = ATTACK, mean_damage(spell, p.spell_hit)
        elif spell.time == "bonus":
            use, merit = HEAL, mean(spell.heal)
        else:
            use, merit = BLOCK, float(spell.blocks)
        serves = merit > 0 or (use == ATTACK and mean(spell.dice) > 0)
        is_best = rows[use, spell.level] == NO_SPELL or merit > merits[use, spell.level]
        if (spell.known or p.know_all) and serves and is_best:
            rows[use, spell.level], merits[use, spell.level] = row, merit
    return rows


def favourite(favourites: np.ndarray, use: int, slots: np.ndarray, lowest: int, highest: int) -> int:
    """The favourite of the highest of these levels that has a slot left, or else the free one."""
    for level in range(highest, max(1, lowest) - 1, -1):
        if slots[level] > 0 and favourites[use, level] != NO_SPELL:
            return int(favourites[use, level])
    return int(favourites[use, 0])


def choose_attack(policy: str, favourites: np.ndarray, slots: np.ndarray, is_boss: bool, foe_hp: int) -> int:
    lowest = highest = 0
    if policy == "nova" or (policy == "ration" and is_boss):
        lowest, highest = 1, TOP_LEVEL
    elif policy == "ration" and foe_hp > WORTH_A_RAY:
        lowest, highest = 2, 2
    elif policy == "hoard" and is_boss:
        lowest, highest = 3, TOP_LEVEL
    return favourite(favourites, ATTACK, slots, lowest, highest)


def stock_of(slots: np.ndarray, slot_step: np.ndarray) -> int:
    stock = 0
    for level in range(1, TOP_LEVEL + 1):
        stock += slots[level] * slot_step[level]
    return stock


def best_reaction(
    p: Spellbook, chance: np.ndarray, slots: np.ndarray, slot_step: np.ndarray, hp: int, damage: int
) -> int:
    """The reaction that leaves the best `chance`, which goes by stock and the wizard's hit points."""
    stock = stock_of(slots, slot_step)
    best, best_chance = NO_SPELL, chance[stock, max(0, hp - damage)]
    for row in range(len(p.spells)):
        spell = p.spells[row]
        if spell.blocks > 0 and (spell.known or p.know_all) and (spell.level == 0 or slots[spell.level] > 0):
            after = chance[stock - slot_step[spell.level], max(0, hp - max(0, damage - spell.blocks))]
            if after > best_chance + TIE:
                best, best_chance = row, after
    return best


def tell(line: str, spell: Spell, *values: int) -> str:
    return line.format(spell.id.replace("_", " "), *values)


def tell_block(spell: Spell, blocked: int, damage: int) -> str:
    line = "    {0} stops a hit for {2}" if blocked == damage else "    {0} stops {1} of a hit for {2}"
    return tell(line, spell, blocked, damage)


def draw_fight(fight: int, is_boss: bool, foe_hp: int, hp: int, slots: np.ndarray) -> str:
    foe = "the boss" if is_boss else "a monster"
    return f"fight {fight}: {foe} with {foe_hp} hp; wizard at {hp}, slots {slots[1:].tolist()}"
