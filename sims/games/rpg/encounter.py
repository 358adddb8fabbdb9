"""Are two encounters with the same challenge rating (CR) budget equally dangerous?

A party of identical heroes meets as many copies of `monster` as `cr_budget` pays for, from 1 to 40, or else a
mixed `group`. Each side rolls a d20 plus its best Dexterity modifier once, and the higher (the party on a
tie) goes first in every round. An ability's modifier is (score - 10) / 2, rounded down.

An attack hits when a d20 plus proficiency and the modifier of the ability used reaches the armor class. A 1
always misses; a 20 always hits, with twice the dice. Damage is the dice plus that modifier, at least 1.
Every attack picks its own target, and monsters pick a living hero at random.

A monster with `casts` left casts a spell on every hero in place of its attacks. A hero resists if a d20 plus
its Wisdom modifier reaches 8 plus the caster's proficiency and modifier. One who does takes half of the
`area_damage`, rounded down. One who does not takes all of it, and loses the next `control_turns` turns, which
do not add up.

A hero has 4 hit points, and 6 plus the Constitution modifier (at least 1) for each level. Its armor class
is 10 plus `party.armor` and the Dexterity modifier, and its proficiency is 2, rising by 1 every four levels.
It attacks with Strength for 1d8: once a round, and once more from each of levels 5, 11 and 17.

The policy `focus` attacks the weakest monster, and a hero down to a quarter of its hit points spends its
turn on a potion (2d4+2) while the party has any. `spread` attacks at random and never drinks.

`monster` and `group` name rows of `monsters`. To fight your own, set `monsters = { table = "..." }`. A
`choose` axis on `group` tries every group within a budget. The built-in rows are simplified from the System
Reference Document 5.1 by Wizards of the Coast (CC BY 4.0), with changes.

Left out: the heroes' spells, special abilities, movement, and getting up after falling.
"""

from collections import Counter
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Dice, Range, Rng, log, model
from steelyard.sims.games.rpg._rules import d20_hits, floor, modifier, proficiency, row_named

MAX_MONSTERS = 40
Ability = Literal["strength", "dexterity", "constitution", "intelligence", "wisdom", "charisma"]
Score = Annotated[int, Range(0, 1000), "ability score"]


class Monster(NamedTuple):
    id: Annotated[str, "what `monster` calls it"]
    cr: Annotated[float, Range(0, 1_000_000), "challenge rating"]
    hp: Annotated[int, Range(1, 10**9), "hit points"]
    ac: Annotated[int, Range(0, 1000), "armor class"]
    damage: Annotated[Dice, "of one attack, before the modifier"]
    attacks: Annotated[int, Range(0, 100), "attacks a round"] = 1
    uses: Annotated[Ability, "the ability it attacks with"] = "strength"
    proficiency: Annotated[int, Range(0, 1000), "added to its d20"] = 2
    strength: Score = 10
    dexterity: Score = 10
    constitution: Score = 10
    intelligence: Score = 10
    wisdom: Score = 10
    charisma: Score = 10
    type: Annotated[str, "a label with no effect"] = ""
    casts: Annotated[int, Range(0, 1000), "spells that it casts before it attacks"] = 0
    area_damage: Annotated[Dice, "of a spell, rolled once for all heroes"] = Dice("0")
    control_turns: Annotated[int, Range(0, 1000), "turns lost by a hero who fails to resist"] = 0


BESTIARY = (
    Monster("goblin", 0.25, 7, 15, Dice("1d6"), 1, "dexterity", 2, 8, 14, 10, 10, 8, 8, "humanoid"),
    Monster("wolf", 0.25, 11, 13, Dice("2d4"), 1, "dexterity", 2, 12, 15, 12, 3, 12, 6, "beast"),
    Monster("skeleton", 0.25, 13, 13, Dice("1d6"), 1, "dexterity", 2, 10, 14, 15, 6, 8, 5, "undead"),
    Monster("orc", 0.5, 15, 13, Dice("1d12"), 1, "strength", 2, 16, 12, 16, 7, 11, 10, "humanoid"),
    Monster("dire_wolf", 1, 37, 14, Dice("2d6"), 1, "strength", 2, 17, 15, 15, 3, 12, 7, "beast"),
    Monster("ogre", 2, 59, 11, Dice("2d8"), 1, "strength", 2, 19, 8, 16, 5, 7, 7, "giant"),
    Monster("troll", 5, 84, 15, Dice("2d6"), 3, "strength", 3, 18, 13, 20, 7, 9, 7, "giant"),
    Monster("aboleth", 10, 135, 17, Dice("3d6"), 3, "strength", 4, 21, 9, 15, 18, 15, 18, "aberration"),
    Monster("young_red_dragon", 10, 178, 18, Dice("2d10"), 3, "strength", 4,
            23, 10, 21, 14, 11, 19, "dragon"),
    Monster("hexer", 1, 22, 12, Dice("1d6"), 1, "wisdom", 2, 10, 12, 10, 10, 14, 12, "humanoid",
            casts=2, area_damage=Dice("1d4"), control_turns=1),
    Monster("casting_lich", 21, 135, 19, Dice("3d6"), 1, "intelligence", 7, 11, 16, 16, 20, 14, 16, "undead",
            casts=6, area_damage=Dice("8d6"), control_turns=1),
    Monster("lich", 21, 135, 19, Dice("10d8"), 3, "intelligence", 7, 11, 16, 16, 20, 14, 16, "undead"),
)  # fmt: skip


