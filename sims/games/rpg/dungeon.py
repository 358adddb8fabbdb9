"""Is the boss hard but beatable, 40-60% for each class, and does a campaign bring the hero there ready?

In a `battle`, a freshly built hero fights `enemy.count` enemies of one kind to the death, one target at a
time. In each round the faster act first, the hero on a tie. A turn starts with damage from bleeding and
poison, and has one action: an attack, a skill, a potion, or an attempt to flee.

The hero's level is 1, 3, 5 or 7 for an enemy of depth 1, 2, 3 or 4. Each level adds life and mana, and one
pick. At an even level that is a skill: the lowest tier open to the class, from its first branch on a tie, or
with `bot.skill_choice = "best"` the one that leads to the most power. Otherwise it is the class's `pick`. The
hero has the better gear from level 4, and one potion for every two levels.

In a `campaign` the hero starts at level 1, and meets `campaign.fights_per_depth` random enemies at each depth
above the boss, which is `enemy`. Life, mana and potions carry over, and ailments do not. A kill gives
experience and gold, and a new level adds its life and mana at once. After each depth the hero rests fully,
and buys the better gear and potions. Fleeing gives up a battle and its rewards. Nobody flees from the boss.

A strike hits with a chance of `rules.hit` percent, plus accuracy, plus 2 for each point of agility over the
target's, kept within 5-95%. Its chance of a critical is the agility plus any bonus, in percent. A weapon
deals its own roll plus a roll from 0 to the strength; a spell deals its roll plus the caster's level. That is
scaled by the skill's `power` and by a critical, and a weapon then loses the target's defense, down to 1 at
least. Last, a resistance halves the damage, a weakness adds half, and an immunity stops it; halves round up.

Bleeding stacks: each wound adds to its damage, up to `rules.max_wounds`, and restarts its clock. Poison does
not: a new dose only restarts the clock. Nor does slowness, which halves the speed. Freezing takes the next
turn, and no more however often it is cast. Rage trades defense for strength. An enemy gains
`rules.pack_accuracy` for each other one alive.

The policy `basic` only makes weapon attacks, and `random` uses any skill or potion. `utility` scores every
action that it can pay for, and takes the best. The score is the expected damage, bleeding, poison and lost
turns included, with a large bonus for a likely kill, less a price for each mana: `bot.thrift` percent of the
most damage that a mana can add. It spends a turn on healing only at `bot.danger` percent of its life or less,
and then counts the life regained three times. Ties go to the cheaper skill, then to the upper row. Under any
policy the hero acts at random with the chance `bot.lapse`, and otherwise tries to flee at `bot.flee_at`
percent of its life or less.

An enemy has one skill, and never uses it to no effect. An `aggressive` one uses it whenever it can pay, a
`wild` one on a coin toss, and a `guard` once it is down to half its life. A `cunning` one scores as the bot
does.

Classes, enemies and skills are rows of tables. To add a class, set `classes = { table = "..." }`, give it
rows of `skills`, and name it with `hero.role`. An enemy is added in the same way. Resistances, weaknesses and
immunities list kinds of damage: slash, pierce, blunt, fire, shadow, bleed and poison. An immunity may also be
to freeze or slow.

Left out: the map, mixed groups of enemies, and any use for the loot.
"""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Range, Rng, log, model
from steelyard.sims.games.rpg._dungeon.battle import (
    DIED,
    FLED,
    GAVE_UP,
    WON,
    Pack,
    Player,
    fight,
    tell_ending,
)
from steelyard.sims.games.rpg._dungeon.campaign import Campaign, level_after, recover, rows_by_depth, shop
from steelyard.sims.games.rpg._dungeon.fighters import (
    BETTER_GEAR_LEVEL,
    KINDS,
    LIFE,
    MANA_USED,
    MAX_SKILLS,
    POTIONS_USED,
    SLOWED,
    STATE_SIZE,
    WOUNDS,
    Bot,
    Fighter,
    Rules,
    build_enemy,
    build_hero,
    fighter_from,
    fill_state,
    level_at,
    named,
    words,
)
from steelyard.sims.games.rpg._dungeon.tables import (
    AMAZON,
    BARBARIAN,
    DAMAGE_SOURCES,
    ENEMIES,
    SKILLS,
    WITCH,
    Enemy,
    HeroClass,
    Skill,
    damage_by_source,
)
from steelyard.sims.games.rpg._rules import check_damage, row_named

