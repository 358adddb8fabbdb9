"""Is the boss hard but beatable, 40-60% for each class, and how do the other enemies rank?

A freshly built hero fights one enemy to the death. The faster of the two acts first, the hero on a tie. A
turn starts with damage from bleeding and poison, and has one action: an attack, a skill or a potion.

The hero's level is 1, 3, 5 or 7 for an enemy of depth 1, 2, 3 or 4. Each level adds life and mana, and one
pick. At an even level that is the lowest tier of skill open to the class, from its first branch on a tie.
Otherwise it is 1 strength (barbarian), 1 agility (amazon) or 8 life (witch). The hero has the better gear
from level 4, and one potion for every two levels.

A strike hits with a chance of `rules.hit` percent, plus accuracy, plus 2 for each point of agility over the
target's, kept within 5-95%. Its chance of a critical is the agility plus any bonus, in percent. A weapon
deals its own roll plus a roll from 0 to the strength; a spell deals its roll plus the caster's level. That is
scaled by the skill's `power` and by a critical, and a weapon then loses the target's defense, down to 1 at
least. Last, a resistance halves the damage, a weakness adds half, and an immunity stops it; halves round up.

Bleeding stacks: each wound adds to its damage, up to `rules.max_wounds`, and restarts its clock. Poison does
not: a new dose only restarts the clock. Rage trades defense for strength.

The policy `basic` only makes weapon attacks. `utility` scores every action that it can pay for, and takes the
best. The score is the expected damage, bleeding and poison included, with a large bonus for a likely kill,
less a price for each mana: `bot.thrift` percent of the most damage that a mana can add. It spends a turn
on healing only at `bot.danger` percent of its life or less, and then counts the life regained three times.
Ties go to the cheaper skill, then to the upper row.

An enemy has one skill, and never uses it to no effect. An `aggressive` one uses it whenever it can pay, a
`wild` one on a coin toss, and a `guard` once it is down to half its life. A `cunning` one scores as the bot
does.

Enemies and skills are rows of tables. To add an enemy, set `enemies = { table = "..." }` and name its row
with `enemy.kind`. Resistances, weaknesses and immunities list kinds of damage: slash, pierce, blunt, fire,
shadow, bleed and poison.

Left out: the dungeon between battles, groups of enemies, fleeing, shops, and any use for the rewards.
"""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Range, Rng, log, model
from steelyard.sims.games.rpg._dungeon_actions import drink, survives_ailments, use
from steelyard.sims.games.rpg._dungeon_bot import POTION, best_action, mana_price, wants_skill
from steelyard.sims.games.rpg._dungeon_fighters import (
    BLEEDING,
    KINDS,
    LIFE,
    MANA,
    MAX_SKILLS,
    POISONED,
    POTIONS,
    RAGING,
    Bot,
    Fighter,
    Matchup,
    Rules,
    build_enemy,
    build_hero,
    fresh_state,
    level_at,
    named,
    words,
)
from steelyard.sims.games.rpg._dungeon_tables import (
    AMAZON,
    BARBARIAN,
    ENEMIES,
    SKILLS,
    WITCH,
    Enemy,
    HeroClass,
    Skill,
)
from steelyard.sims.games.rpg._rules import check_damage, row_named

ROLES = ("barbarian", "amazon", "witch")
ENEMY_DANGER, ENEMY_THRIFT = 35, 50  # fixed, so that a sweep over `bot` changes the hero alone


class Hero(NamedTuple):
    role: Annotated[Literal["barbarian", "amazon", "witch"], "its class"] = "barbarian"
    level: Annotated[int, Range(0, 200), "0 to go by the enemy's depth"] = 0
    potions: Annotated[int, Range(-1, 10_000), "-1 to go by its level"] = -1
    hp: Annotated[int, Range(-1, 1_000_000), "its life; -1 to go by class and level"] = -1


class Opponent(NamedTuple):
    kind: Annotated[str, "the id of a row of enemies"] = "warden"
    hp: Annotated[int, Range(-1, 1_000_000), "its life; -1 to use the row's"] = -1
    strength: Annotated[int, Range(-1, 10_000), "-1 to use the row's"] = -1
    defense: Annotated[int, Range(-1, 10_000), "-1 to use the row's"] = -1
    speed: Annotated[int, Range(-1, 10_000), "-1 to use the row's"] = -1