class Party(NamedTuple):
    size: Annotated[int, Range(1, 1000), "heroes"] = 4
    level: Annotated[int, Range(1, 1000), "of every hero"] = 1
    strength: Score = 16
    dexterity: Score = 14
    constitution: Score = 14
    armor: Annotated[int, Range(0, 1000), "added to the armor class"] = 2
    potions: Annotated[int, Range(0, 1_000_000), "shared by the party"] = 2
    wisdom: Score = 12


class Encounter(NamedTuple):
    monster: Annotated[str, "the id of a row of monsters"] = "goblin"
    cr_budget: Annotated[float, Range(0, 1_000_000), "challenge rating to spend on copies of it"] = 1.0
    party: Party = Party()
    policy: Annotated[Literal["focus", "spread"], "how the heroes fight"] = "focus"
    max_rounds: Annotated[int, Range(1, 100_000), "rounds before the party gives up"] = 100
    monsters: Annotated[tuple[Monster, ...], "the bestiary"] = BESTIARY
    group: Annotated[tuple[str, ...], "the id of each monster of a mixed group, in place of monster"] = ()


class Outcome(NamedTuple):
    win: Annotated[bool, "every monster is dead"]
    rounds: Annotated[int, "rounds begun"]
    heroes_down: Annotated[int, "heroes dead at the end"]
    hp_spent: Annotated[float, "share of the party's hit points missing at the end"]
    potions_used: Annotated[int, "potions drunk"]
    turns_lost: Annotated[int, "by the heroes, to spells"]


class Creature(NamedTuple):
    hp: int
    ac: int
    attacks: int
    to_hit: int  # 8 more than this resists its spells
    dice: int
    sides: int
    damage_bonus: int
    casts: int = 0
    control_turns: int = 0
    area_dice: int = 0
    area_sides: int = 1
    area_bonus: int = 0


class Sides(NamedTuple):
    hero: Creature
    monsters: list[Creature]
    monster_initiative: int


def check(p: Encounter) -> None:
    if len(p.group) > MAX_MONSTERS:
        raise ValueError(f"the group has {len(p.group)} monsters. Keep it to {MAX_MONSTERS}")
    monsters_met(p)


def monsters_met(p: Encounter) -> list[Monster]:
    if p.group:
        return [row_named(name, "a monster of group", p.monsters, "monsters") for name in p.group]
    monster = row_named(p.monster, "monster", p.monsters, "monsters")
    if monster.cr == 0:
        raise ValueError(f"{p.monster} has a cr of 0, so a budget cannot count it. Give it one such as 0.1")
    return [monster] * max(1, floor(min(MAX_MONSTERS, p.cr_budget / monster.cr)))


def muster(p: Encounter) -> Sides:
    party, monsters = p.party, monsters_met(p)
    hero = Creature(
        hp=4 + party.level * max(1, 6 + modifier(party.constitution)),
        ac=10 + party.armor + modifier(party.dexterity),
        attacks=1 + sum(party.level >= level for level in (5, 11, 17)),
        to_hit=proficiency(party.level) + modifier(party.strength),
        dice=1,
        sides=8,
        damage_bonus=modifier(party.strength),
    )
    return Sides(hero, list(map(as_creature, monsters)), max(modifier(each.dexterity) for each in monsters))


def as_creature(monster: Monster) -> Creature:
    ability = modifier(getattr(monster, monster.uses))
    return Creature(
        hp=monster.hp,
        ac=monster.ac,
        attacks=monster.attacks,
        to_hit=monster.proficiency + ability,
        dice=monster.damage.count,
        sides=monster.damage.sides,
        damage_bonus=monster.damage.bonus + ability,
        casts=monster.casts,
        control_turns=monster.control_turns,
        area_dice=monster.area_damage.count,
        area_sides=monster.area_damage.sides,
        area_bonus=monster.area_damage.bonus,
    )


