"""What happens in a turn of `dungeon`. `mine` and `theirs` are the two states, changed in place."""

import numpy as np

from steelyard.sims import Rng, log
from steelyard.sims.games.rpg._dungeon.fighters import (
    BLEED_TAKEN,
    BLEEDING,
    FROZEN,
    LIFE,
    MANA,
    MANA_USED,
    PACK_BONUS,
    POISON_TAKEN,
    POISONED,
    POTIONS,
    POTIONS_USED,
    RAGING,
    SLOWED,
    WOUNDS,
    Matchup,
    bleed_chance,
    crit_chance,
    damage_taken,
    defense_now,
    hit_chance,
    share,
    strength_now,
)
from steelyard.sims.games.rpg._dungeon.tables import Skill


def can_act(name: str, m: Matchup, mine: np.ndarray) -> bool:
    """Start a turn with the fighter's ailments, and return whether they leave it an action."""
    if mine[BLEEDING] > 0:
        damage = share(mine[WOUNDS] * m.rules.bleed_damage, m.me.takes_bleed)
        mine[BLEED_TAKEN] += min(damage, mine[LIFE])
        mine[LIFE] = max(0, mine[LIFE] - damage)
        mine[BLEEDING] -= 1
        log("  {} bleeds for {}", name, damage)
    if mine[BLEEDING] == 0:
        mine[WOUNDS] = 0
    if mine[POISONED] > 0:
        damage = share(m.rules.poison_damage, m.me.takes_poison)
        mine[POISON_TAKEN] += min(damage, mine[LIFE])
        mine[LIFE] = max(0, mine[LIFE] - damage)
        mine[POISONED] -= 1
        log("  {} takes {} from poison", name, damage)
    mine[SLOWED] = max(0, mine[SLOWED] - 1)
    if mine[FROZEN] > 0 and mine[LIFE] > 0:
        mine[FROZEN] = 0
        mine[RAGING] = max(0, mine[RAGING] - 1)
        log("  {} is frozen, and loses the turn", name)
        return False
    return mine[LIFE] > 0


def flee(name: str, m: Matchup, mine: np.ndarray, rng: Rng) -> bool:
    """Whether it got away."""
    escapes = rng.below(100) < m.rules.flee
    mine[RAGING] = max(0, mine[RAGING] - 1)
    log("  {} {}", name, "flees" if escapes else "fails to flee")
    return escapes


def drink(name: str, m: Matchup, mine: np.ndarray) -> None:
    mine[POTIONS] -= 1
    mine[POTIONS_USED] += 1
    mine[LIFE] = min(m.me.life, mine[LIFE] + m.rules.potion)
    mine[RAGING] = max(0, mine[RAGING] - 1)
    log("  {} drinks a potion, now at {}", name, mine[LIFE])


def use(name: str, skill: Skill, m: Matchup, mine: np.ndarray, theirs: np.ndarray, rng: Rng) -> None:
    mine[MANA] -= skill.cost
    mine[MANA_USED] += skill.cost
    log("  {} uses {}", name, skill.id)
    landed = skill.strikes == 0
    for _ in range(skill.strikes):
        if theirs[LIFE] > 0 and strike(skill, m, mine[RAGING] > 0, mine[PACK_BONUS], theirs, rng):
            landed = True
    if skill.heal > 0 and landed:
        mine[LIFE] = min(m.me.life, mine[LIFE] + skill.heal)
        log("    heals to {}", mine[LIFE])
    mine[RAGING] = max(skill.rage, mine[RAGING] - 1)


def strike(skill: Skill, m: Matchup, raging: bool, pack_bonus: int, theirs: np.ndarray, rng: Rng) -> bool:
    """Whether it hit."""
    me, foe, rules = m.me, m.foe, m.rules
    if rng.below(100) >= hit_chance(skill, me, foe, rules, pack_bonus):
        log("    misses")
        return False
    if skill.kind == "weapon":
        roll = rng.between(me.min_damage, me.max_damage) + rng.between(0, strength_now(me, raging, rules))
    else:
        roll = rng.between(rules.spell_min, rules.spell_max) + me.level
    critical = rng.below(100) < crit_chance(skill, me)
    raw = roll * skill.power * (rules.crit_damage if critical else 100) // 10_000
    damage = damage_taken(skill, raw, foe, defense_now(foe, theirs[RAGING] > 0, rules), 1)
    theirs[LIFE] = max(0, theirs[LIFE] - damage)
    log("    {} for {}, leaving {}", "critical hit" if critical else "hits", damage, theirs[LIFE])
    if rng.below(100) < bleed_chance(skill, me) and foe.takes_bleed > 0:
        theirs[WOUNDS] = min(rules.max_wounds, theirs[WOUNDS] + 1)
        theirs[BLEEDING] = rules.bleed_turns
        log("    opens a wound")
    if skill.inflicts == "poison" and foe.takes_poison > 0:
        theirs[POISONED] = rules.poison_turns
        log("    poisons")
    if skill.inflicts == "freeze" and foe.takes_freeze > 0:
        theirs[FROZEN] = 1
        log("    freezes")
    if skill.inflicts == "slow" and foe.takes_slow > 0:
        theirs[SLOWED] = rules.slow_turns
        log("    slows")
    return True