class Dungeon(NamedTuple):
    hero: Hero = Hero()
    enemy: Opponent = Opponent()
    policy: Annotated[Literal["utility", "basic"], "how the hero picks an action"] = "utility"
    max_turns: Annotated[int, Range(1, 100_000), "turns before the hero gives up"] = 200
    barbarian: HeroClass = BARBARIAN
    amazon: HeroClass = AMAZON
    witch: HeroClass = WITCH
    rules: Rules = Rules()
    bot: Bot = Bot()
    enemies: Annotated[tuple[Enemy, ...], "every enemy"] = ENEMIES
    skills: Annotated[tuple[Skill, ...], "of heroes and enemies"] = SKILLS


class Outcome(NamedTuple):
    win: Annotated[bool, "the enemy is dead"]
    turns: Annotated[int, "the hero's turns begun"]
    hero_hp_left: Annotated[int, "0 if the hero died"]
    potions_used: Annotated[int, "potions drunk"]
    mana_used: Annotated[int, "by the hero"]


class Battle(NamedTuple):
    hero: Fighter
    enemy: Fighter
    hero_mana_price: int
    enemy_mana_price: int
    # Row numbers in the tables. An enemy without a skill has the attack in its place.
    attack: int
    enemy_row: int
    enemy_skill: int


def check(p: Dungeon) -> None:
    for name, hp in (("hero.hp", p.hero.hp), ("enemy.hp", p.enemy.hp)):
        if hp == 0:
            raise ValueError(f"{name} is 0, which is dead. Give 1 or more, or -1 for the usual life")
    for role in ROLES:
        cls = getattr(p, role)
        check_damage(**{f"{role}.gear": cls.gear, f"{role}.better_gear": cls.better_gear})
    if p.rules.spell_min > p.rules.spell_max:
        raise ValueError(f"rules.spell_min ({p.rules.spell_min}) is above rules.spell_max. Lower it")
    if len(p.skills) > MAX_SKILLS:
        raise ValueError(f"skills has {len(p.skills)} rows. Keep it to {MAX_SKILLS}")
    if row_named("attack", "the plain weapon attack", p.skills, "skills").cost > 0:
        raise ValueError("the skill attack has a cost, but must always be possible. Make it 0")
    for skill in p.skills:
        row_named(skill.id, "a skill", p.skills, "skills")
        if named(skill.role) not in ("", *ROLES):
            raise ValueError(f'the role of {skill.id} is "{skill.role}". Write {", ".join(ROLES)} or nothing')
    row = row_named(p.enemy.kind, "enemy.kind", p.enemies, "enemies")
    if row.min_damage > row.max_damage:
        raise ValueError(f"the min_damage of {row.id} ({row.min_damage}) is above its max_damage. Lower it")
    if named(row.skill):
        row_named(row.skill, f"the skill of {row.id}", p.skills, "skills")
    kinds = [kind for cell in (row.resistances, row.weaknesses, row.immunities) for kind in set(words(cell))]
    for kind in sorted(kinds):
        where = f"among the resistances, weaknesses and immunities of {row.id}"
        if kind not in KINDS:
            raise ValueError(f'"{kind}", {where}, is no kind of damage. Choose from {", ".join(KINDS)}')
        if kinds.count(kind) > 1:
            raise ValueError(f"{kind} stands more than once {where}. Keep one")


def set_up(p: Dungeon) -> Battle:
    row = row_named(p.enemy.kind, "enemy.kind", p.enemies, "enemies")
    cls = {"barbarian": p.barbarian, "amazon": p.amazon, "witch": p.witch}[p.hero.role]
    hero = build_hero(p.hero.role, cls, p.hero.level or level_at(row.depth), p.skills)
    enemy = build_enemy(row, cls.damage_kind, p.skills, p.rules)
    hero = overridden(hero, life=p.hero.hp, potions=p.hero.potions)
    enemy = overridden(
        enemy, life=p.enemy.hp, strength=p.enemy.strength, defense=p.enemy.defense, speed=p.enemy.speed
    )
    ids = [skill.id for skill in p.skills]
    attack = ids.index("attack")
    return Battle(
        hero,
        enemy,
        mana_price(hero, enemy, p.skills[attack], p.skills, p.rules, p.bot.thrift),
        mana_price(enemy, hero, p.skills[attack], p.skills, p.rules, ENEMY_THRIFT),
        attack,
        enemy_row=p.enemies.index(row),
        enemy_skill=ids.index(named(row.skill) or "attack"),
    )


