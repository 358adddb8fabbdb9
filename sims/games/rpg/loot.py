"""How long do unlucky players wait for the rarest drop, and what do the remedies cost?

Each of `kills` kills drops an item with the chance `drop_rate`. Its tier is drawn by `tier_weights`, and it
is any of that tier's `tier_items` items. The last tier is the top one. The `mode` is the remedy for bad luck:

- `plain` has none.
- `prd`, a pseudo-random distribution, raises the chance of a top item by the same step with every kill since
  the last one. The step is solved so that the mean wait stays what it is in `plain`.
- `pity` makes a top item certain on kill number `pity_at` since the last one.
- `no_repeat` ignores the weights, and only drops items that have not dropped before.

Under `prd` and `pity`, a kill without a top item gives a lower one just as often as it does in `plain`.

Every item fills one of `bag_slots` slots and is worth its tier's entry in `tier_values`. With a full bag, the
policy `swap` gives up its cheapest item for a better one, and `keep` walks past.

Left out: stacking, selling, trading, and items that make later kills easier.
"""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Range, Rng, log, model

NOTHING = -1
MAX_ITEMS = 1_000_000


class Loot(NamedTuple):
    kills: Annotated[int, Range(1, 10_000_000), "kills in a game"] = 300
    drop_rate: Annotated[float, Range(0, 1), "chance that a kill drops an item"] = 0.5
    tier_weights: Annotated[tuple[float, ...], Range(0, 10**15), "of each tier, top last"] = (70, 20, 8, 2)
    tier_items: Annotated[tuple[int, ...], Range(1, MAX_ITEMS), "different items in each tier"] = (6, 4, 4, 1)
    tier_values: Annotated[tuple[float, ...], Range(0, 10**15), "an item's worth, by tier"] = (1, 5, 20, 100)
    mode: Annotated[Literal["plain", "prd", "pity", "no_repeat"], "the remedy for bad luck"] = "plain"
    pity_at: Annotated[int, Range(1, 10**9), "the longest wait for a top item in pity mode"] = 100
    bag_slots: Annotated[int, Range(0, 10**9), "items that the bag holds"] = 20
    policy: Annotated[Literal["swap", "keep"], "what to do with a full bag"] = "swap"


class Outcome(NamedTuple):
    win: Annotated[bool, "a top item dropped"]
    first_top: Annotated[int, "the kill that dropped the first, or kills + 1"]
    top_drops: Annotated[int, "top items dropped, kept or not"]
    distinct_items: Annotated[int, "different items dropped, kept or not"]
    longest_drought: Annotated[int, "most kills in a row without a top item"]
    bag_value: Annotated[float, "worth of the bag at the end"]


class DropTable(NamedTuple):
    """Items are numbered from 0, tier by tier."""

    top_chance: float
    prd_step: float
    lower_chance: float  # of a lower item, given no top item
    lower_weights: np.ndarray
    first_item: np.ndarray  # of each tier
    tier_of: np.ndarray  # each item


def check(p: Loot) -> None:
    lengths = len(p.tier_weights), len(p.tier_items), len(p.tier_values)
    if len(set(lengths)) > 1 or lengths[0] < 2:
        raise ValueError(
            "tier_weights, tier_items and tier_values have {}, {} and {} values. "
            "Give each one value a tier, for two tiers or more".format(*lengths)
        )
    if sum(p.tier_weights) == 0:
        raise ValueError("tier_weights are all 0. Give a tier a weight above 0")
    if nominal_top_chance(p) >= 1:
        raise ValueError("every kill would drop a top item. Lower drop_rate, or give a lower tier a weight")
    if sum(p.tier_items) > MAX_ITEMS:
        raise ValueError(f"tier_items add up to {sum(p.tier_items):,}. Keep them within {MAX_ITEMS:,}")


def drop_table(p: Loot) -> DropTable:
    top_chance = nominal_top_chance(p)
    return DropTable(
        top_chance,
        prd_step(top_chance) if p.mode == "prd" else 0.0,
        (p.drop_rate - top_chance) / (1 - top_chance),
        np.array(p.tier_weights[:-1], np.float64),
        np.cumsum((0, *p.tier_items[:-1]), dtype=np.int64),
        np.repeat(np.arange(len(p.tier_items), dtype=np.int64), p.tier_items),
    )