@model(check=check, prepare=muster)
def encounter(p: Encounter, rng: Rng, sides: Sides) -> Outcome:
    party, (each_hero, monsters, monster_initiative) = p.party, sides
    hero_hp, held_turns = np.full(party.size, each_hero.hp), np.full(party.size, 0)
    monster_hp = np.full(len(monsters), 0)
    for monster in range(len(monsters)):
        monster_hp[monster] = monsters[monster].hp
    heroes_left, monsters_left = party.size, len(monsters)
    rounds = potions_used = turns_lost = 0
    focus = p.policy == "focus"
    party_first = rng.between(1, 20) + modifier(party.dexterity) >= rng.between(1, 20) + monster_initiative
    log(tell_sides, p)
    while heroes_left > 0 and monsters_left > 0 and rounds < p.max_rounds:
        rounds += 1
        log(draw_round, rounds, hero_hp, monster_hp)
        for party_acts in (party_first, not party_first):
            if party_acts:
                for hero in range(party.size):
                    if hero_hp[hero] == 0 or monsters_left == 0:
                        continue
                    if held_turns[hero] > 0:
                        held_turns[hero] -= 1
                        turns_lost += 1
                        log("  hero {} loses the turn", hero + 1)
                        continue
                    if focus and 4 * hero_hp[hero] <= each_hero.hp and potions_used < party.potions:
                        potions_used += 1
                        hero_hp[hero] = min(each_hero.hp, hero_hp[hero] + rng.dice(2, 4) + 2)
                        log("  hero {} drinks a potion, now at {}", hero + 1, hero_hp[hero])
                        continue
                    for _ in range(each_hero.attacks):
                        if monsters_left == 0:
                            break
                        target = weakest(monster_hp) if focus else any_living(monster_hp, monsters_left, rng)
                        damage = attack(each_hero, monsters[target], rng)
                        monster_hp[target] = max(0, monster_hp[target] - damage)
                        monsters_left -= monster_hp[target] == 0
                        log(tell_attack, p, True, hero, target, damage, monster_hp[target])
            else:
                for monster in range(len(monsters)):
                    if monster_hp[monster] == 0 or heroes_left == 0:
                        continue
                    if rounds <= monsters[monster].casts:
                        log(tell_spell, p, monster)
                        heroes_left -= cast(
                            monsters[monster], modifier(party.wisdom), hero_hp, held_turns, rng
                        )
                        continue
                    for _ in range(monsters[monster].attacks):
                        if heroes_left == 0:
                            break
                        target = any_living(hero_hp, heroes_left, rng)
                        damage = attack(monsters[monster], each_hero, rng)
                        hero_hp[target] = max(0, hero_hp[target] - damage)
                        heroes_left -= hero_hp[target] == 0
                        log(tell_attack, p, False, target, monster, damage, hero_hp[target])
    hp_spent = 1 - hero_hp.sum() / (party.size * each_hero.hp)
    return Outcome(monsters_left == 0, rounds, party.size - heroes_left, hp_spent, potions_used, turns_lost)


def attack(attacker: Creature, defender: Creature, rng: Rng) -> int:
    """The damage of one attack; 0 is a miss."""
    roll = rng.between(1, 20)
    if not d20_hits(roll, attacker.to_hit, defender.ac):
        return 0
    dice = 2 * attacker.dice if roll == 20 else attacker.dice
    return max(1, rng.dice(dice, attacker.sides) + attacker.damage_bonus)


def cast(caster: Creature, resistance: int, hero_hp: np.ndarray, held_turns: np.ndarray, rng: Rng) -> int:
    """Cast a spell on every hero, and return how many it kills."""
    damage = max(0, rng.dice(caster.area_dice, caster.area_sides) + caster.area_bonus)
    killed = 0
    for hero in range(len(hero_hp)):
        if hero_hp[hero] > 0:
            resists = rng.between(1, 20) + resistance >= 8 + caster.to_hit
            hero_hp[hero] = max(0, hero_hp[hero] - (damage // 2 if resists else damage))
            if not resists:
                held_turns[hero] = max(held_turns[hero], caster.control_turns)
            killed += hero_hp[hero] == 0
            log("    hero {} {}, now at {}", hero + 1, "resists" if resists else "is caught", hero_hp[hero])
    return killed


def weakest(hp: np.ndarray) -> int:
    found = -1
    for i in range(len(hp)):
        if hp[i] > 0 and (found < 0 or hp[i] < hp[found]):
            found = i
    return found


def any_living(hp: np.ndarray, living: int, rng: Rng) -> int:
    to_skip = rng.below(living)
    i = 0
    while hp[i] == 0 or to_skip > 0:
        if hp[i] > 0:
            to_skip -= 1
        i += 1
    return i


def draw_round(number: int, hero_hp: np.ndarray, monster_hp: np.ndarray) -> str:
    return f"round {number}: heroes {hero_hp.tolist()}, monsters {monster_hp.tolist()}"


def tell_sides(p: Encounter) -> str:
    counts = Counter(monster.id for monster in monsters_met(p))
    return f"{p.party.size} heroes against " + ", ".join(f"{n} x {name}" for name, n in counts.items())


def monster_name(p: Encounter, monster: int) -> str:
    return f"{monsters_met(p)[monster].id} {monster + 1}"


def tell_spell(p: Encounter, monster: int) -> str:
    return f"  {monster_name(p, monster)} casts a spell"


def tell_attack(p: Encounter, by_hero: bool, hero: int, monster: int, damage: int, hp: int) -> str:
    names = f"hero {hero + 1}", monster_name(p, monster)
    who, whom = names if by_hero else reversed(names)
    if damage == 0:
        return f"  {who} misses {whom}"
    return f"  {who} hits {whom} for {damage}, " + (f"now at {hp}" if hp else "dead")