ROLES = ("barbarian", "amazon", "witch")
MOST_REWARD = 10**12


class Hero(NamedTuple):
    role: Annotated[str, "its class: barbarian, amazon, witch, or the id of a row of classes"] = "barbarian"
    level: Annotated[int, Range(0, 200), "0 to go by the enemy's depth, or to start a campaign at 1"] = 0
    potions: Annotated[int, Range(-1, 10_000), "-1 to go by its level"] = -1
    hp: Annotated[int, Range(-1, 1_000_000), "its life; -1 to go by class and level"] = -1


class Opponent(NamedTuple):
    kind: Annotated[str, "the id of a row of enemies"] = "warden"
    hp: Annotated[int, Range(-1, 1_000_000), "its life; -1 to use the row's"] = -1
    strength: Annotated[int, Range(-1, 10_000), "-1 to use the row's"] = -1
    defense: Annotated[int, Range(-1, 10_000), "-1 to use the row's"] = -1
    speed: Annotated[int, Range(-1, 10_000), "-1 to use the row's"] = -1
    count: Annotated[int, Range(1, 100), "how many fight as a pack"] = 1  # type: ignore[assignment]


class Dungeon(NamedTuple):
    hero: Hero = Hero()
    enemy: Opponent = Opponent()
    policy: Annotated[Literal["utility", "basic", "random"], "how the hero picks an action"] = "utility"
    max_turns: Annotated[int, Range(1, 100_000), "turns of a battle before the hero gives up"] = 200
    barbarian: HeroClass = BARBARIAN
    amazon: HeroClass = AMAZON
    witch: HeroClass = WITCH
    rules: Rules = Rules()
    bot: Bot = Bot()
    enemies: Annotated[tuple[Enemy, ...], "every enemy"] = ENEMIES
    skills: Annotated[tuple[Skill, ...], "of heroes and enemies"] = SKILLS
    classes: Annotated[tuple[HeroClass, ...], "further classes; a built-in one's id replaces that one"] = ()
    mode: Annotated[Literal["battle", "campaign"], "one battle, or the way down to it too"] = "battle"
    campaign: Campaign = Campaign()


class Outcome(NamedTuple):
    win: Annotated[bool, "the enemy, or a campaign's boss, is dead"]
    turns: Annotated[int, "the hero's turns begun"]
    hero_hp_left: Annotated[int, "0 if the hero died"]
    potions_used: Annotated[int, "potions drunk"]
    mana_used: Annotated[int, "by the hero"]
    battles_fled: Annotated[int, "battles that the hero got away from"]
    depth: Annotated[int, "of the last battle"]
    level_at_boss: Annotated[float, "if a campaign got there"]
    gold_at_boss: Annotated[float, "earned on the way, if a campaign got there"]
    killed_by: Annotated[str | None, "the enemy of the battle in which the hero died"]
    damage: Annotated[dict[str, int], "dealt by each skill; those that you add count as other"]


class Battle(NamedTuple):
    """Everyone who may fight. A single battle is a campaign that starts at the boss."""

    hero: Fighter  # at the start
    enemy: Fighter  # the boss
    enemy_row: int
    attack: int  # its row of the skills
    heroes: np.ndarray  # for each level from the first: without the better gear, then with it
    enemies: np.ndarray  # by row
    route: np.ndarray  # for each battle before the boss: how many rows it may meet, then those rows
    source_of: np.ndarray  # for each skill, bleeding and poison: its place in DAMAGE_SOURCES


