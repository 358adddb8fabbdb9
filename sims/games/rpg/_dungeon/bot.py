"""The utility bot of `dungeon`. A score is in hundredths of a point of life, dealt or saved."""

from collections.abc import Sequence

import numpy as np

from steelyard.sims import Rng
from steelyard.sims.games.rpg._dungeon.fighters import (
    BLEEDING,
    FROZEN,
    LIFE,
    MANA,
    POISONED,
    POTIONS,
    RAGING,
    SLOWED,
    WOUNDS,
    Fighter,
    Matchup,
    Rules,
    bleed_chance,
    crit_chance,
    damage_taken,
    defense_now,
    hit_chance,
    share,
    speed_now,
    strength_now,
)
from steelyard.sims.games.rpg._dungeon.tables import Skill

POTION, FLEE = -1, -2  # an action is one of these, or a row of the skills
NO_SCORE = -(2**62)
URGENCY = 3  # what life regained in danger is worth, against damage dealt
KILL = 10_000  # added for a blow that should end the battle, times its chance to hit


def mana_price(
    me: Fighter, foe: Fighter, attack: Skill, skills: Sequence[Skill], rules: Rules, thrift: int
) -> int:
    """`thrift` percent of the most direct damage that one mana adds to an attack.

    So the most efficient skill is always worth its price, and a dearer one only if it is nearly as efficient.
    """
    plain, most = direct_damage(attack, me, foe, rules), 0
    for row in range(len(skills)):
        if me.skills >> row & 1 and 0 < skills[row].cost <= me.mana:
            most = max(most, (direct_damage(skills[row], me, foe, rules) - plain) // skills[row].cost)
    return most * thrift // 100


def direct_damage(skill: Skill, me: Fighter, foe: Fighter, rules: Rules) -> int:
    damage = skill.strikes * mean_hit(skill, me, False, foe, False, rules)
    return damage * hit_chance(skill, me, foe, rules) // 100


def any_action(skills: Sequence[Skill], known: int, mine: np.ndarray, rng: Rng) -> int:
    """A potion or a skill that it can pay for, each as likely as another."""
    while True:
        action = rng.between(POTION, len(skills) - 1)
        if action == POTION:
            if mine[POTIONS] > 0:
                return action
        elif known >> action & 1 and skills[action].cost <= mine[MANA]:
            return action


def best_action(skills: Sequence[Skill], m: Matchup, mine: np.ndarray, theirs: np.ndarray) -> int:
    """The highest score wins. A tie goes to less mana, then to the upper row; a potion comes last."""
    best, best_score, best_cost = POTION, NO_SCORE, 0
    for row in range(len(skills)):
        if m.me.skills >> row & 1 and skills[row].cost <= mine[MANA]:
            skill = skills[row]
            score = worth(skill, m, mine, theirs) - skill.cost * m.mana_price
            if score > best_score or (score == best_score and skill.cost < best_cost):
                best, best_score, best_cost = row, score, skill.cost
    if (
        mine[POTIONS] > 0
        and in_danger(m, mine[LIFE])
        and healing_worth(m.rules.potion, m, mine[LIFE]) > best_score
    ):
        return POTION
    return best


def wants_skill(
    temperament: str, skill: Skill, m: Matchup, mine: np.ndarray, theirs: np.ndarray, rng: Rng
) -> bool:
    """Whether an enemy that does not score its actions uses its skill now."""
    if skill.cost > mine[MANA] or (temperament == "guard" and 2 * mine[LIFE] > m.me.life):
        return False
    return (temperament != "wild" or rng.below(2) == 0) and worth(skill, m, mine, theirs) > 0


def worth(skill: Skill, m: Matchup, mine: np.ndarray, theirs: np.ndarray) -> int:
    """What a skill gains, before its cost."""
    raging, foe_raging, foe_life = mine[RAGING] > 0, theirs[RAGING] > 0, 100 * theirs[LIFE]
    chance = hit_chance(skill, m.me, m.foe, m.rules)
    damage = skill.strikes * mean_hit(skill, m.me, raging, m.foe, foe_raging, m.rules)
    if damage >= foe_life:
        harm = foe_life + KILL
    else:
        lingering = ailment_worth(skill, m, theirs[WOUNDS], theirs[BLEEDING], theirs[POISONED])
        harm = min(foe_life, damage + lingering) + control_worth(
            skill, m, theirs[FROZEN] > 0, theirs[SLOWED] > 0
        )
    healing = healing_worth(skill.heal, m, mine[LIFE])
    if skill.strikes > 0:
        score = (harm + healing) * chance // 100
    else:
        score = healing if in_danger(m, mine[LIFE]) else 0
    if skill.rage > 0 and not raging:
        score += rage_worth(skill.rage, m, foe_raging, foe_life)
    return score


def mean_hit(skill: Skill, me: Fighter, raging: bool, foe: Fighter, foe_raging: bool, rules: Rules) -> int:
    """About what one strike deals if it hits, criticals included."""
    if skill.kind == "weapon":
        raw = 50 * (me.min_damage + me.max_damage + strength_now(me, raging, rules))
    else:
        raw = 50 * (rules.spell_min + rules.spell_max) + 100 * me.level
    raw = raw * skill.power // 100
    raw += raw * crit_chance(skill, me) * (rules.crit_damage - 100) // 10_000
    return damage_taken(skill, raw, foe, defense_now(foe, foe_raging, rules), 100)


def ailment_worth(skill: Skill, m: Matchup, wounds: int, bleeding: int, poisoned: int) -> int:
    """The bleeding and poison damage that a hit adds to what the foe already has coming."""
    rules = m.rules
    wound_turns = min(rules.max_wounds, wounds + 1) * rules.bleed_turns - wounds * bleeding
    added = share(wound_turns * rules.bleed_damage, m.foe.takes_bleed) * bleed_chance(skill, m.me)
    if skill.inflicts == "poison":
        added += share((rules.poison_turns - poisoned) * rules.poison_damage, m.foe.takes_poison) * 100
    return added


def control_worth(skill: Skill, m: Matchup, frozen: bool, slowed: bool) -> int:
    """One attack of the foe, if a hit takes a turn from it or lets this side overtake it."""
    freezes = skill.inflicts == "freeze" and m.foe.takes_freeze > 0 and not frozen
    slows = skill.inflicts == "slow" and m.foe.takes_slow > 0 and not slowed
    if freezes or (slows and speed_now(m.foe, True) < m.me.speed <= m.foe.speed):
        return direct_damage(m.attack, m.foe, m.me, m.rules)
    return 0


def in_danger(m: Matchup, life: int) -> bool:
    return 100 * life <= m.danger * m.me.life


def healing_worth(amount: int, m: Matchup, life: int) -> int:
    return 100 * min(amount, m.me.life - life) * (URGENCY if in_danger(m, life) else 1)


def rage_worth(turns: int, m: Matchup, foe_raging: bool, foe_life: int) -> int:
    """Extra damage dealt less extra damage taken, over as much of the rage as the battle should last."""
    me, foe, attack, rules = m.me, m.foe, m.attack, m.rules
    my_chance, foe_chance = hit_chance(attack, me, foe, rules), hit_chance(attack, foe, me, rules)
    calm = mean_hit(attack, me, False, foe, foe_raging, rules) * my_chance // 100
    furious = mean_hit(attack, me, True, foe, foe_raging, rules) * my_chance // 100
    exposed = (me.defense - defense_now(me, True, rules)) * foe_chance
    return min(turns, foe_life // max(1, furious)) * (furious - calm - exposed)
