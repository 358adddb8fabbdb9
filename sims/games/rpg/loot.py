"""How long do unlucky players wait for the rarest drop, and what do the remedies cost?

Each of `kills` kills drops an item with the chance `drop_rate`. Its tier is drawn by `tier_weights`, and it
is any of that tier's `tier_items` items. The last tier is the top one. The `mode` is the remedy for bad luck:

- `plain` has none.
- `prd`, a pseudo-random distribution, raises the chance of a top item by the same step with every kill since
  the last one. The step is solved so that the mean wait stays what it is in `plain`.
- `pity` makes a top item certain on kill number `pity_at` since the last one.
- `no_repeat` ignores the weights, and only drops items that have not dropped before.
- `not_in_bag` ignores them too, and only drops items that the bag does not hold now.

Under `prd` and `pity`, a kill without a top item gives a lower one just as often as it does in `plain`.

An item is worth its tier's entry in `tier_values`. There are three designs of `bag`:

- `slots` holds `bag_slots` items.
- `grid` has cells, and an item covers its tier's rectangle, upright or turned. The player packs anew for each
  item: the top tier first, each item in the first place where it fits.
- `weight` carries up to `weight_limit`.

If an item does not fit, the policy `keep` walks past. `swap` gives up its cheapest items to make room, as
long as they are worth less than the new one.

With `equip`, items take turns at belonging to one of `categories`, and the best of each is worn. A worn item
needs no room, and the one that it replaces goes to the bag.

Left out: stacking, selling, trading, and items that make later kills easier.
"""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Range, Rng, log, model
from steelyard.sims.games.rpg._bags import MAX_CELLS, NOTHING, Bag, cheapest_tier, fits, grid_bag, plain_bag

MAX_ITEMS = 1_000_000
Mode = Literal["plain", "prd", "pity", "no_repeat", "not_in_bag"]
Side = Annotated[int, Range(1, MAX_CELLS)]


class Grid(NamedTuple):
    columns: Annotated[Side, "of cells"] = 5
    rows: Annotated[Side, "of cells"] = 4
    tier_widths: Annotated[tuple[Side, ...], "of an item, by tier"] = (1, 1, 2, 2)
    tier_heights: Annotated[tuple[Side, ...], "of an item, by tier"] = (1, 2, 2, 3)


class Loot(NamedTuple):
    kills: Annotated[int, Range(1, 10_000_000), "kills in a game"] = 300
    drop_rate: Annotated[float, Range(0, 1), "chance that a kill drops an item"] = 0.5
    tier_weights: Annotated[tuple[float, ...], Range(0, 10**15), "of each tier, top last"] = (70, 20, 8, 2)
    tier_items: Annotated[tuple[int, ...], Range(1, MAX_ITEMS), "different items in each tier"] = (6, 4, 4, 1)
    tier_values: Annotated[tuple[float, ...], Range(0, 10**15), "an item's worth, by tier"] = (1, 5, 20, 100)
    mode: Annotated[Mode, "the remedy for bad luck"] = "plain"
    pity_at: Annotated[int, Range(1, 10**9), "the longest wait for a top item in pity mode"] = 100
    bag_slots: Annotated[int, Range(0, 10**9), "items that a bag of slots holds"] = 20
    policy: Annotated[Literal["swap", "keep"], "what to do with a full bag"] = "swap"
    bag: Annotated[Literal["slots", "grid", "weight"], "what limits the bag"] = "slots"
    grid: Grid = Grid()
    weight_limit: Annotated[int, Range(0, 10**9), "what a bag by weight carries"] = 40
    tier_loads: Annotated[tuple[int, ...], Range(0, 10**9), "what an item weighs, by tier"] = (1, 2, 4, 8)
    equip: Annotated[bool, "the best item of each category is worn"] = False
    categories: Annotated[int, Range(1, 1000), "of equipment"] = 6


class Outcome(NamedTuple):
    win: Annotated[bool, "a top item dropped"]
    first_top: Annotated[int, "the kill that dropped the first, or kills + 1"]
    top_drops: Annotated[int, "top items dropped, kept or not"]
    distinct_items: Annotated[int, "different items dropped, kept or not"]
    longest_drought: Annotated[int, "most kills in a row without a top item"]
    bag_value: Annotated[float, "worth of the bag at the end"]
    worn_value: Annotated[float, "worth of what is worn at the end"]
    discards: Annotated[int, "items walked past or given up"]
    kills_to_full_set: Annotated[float, "the kill by which every item had dropped, or never"]


class DropTable(NamedTuple):
    """Items are numbered from 0, tier by tier."""

    top_chance: float
    prd_step: float
    lower_chance: float  # of a lower item, given no top item
    lower_weights: np.ndarray
    first_item: np.ndarray  # of each tier
    tier_of: np.ndarray  # each item
    bag: Bag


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
    if p.bag == "weight":
        check_by_tier(p, tier_loads=p.tier_loads)
    if p.bag == "grid":
        check_by_tier(p, **{"grid.tier_widths": p.grid.tier_widths, "grid.tier_heights": p.grid.tier_heights})
        if p.grid.columns * p.grid.rows > MAX_CELLS:
            raise ValueError(f"the grid has over {MAX_CELLS} cells. Lower grid.columns or grid.rows")


