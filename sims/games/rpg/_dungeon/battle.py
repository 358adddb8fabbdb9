"""One battle of `dungeon`, round by round."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from steelyard.sims import Rng, log
from steelyard.sims.games.rpg._dungeon.actions import can_act, drink, flee, use
from steelyard.sims.games.rpg._dungeon.bot import (
    FLEE,
    POTION,
    any_action,
    best_action,
    mana_price,
    wants_skill,
)
from steelyard.sims.games.rpg._dungeon.fighters import (
    BLEED_TAKEN,
    BLEEDING,
    FROZEN,
    LIFE,
    MANA,
    PACK_BONUS,
    POISON_TAKEN,
    POISONED,
    POTIONS,
    RAGING,
    SLOWED,
    STATE_SIZE,
    Fighter,
    Matchup,
    Rules,
    fill_state,
    speed_now,
)
from steelyard.sims.games.rpg._dungeon.tables import (
    Enemy,
    Skill,
)

ENEMY_DANGER, ENEMY_THRIFT = 35, 50  # fixed, so that a sweep over `bot` changes the hero alone
WON, DIED, FLED, GAVE_UP = range(4)  # how a battle ends
BY_BLEEDING, BY_POISON = -2, -1  # their places in the damage dealt, after those of the skills


class Player(NamedTuple):
    """The hero, and how it is played."""

    role: str
    fighter: Fighter
    policy: str
    danger: int
    thrift: int
    flee_at: int
    lapse: int
    max_turns: int


class Pack(NamedTuple):
    """Enemies of one kind."""

    kind: str
    fighter: Fighter
    temperament: str
    size: int


def fight(
    player: Player,
    hero: np.ndarray,
    foes: Pack,
    skills: Sequence[Skill],
    attack_row: int,
    rules: Rules,
    dealt: np.ndarray,
    rng: Rng,
) -> tuple[int, int]:
    """Play one battle, and return its ending and the hero's turns. `hero` and `dealt` change in place."""
    role, fighter, foe, attack = player.role, player.fighter, foes.fighter, skills[attack_row]
    hero_price = mana_price(fighter, foe, attack, skills, rules, player.thrift)
    enemy_price = mana_price(foe, fighter, attack, skills, rules, ENEMY_THRIFT)
    hero_view = Matchup(fighter, foe, attack, rules, player.danger, hero_price)
    enemy_view = Matchup(foe, fighter, attack, rules, ENEMY_DANGER, enemy_price)
    alive = count = foes.size
    pack, is_faster = np.zeros((count, STATE_SIZE), np.int64), np.zeros(count, np.int64)
    for member in range(count):
        fill_state(pack[member], foe)
    log(draw_fighter, role, fighter, skills)
    log(draw_fighter, foes.kind, foe, skills)

    ending, turns = GAVE_UP, 0
    for _ in range(player.max_turns):
        for member in range(count):
            is_faster[member] = speed_now(foe, pack[member, SLOWED] > 0) > speed_now(
                fighter, hero[SLOWED] > 0
            )
        # A round has a place for each enemy before the hero, the hero's, and one for each enemy after.
        for place in range(2 * count + 1):
            if place == count:
                turns += 1
                target = pack[first_alive(pack)]
                log(draw_turn, turns, role, hero, foes.kind, pack)
                if can_act(role, hero_view, hero):
                    if player.policy == "random" or (player.lapse > 0 and rng.below(100) < player.lapse):
                        action = any_action(skills, fighter.skills, hero, rng)
                    elif 100 * hero[LIFE] <= player.flee_at * fighter.life:
                        action = FLEE
                    elif player.policy == "basic":
                        action = attack_row
                    else:
                        action = best_action(skills, hero_view, hero, target)

                    if action == POTION:
                        drink(role, hero_view, hero)
                    elif action == FLEE:
                        ending = FLED if flee(role, hero_view, hero, rng) else ending
                    else:
                        life_before = target[LIFE]
                        use(role, skills[action], hero_view, hero, target, rng)
                        dealt[action] += life_before - target[LIFE]
                        alive -= target[LIFE] == 0
            else:
                member = place % (count + 1)
                if pack[member, LIFE] == 0 or is_faster[member] != (place < count):
                    continue
                enemy = pack[member]
                enemy[PACK_BONUS] = rules.pack_accuracy * (alive - 1)
                if can_act(foes.kind, enemy_view, enemy):
                    if foes.temperament == "cunning":
                        action = best_action(skills, enemy_view, enemy, hero)
                    elif wants_skill(foes.temperament, skills[foe.own_skill], enemy_view, enemy, hero, rng):
                        action = foe.own_skill
                    else:
                        action = attack_row
                    use(foes.kind, skills[action], enemy_view, enemy, hero, rng)
                alive -= enemy[LIFE] == 0
            ending = DIED if hero[LIFE] == 0 else WON if alive == 0 else ending
            if ending != GAVE_UP:
                break
        if ending != GAVE_UP:
            break
    for member in range(count):
        dealt[BY_BLEEDING] += pack[member, BLEED_TAKEN]
        dealt[BY_POISON] += pack[member, POISON_TAKEN]
    return ending, turns


def first_alive(pack: np.ndarray) -> int:
    member = 0
    while pack[member, LIFE] == 0:
        member += 1
    return member


def draw_fighter(name: str, fighter: Fighter, skills: Sequence[Skill]) -> str:
    known = ", ".join(skill.id for row, skill in enumerate(skills) if fighter.skills >> row & 1)
    return (
        f"{name}, level {fighter.level}: life {fighter.life}, mana {fighter.mana}, "
        f"damage {fighter.min_damage}-{fighter.max_damage}, strength {fighter.strength}, "
        f"agility {fighter.agility}, defense {fighter.defense}, speed {fighter.speed}\n  knows {known}"
    )


def draw_turn(turn: int, role: str, hero: np.ndarray, kind: str, pack: np.ndarray) -> str:
    def condition(state: np.ndarray) -> str:
        clocks = {
            "bleeding": BLEEDING,
            "poisoned": POISONED,
            "raging": RAGING,
            "frozen": FROZEN,
            "slow": SLOWED,
        }
        return f"{state[LIFE]} life" + "".join(f", {word}" for word, clock in clocks.items() if state[clock])

    stock = f"{hero[MANA]} mana, {hero[POTIONS]} potions"
    enemies = "; ".join(f"{kind} {condition(enemy)}" for enemy in pack if enemy[LIFE])
    return f"turn {turn}: {role} {condition(hero)}, {stock}; {enemies}"


def tell_ending(role: str, row: Enemy, ending: int) -> str:
    if ending == WON:
        return f"{row.id} dies: {row.xp} xp, {row.gold} gold" + (f", {row.loot}" if row.loot else "")
    return f"{role} " + {DIED: "dies", FLED: "gets away", GAVE_UP: "gives up"}[ending]