@model(check=check, prepare=drop_table)
def loot(p: Loot, rng: Rng, table: DropTable) -> Outcome:
    top_chance, step, lower_chance, lower_weights, first_item, tier_of = table
    top, items = len(p.tier_items) - 1, len(tier_of)
    dropped = np.zeros(items, np.bool_)
    bag = np.zeros(top + 1, np.int64)  # items held, by tier
    cheapest = NOTHING  # the tier of the least valuable one
    first_top = p.kills + 1
    held = distinct = top_drops = drought = longest_drought = 0
    for kill in range(1, p.kills + 1):
        item = tier = NOTHING
        if p.mode == "no_repeat":
            if distinct < items and rng.chance(p.drop_rate):
                item = any_new_item(dropped, rng)
                tier = tier_of[item]
        else:
            if rng.chance(top_chance_now(p, top_chance, step, drought + 1)):
                tier = top
            elif rng.chance(lower_chance):
                tier = rng.weighted(lower_weights)
            if tier != NOTHING:
                item = first_item[tier] + rng.below(p.tier_items[tier])

        if tier == top:
            log("kill {}: TOP item {}, after {} kills without one", kill, item + 1, drought)
            first_top = min(first_top, kill)
            top_drops += 1
            drought = 0
        else:
            drought += 1
            longest_drought = max(longest_drought, drought)
            if tier == NOTHING:
                continue
            log("kill {}: item {} of tier {}", kill, item + 1, tier + 1)
        if not dropped[item]:
            dropped[item] = True
            distinct += 1

        if held < p.bag_slots:
            bag[tier] += 1
            held += 1
            cheapest = cheapest_tier(bag, p.tier_values)
        elif p.policy == "swap" and held > 0 and p.tier_values[tier] > p.tier_values[cheapest]:
            bag[cheapest] -= 1
            bag[tier] += 1
            log("  swapped for one of tier {}; the bag by tier is {}", cheapest + 1, bag)
            cheapest = cheapest_tier(bag, p.tier_values)

    bag_value = 0.0
    for tier in range(top + 1):
        bag_value += bag[tier] * p.tier_values[tier]
    return Outcome(top_drops > 0, first_top, top_drops, distinct, longest_drought, bag_value)


def top_chance_now(p: Loot, nominal: float, step: float, wait: int) -> float:
    """The chance of a top item on kill number `wait` since the last one."""
    if p.mode == "prd":
        return min(1.0, step * wait)
    return 1.0 if p.mode == "pity" and wait >= p.pity_at else nominal


def any_new_item(dropped: np.ndarray, rng: Rng) -> int:
    while True:
        item = rng.below(len(dropped))
        if not dropped[item]:
            return item


def cheapest_tier(bag: np.ndarray, values: tuple[float, ...]) -> int:
    cheapest = NOTHING
    for tier in range(len(bag)):
        if bag[tier] > 0 and (cheapest == NOTHING or values[tier] < values[cheapest]):
            cheapest = tier
    return cheapest


def nominal_top_chance(p: Loot) -> float:
    return p.drop_rate * (p.tier_weights[-1] / sum(p.tier_weights))


def prd_step(chance: float) -> float:
    """The step for which the mean wait is 1 / `chance`, by bisection."""
    low, high = chance**2, chance
    if low < 1e-300:  # no game is long enough to see a drop
        return 0.0
    while high - low > 1e-10 * low:
        middle = (low + high) / 2
        low, high = (middle, high) if prd_mean_wait(middle) > 1 / chance else (low, middle)
    return (low + high) / 2


def prd_mean_wait(step: float) -> float:
    """The sum, over n from 0, of the chance that n kills bring no top item."""
    if step < 1e-6:  # too many terms; the series for Ramanujan's Q function is exact to 1e-14 here
        return math.sqrt(math.pi / 2 / step) - 1 / 3 + math.sqrt(math.pi / 2 * step) / 12 - 4 * step / 135
    kills = np.arange(1, 10 / math.sqrt(step) + 1)  # later terms are below e^-50
    return 1 + float(np.cumprod(np.maximum(0, 1 - step * kills)).sum())