def check_by_tier(p: Loot, **lists: tuple[int, ...]) -> None:
    for name, values in lists.items():
        if len(values) != len(p.tier_items):
            raise ValueError(
                f"{name} has {len(values)} values. Give one for each of {len(p.tier_items)} tiers"
            )


def make_bag(p: Loot) -> Bag:
    if p.bag == "grid":
        return grid_bag(*p.grid)
    if p.bag == "weight":
        return plain_bag(p.weight_limit, p.tier_loads)
    return plain_bag(p.bag_slots, [1] * len(p.tier_items))


def drop_table(p: Loot) -> DropTable:
    top_chance = nominal_top_chance(p)
    return DropTable(
        top_chance,
        prd_step(top_chance) if p.mode == "prd" else 0.0,
        (p.drop_rate - top_chance) / (1 - top_chance),
        np.array(p.tier_weights[:-1], np.float64),
        np.cumsum((0, *p.tier_items[:-1]), dtype=np.int64),
        np.repeat(np.arange(len(p.tier_items), dtype=np.int64), p.tier_items),
        make_bag(p),
    )


@model(check=check, prepare=drop_table)
def loot(p: Loot, rng: Rng, table: DropTable) -> Outcome:
    top_chance, step, lower_chance, lower_weights, first_item, tier_of, bag = table
    top, items = len(p.tier_items) - 1, len(tier_of)
    dropped = np.zeros(items, np.int64)
    in_bag, held = np.zeros(items, np.int64), np.zeros(top + 1, np.int64)  # counts, by item and by tier
    kept = np.zeros(top + 1, np.int64)  # what the bag would hold with the new item
    refused = np.zeros(top + 1, np.int64)  # by tier, since the bag last changed; this only saves time
    worn = np.full(p.categories, NOTHING)
    first_top, kills_to_full_set = p.kills + 1, math.inf
    discards = distinct = top_drops = drought = longest_drought = 0
    for kill in range(1, p.kills + 1):
        item = tier = NOTHING
        if p.mode == "no_repeat":
            if distinct < items and rng.chance(p.drop_rate):
                item = any_new_item(dropped, rng)
                tier = tier_of[item]
        elif p.mode == "not_in_bag":
            if not in_bag.all() and rng.chance(p.drop_rate):
                item = any_new_item(in_bag, rng)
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
        dropped[item] += 1
        if dropped[item] == 1:
            distinct += 1
            if distinct == items:
                kills_to_full_set = float(kill)

        if p.equip:
            old = worn[item % p.categories]
            if old == NOTHING or p.tier_values[tier] > p.tier_values[tier_of[old]]:
                worn[item % p.categories] = item
                log("  worn")
                if old == NOTHING:
                    continue
                item, tier = old, tier_of[old]

        if refused[tier] or not make_room(tier, held, kept, bag, p.tier_values, p.policy == "swap"):
            refused[tier] = True
            discards += 1
            continue
        for each in range(top + 1):
            for _ in range(held[each] + (each == tier) - kept[each]):
                discards += 1
                in_bag[first_held(in_bag, first_item[each])] -= 1
                log("  swapped for one of tier {}; the bag by tier is {}", each + 1, kept)
            held[each], refused[each] = kept[each], False
        in_bag[item] += 1

    bag_value = worn_value = 0.0
    for tier in range(top + 1):
        bag_value += held[tier] * p.tier_values[tier]
    for item in worn:
        worn_value += 0.0 if item == NOTHING else p.tier_values[tier_of[item]]
    return Outcome(
        win=top_drops > 0,
        first_top=first_top,
        top_drops=top_drops,
        distinct_items=distinct,
        longest_drought=longest_drought,
        bag_value=bag_value,
        worn_value=worn_value,
        discards=discards,
        kills_to_full_set=kills_to_full_set,
    )


def make_room(
    tier: int, held: np.ndarray, kept: np.ndarray, bag: Bag, values: tuple[float, ...], may_swap: bool
) -> bool:
    """Whether an item of this tier is taken. If so, `kept` is what the bag then holds."""
    for each in range(len(held)):
        kept[each] = held[each]
    kept[tier] += 1
    given_up = 0.0
    while not fits(kept, bag):
        cheapest = cheapest_tier(kept, values)
        given_up += values[cheapest]
        if not may_swap or given_up >= values[tier]:
            return False
        kept[cheapest] -= 1
    return True


def first_held(in_bag: np.ndarray, item: int) -> int:
    while in_bag[item] == 0:
        item += 1
    return item


def top_chance_now(p: Loot, nominal: float, step: float, wait: int) -> float:
    """The chance of a top item on kill number `wait` since the last one."""
    if p.mode == "prd":
        return min(1.0, step * wait)
    return 1.0 if p.mode == "pity" and wait >= p.pity_at else nominal


def any_new_item(counts: np.ndarray, rng: Rng) -> int:
    while True:
        item = rng.below(len(counts))
        if counts[item] == 0:
            return item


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
