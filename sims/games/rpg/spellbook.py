"""How much does rationing spell slots across a day matter, and how much does resting undo it?

A wizard's day is `fights` fights in a row: one monster at a time, and the boss last. Hit points and slots
carry over. A slot pays for one spell of exactly its level. After every `rest_every` fights won, a long rest
brings all of both back. In each round the wizard may take a bonus action, then takes an action, and then the
foe attacks. A spell lands with the chance `spell_hit`.

- Fire bolt (free): 2d10 if it lands.
- Magic missile (level 1): 3d4+3, and never misses.
- Shield (level 1, a reaction): cancels a hit after its damage is rolled.
- Scorching ray (level 2): three rays, 2d6 for each that lands.
- Mend (level 2, a bonus action): heals 2d8+4.
- Fireball (level 3): 8d6, halved if it does not land.
- Blight (level 4): 8d8, halved if it does not land.

The policy `cantrip` only casts fire bolt, and `nova` attacks with the highest slot it has left. `ration` goes
nova on the boss alone. On a monster it spends scorching rays while that has over 15 hit points, and fire
bolts after. It mends at a quarter of its hit points or less, and shields against a hit that would kill or
deal at least `shield_at`.

Left out: the rest of a full spellbook, schools of magic, casting in a higher slot, concentration, and groups
of foes.
"""

from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Range, Rng, log, model
from steelyard.sims.games.rpg._rules import check_damage

# A spell is known by its level, which is also its place in `slots`.
FIRE_BOLT, MAGIC_MISSILE, SCORCHING_RAY, FIREBALL, BLIGHT = range(5)
SHIELD, MEND = 1, 2
ATTACK_NAMES = ("fire bolt", "magic missile", "scorching ray", "fireball", "blight")
WORTH_A_RAY = 15


class Hero(NamedTuple):
    hp: Annotated[int, Range(1, 10**9), "hit points"] = 45


class Foe(NamedTuple):
    hp: Annotated[int, Range(1, 10**9), "hit points"]
    hit: Annotated[float, Range(0, 1), "chance to hit"]
    min: Annotated[int, Range(0, 10**9), "least damage"]
    max: Annotated[int, Range(0, 10**9), "most damage"]


class Spellbook(NamedTuple):
    hero: Hero = Hero()
    slots: Annotated[tuple[int, ...], Range(0, 1_000_000), "of levels 1 to 4"] = (4, 3, 2, 1)
    spell_hit: Annotated[float, Range(0, 1), "chance that a spell lands"] = 0.65
    fights: Annotated[int, Range(1, 1_000_000), "in the day, the boss included"] = 4
    rest_every: Annotated[int, Range(0, 1_000_000), "fights between long rests; 0 for no rest"] = 0
    monster: Foe = Foe(hp=30, hit=0.6, min=4, max=10)
    boss: Foe = Foe(hp=100, hit=0.7, min=8, max=16)
    shield_at: Annotated[int, Range(0, 10**9), "least damage that ration spends a shield on"] = 10
    policy: Annotated[Literal["ration", "nova", "cantrip"], "how slots are spent"] = "ration"
    max_rounds: Annotated[int, Range(1, 1_000_000), "rounds in the whole day"] = 200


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


@model(check=check)
def spellbook(p: Spellbook, rng: Rng) -> Outcome:
    hp = p.hero.hp
    slots = np.zeros(5, np.int64)
    refill(slots, p.slots)
    careful = p.policy == "ration"
    rounds = spent = 0
    for fight in range(1, p.fights + 1):
        is_boss = fight == p.fights
        foe = p.boss if is_boss else p.monster
        foe_hp = foe.hp
        log(draw_fight, fight, is_boss, foe_hp, hp, slots)
        while foe_hp > 0:
            if hp == 0 or rounds == p.max_rounds:
                return Outcome(False, fight - 1, rounds, hp, spent)
            rounds += 1
            if careful and 4 * hp <= p.hero.hp and slots[MEND] > 0:
                slots[MEND] -= 1
                spent += 1
                hp = min(p.hero.hp, hp + rng.dice(2, 8) + 4)
                log("  round {}: mend, wizard at {}", rounds, hp)
            spell = choose_attack(p.policy, slots, is_boss, foe_hp)
            if spell != FIRE_BOLT:
                slots[spell] -= 1
                spent += 1
            damage = cast(spell, p.spell_hit, rng)
            foe_hp = max(0, foe_hp - damage)
            log("  round {}: {} for {}, foe at {}", rounds, ATTACK_NAMES[spell], damage, foe_hp)
            if foe_hp > 0 and rng.chance(foe.hit):
                damage = rng.between(foe.min, foe.max)
                if careful and slots[SHIELD] > 0 and damage >= min(p.shield_at, hp):
                    slots[SHIELD] -= 1
                    spent += 1
                    log("    shield stops a hit for {}", damage)
                else:
                    hp = max(0, hp - damage)
                    log("    foe hits for {}, wizard at {}", damage, hp)
        if not is_boss and p.rest_every > 0 and fight % p.rest_every == 0:
            hp = p.hero.hp
            refill(slots, p.slots)
            log("long rest")
    return Outcome(True, p.fights, rounds, hp, spent)


def refill(slots: np.ndarray, full: tuple[int, ...]) -> None:
    for level in range(1, 5):
        slots[level] = full[level - 1]


def choose_attack(policy: str, slots: np.ndarray, is_boss: bool, foe_hp: int) -> int:
    if policy == "cantrip":
        return FIRE_BOLT
    if policy == "ration" and not is_boss:
        return SCORCHING_RAY if foe_hp > WORTH_A_RAY and slots[SCORCHING_RAY] > 0 else FIRE_BOLT
    for spell in range(BLIGHT, FIRE_BOLT, -1):
        if slots[spell] > 0:
            return spell
    return FIRE_BOLT


def cast(spell: int, spell_hit: float, rng: Rng) -> int:
    """The damage of an attack spell."""
    if spell == FIRE_BOLT:
        return rng.dice(2, 10) if rng.chance(spell_hit) else 0
    if spell == MAGIC_MISSILE:
        return rng.dice(3, 4) + 3
    if spell == SCORCHING_RAY:
        damage = 0
        for _ in range(3):
            if rng.chance(spell_hit):
                damage += rng.dice(2, 6)
        return damage
    damage = rng.dice(8, 6 if spell == FIREBALL else 8)
    return damage if rng.chance(spell_hit) else damage // 2


def draw_fight(fight: int, is_boss: bool, foe_hp: int, hp: int, slots: np.ndarray) -> str:
    foe = "the boss" if is_boss else "a monster"
    return f"fight {fight}: {foe} with {foe_hp} hp; wizard at {hp}, slots {slots[1:].tolist()}"