def overridden(fighter: Fighter, **values: int) -> Fighter:
    return fighter._replace(**{name: value for name, value in values.items() if value >= 0})


@model(check=check, prepare=set_up)
def dungeon(p: Dungeon, rng: Rng, battle: Battle) -> Outcome:
    skills, row = p.skills, p.enemies[battle.enemy_row]
    attack = skills[battle.attack]
    hero_view = Matchup(battle.hero, battle.enemy, attack, p.rules, p.bot.danger, battle.hero_mana_price)
    enemy_view = Matchup(battle.enemy, battle.hero, attack, p.rules, ENEMY_DANGER, battle.enemy_mana_price)
    hero, enemy = fresh_state(battle.hero), fresh_state(battle.enemy)
    log(draw_fighter, p.hero.role, battle.hero, skills)
    log(draw_fighter, row.id, battle.enemy, skills)
    turns = 0
    heros_turn = battle.hero.speed >= battle.enemy.speed
    for _ in range(2 * p.max_turns):
        if heros_turn:
            turns += 1
            log(draw_turn, turns, p.hero.role, hero, row.id, enemy)
            if survives_ailments(p.hero.role, hero_view, hero):
                action = battle.attack if p.policy == "basic" else best_action(skills, hero_view, hero, enemy)
                if action == POTION:
                    drink(p.hero.role, hero_view, hero)
                else:
                    use(p.hero.role, skills[action], hero_view, hero, enemy, rng)
        elif survives_ailments(row.id, enemy_view, enemy):
            if row.temperament == "cunning":
                action = best_action(skills, enemy_view, enemy, hero)
            elif wants_skill(row.temperament, skills[battle.enemy_skill], enemy_view, enemy, hero, rng):
                action = battle.enemy_skill
            else:
                action = battle.attack
            use(row.id, skills[action], enemy_view, enemy, hero, rng)
        if hero[LIFE] == 0 or enemy[LIFE] == 0:
            break
        heros_turn = not heros_turn
    log(tell_ending, p.hero.role, hero, row, enemy)
    potions_used, mana_used = battle.hero.potions - hero[POTIONS], battle.hero.mana - hero[MANA]
    return Outcome(enemy[LIFE] == 0, turns, hero[LIFE], potions_used, mana_used)


def draw_fighter(name: str, fighter: Fighter, skills: Sequence[Skill]) -> str:
    known = ", ".join(skill.id for row, skill in enumerate(skills) if fighter.skills >> row & 1)
    return (
        f"{name}, level {fighter.level}: life {fighter.life}, mana {fighter.mana}, "
        f"damage {fighter.min_damage}-{fighter.max_damage}, strength {fighter.strength}, "
        f"agility {fighter.agility}, defense {fighter.defense}, speed {fighter.speed}\n  knows {known}"
    )


def draw_turn(turn: int, role: str, hero: np.ndarray, kind: str, enemy: np.ndarray) -> str:
    def condition(state: np.ndarray) -> str:
        clocks = (("bleeding", BLEEDING), ("poisoned", POISONED), ("raging", RAGING))
        return f"{state[LIFE]} life" + "".join(f", {word}" for word, clock in clocks if state[clock])

    stock = f"{hero[MANA]} mana, {hero[POTIONS]} potions"
    return f"turn {turn}: {role} {condition(hero)}, {stock}; {kind} {condition(enemy)}"


def tell_ending(role: str, hero: np.ndarray, row: Enemy, enemy: np.ndarray) -> str:
    if enemy[LIFE] == 0:
        return f"{row.id} dies: {row.xp} xp, {row.gold} gold" + (f", {row.loot}" if row.loot else "")
    return f"{role} dies" if hero[LIFE] == 0 else f"{role} gives up"