def check(p: Dungeon) -> None:
    for name, hp in (("hero.hp", p.hero.hp), ("enemy.hp", p.enemy.hp)):
        if hp == 0:
            raise ValueError(f"{name} is 0, which is dead. Give 1 or more, or -1 for the usual life")
    classes = every_class(p)
    for cls in classes:
        if not named(cls.id):
            raise ValueError("a row of classes has no id. Give it the name that hero.role will call it")
        check_damage(**{f"{cls.id}.gear": cls.gear, f"{cls.id}.better_gear": cls.better_gear})
    class_of(p)
    if p.rules.spell_min > p.rules.spell_max:
        raise ValueError(f"rules.spell_min ({p.rules.spell_min}) is above rules.spell_max. Lower it")
    if len(p.skills) > MAX_SKILLS:
        raise ValueError(f"skills has {len(p.skills)} rows. Keep it to {MAX_SKILLS}")
    if row_named("attack", "the plain weapon attack", p.skills, "skills").cost > 0:
        raise ValueError("the skill attack has a cost, but must always be possible. Make it 0")
    roles = [cls.id for cls in classes]
    for skill in p.skills:
        row_named(skill.id, "a skill", p.skills, "skills")
        if named(skill.role) not in ("", *roles):
            raise ValueError(f'the role of {skill.id} is "{skill.role}". Write {", ".join(roles)} or nothing')
    check_enemy(row_named(p.enemy.kind, "enemy.kind", p.enemies, "enemies"), p.skills)
    for row in sorted({row for rows in route_of(p) for row in rows}):
        check_enemy(p.enemies[row], p.skills)
        if max(p.enemies[row].xp, p.enemies[row].gold) > MOST_REWARD:
            raise ValueError(f"the xp or gold of {p.enemies[row].id} is above 10^12. Lower it")


def check_enemy(row: Enemy, skills: Sequence[Skill]) -> None:
    if row.min_damage > row.max_damage:
        raise ValueError(f"the min_damage of {row.id} ({row.min_damage}) is above its max_damage. Lower it")
    if named(row.skill):
        row_named(row.skill, f"the skill of {row.id}", skills, "skills")
    kinds = [kind for cell in (row.resistances, row.weaknesses, row.immunities) for kind in set(words(cell))]
    for kind in sorted(kinds):
        where = f"among the resistances, weaknesses and immunities of {row.id}"
        if kind not in KINDS:
            raise ValueError(f'"{kind}", {where}, is no kind of damage. Choose from {", ".join(KINDS)}')
        if kinds.count(kind) > 1:
            raise ValueError(f"{kind} stands more than once {where}. Keep one")


def every_class(p: Dungeon) -> list[HeroClass]:
    replaced = {cls.id for cls in p.classes}
    built_in = (cls._replace(id=role) for role, cls in zip(ROLES, (p.barbarian, p.amazon, p.witch)))
    return [*(cls for cls in built_in if cls.id not in replaced), *p.classes]


def class_of(p: Dungeon) -> HeroClass:
    classes = every_class(p)
    spellings = {cls.id.casefold(): cls.id for cls in classes}  # a sheet may write "Witch"
    return row_named(spellings.get(p.hero.role.casefold(), p.hero.role), "hero.role", classes, "classes")


def route_of(p: Dungeon) -> list[list[int]]:
    boss = row_named(p.enemy.kind, "enemy.kind", p.enemies, "enemies")
    return rows_by_depth(p.enemies, boss.depth, p.campaign.fights_per_depth if p.mode == "campaign" else 0)


def set_up(p: Dungeon) -> Battle:
    cls = class_of(p)
    boss_row = row_named(p.enemy.kind, "enemy.kind", p.enemies, "enemies")
    boss = build_enemy(boss_row, cls.damage_kind, p.skills, p.rules)
    boss = overridden(
        boss, life=p.enemy.hp, strength=p.enemy.strength, defense=p.enemy.defense, speed=p.enemy.speed
    )

    stops = route_of(p)
    route = np.zeros((len(stops), 1 + len(p.enemies)), np.int64)
    for stop, rows in enumerate(stops):
        route[stop, : 1 + len(rows)] = len(rows), *rows
    met = {row for rows in stops for row in rows}  # the other rows are neither checked nor used
    enemies = [
        build_enemy(each, cls.damage_kind, p.skills, p.rules) if row in met else boss
        for row, each in enumerate(p.enemies)
    ]

    first_level = p.hero.level or (1 if p.mode == "campaign" else level_at(boss_row.depth))
    most_xp = sum(max(p.enemies[row].xp for row in rows) for rows in stops)
    heroes = [
        overridden(build_hero(cls, level, gear, p.skills, p.bot.skill_choice), life=p.hero.hp)
        for level in range(first_level, level_after(first_level, most_xp, p.campaign.xp_step) + 1)
        for gear in (False, True)
    ]
    hero = overridden(heroes[first_level >= BETTER_GEAR_LEVEL], potions=p.hero.potions)

    ids = [skill.id for skill in p.skills]
    sources = [
        DAMAGE_SOURCES.index(name if name in DAMAGE_SOURCES else "other")
        for name in (*ids, "bleeding", "poison")
    ]
    source_of = np.array(sources, np.int64)
    return Battle(
        hero,
        boss,
        p.enemies.index(boss_row),
        ids.index("attack"),
        np.array(heroes, np.int64),
        np.array(enemies, np.int64),
        route,
        source_of,
    )


