"""The campaign of `dungeon`: whom the hero meets, and what happens between battles."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Range, log
from steelyard.sims.games.rpg._dungeon.fighters import LIFE, MANA, POTIONS, Fighter, share
from steelyard.sims.games.rpg._dungeon.tables import Amount, Enemy, Percent

MAX_LEVEL = 200


class Campaign(NamedTuple):
    fights_per_depth: Annotated[int, Range(0, 100), "battles at each depth above the boss"] = 4
    xp_step: Annotated[int, Range(1, 10**9), "level L + 1 costs L times this much experience"] = 25
    recovery: Annotated[Percent, "percent of life and mana regained after each battle"] = 0
    potion_price: Annotated[int, Range(1, 10**9), "in gold"] = 10
    gear_price: Annotated[int, Range(0, 10**9), "of the better gear, in gold"] = 60
    max_potions: Annotated[Amount, "the shop sells none to a hero who has this many"] = 10
    shopping: Annotated[Literal["gear", "potions"], "what the hero saves for first"] = "gear"


def rows_by_depth(enemies: Sequence[Enemy], boss_depth: int, fights: int) -> list[list[int]]:
    """For each battle before the boss, the rows that the hero may meet in it."""
    depths = ([row for row, each in enumerate(enemies) if each.depth == d] for d in range(1, boss_depth))
    return [rows for rows in depths if rows for _ in range(fights)]


def level_after(level: int, xp: int, xp_step: int) -> int:
    """The level of a hero who started at `level`, and has gained `xp` since."""
    while level < MAX_LEVEL and xp >= xp_step * level:
        xp -= xp_step * level
        level += 1
    return level


def recover(state: np.ndarray, before: Fighter, after: Fighter, percent: int) -> None:
    """Add what a new level brings, and `percent` of the whole."""
    state[LIFE] = min(after.life, state[LIFE] + after.life - before.life + share(after.life, percent))
    state[MANA] = min(after.mana, state[MANA] + after.mana - before.mana + share(after.mana, percent))


def shop(campaign: Campaign, state: np.ndarray, gold: int, has_gear: bool) -> tuple[int, bool]:
    """Return the gold left, and whether the hero now has the better gear."""
    if campaign.shopping == "potions":
        gold = buy_potions(campaign, state, gold)
    if not has_gear and gold >= campaign.gear_price:
        gold, has_gear = gold - campaign.gear_price, True
        log("buys the better gear, with {} gold left", gold)
    if has_gear:
        gold = buy_potions(campaign, state, gold)
    return gold, has_gear


def buy_potions(campaign: Campaign, state: np.ndarray, gold: int) -> int:
    while gold >= campaign.potion_price and state[POTIONS] < campaign.max_potions:
        gold -= campaign.potion_price
        state[POTIONS] += 1
        log("buys a potion, with {} gold left", gold)
    return gold