def overridden(fighter: Fighter, **values: int) -> Fighter:
    return fighter._replace(**{name: value for name, value in values.items() if value >= 0})


@model(check=check, prepare=set_up)
def dungeon(p: Dungeon, rng: Rng, battle: Battle) -> Outcome:
    fighter, route = battle.hero, battle.route
    hero = np.zeros(STATE_SIZE, np.int64)
    by_skill = np.zeros(len(p.skills) + 2, np.int64)  # the damage dealt; the last two are bleeding and poison
    fill_state(hero, fighter)
    has_gear = fighter.level >= BETTER_GEAR_LEVEL
    meetings = rng.stream(0)  # apart from the battles, so that every bot meets the same enemies
    turns = battles_fled = xp = gold = gold_earned = 0
    level_at_boss = gold_at_boss = math.nan
    stop = 0
    while True:
        is_boss = stop == len(route)
        row = battle.enemy_row if is_boss else int(route[stop, 1 + meetings.below(route[stop, 0])])
        kind, foe = p.enemies[row], battle.enemy if is_boss else fighter_from(battle.enemies[row])
        if is_boss and p.mode == "campaign":
            level_at_boss, gold_at_boss = float(fighter.level), float(gold_earned)
        flee_at = 0 if is_boss and p.mode == "campaign" else p.bot.flee_at
        player = Player(
            p.hero.role, fighter, p.policy, p.bot.danger, p.bot.thrift, flee_at, p.bot.lapse, p.max_turns
        )
        foes = Pack(kind.id, foe, kind.temperament, p.enemy.count if is_boss else 1)
        ending, battle_turns = fight(player, hero, foes, p.skills, battle.attack, p.rules, by_skill, rng)
        log(tell_ending, p.hero.role, kind, ending)
        turns += battle_turns
        battles_fled += ending == FLED
        if is_boss or ending == DIED or ending == GAVE_UP:
            break

        stop += 1
        if ending == WON:
            xp += kind.xp
            gold += kind.gold
            gold_earned += kind.gold
        ends_depth = stop % p.campaign.fights_per_depth == 0
        if ends_depth:
            log("rests after depth {}, with {} xp and {} gold", kind.depth, xp, gold)
            gold, has_gear = shop(p.campaign, hero, gold, has_gear)
        levels_gained = level_after(battle.hero.level, xp, p.campaign.xp_step) - battle.hero.level
        before, fighter = fighter, fighter_from(battle.heroes[2 * levels_gained + has_gear])
        recover(hero, before, fighter, 100 if ends_depth else p.campaign.recovery)
        for ailment in range(WOUNDS, SLOWED + 1):
            hero[ailment] = 0
    dealt = np.zeros(len(DAMAGE_SOURCES), np.int64)
    for skill in range(len(by_skill)):
        dealt[battle.source_of[skill]] += by_skill[skill]
    return Outcome(
        win=ending == WON,
        turns=turns,
        hero_hp_left=hero[LIFE],
        potions_used=hero[POTIONS_USED],
        mana_used=hero[MANA_USED],
        battles_fled=battles_fled,
        depth=kind.depth,
        level_at_boss=level_at_boss,
        gold_at_boss=gold_at_boss,
        killed_by=kind.id if ending == DIED else None,
        damage=damage_by_source(dealt),
    )
