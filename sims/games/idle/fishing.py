"""When do rod upgrades stop paying, and when does idle income overtake casting by hand?

The player starts with a level 1 rod and no coins. In each second the automatic fishers earn `fisher.rate`
times the rod's level each, and the player may cast once. A cast always lands a fish. A fish's weight in
that draw is the rod's level to the power of its rarity less one, so a better rod favours the rare ones.
The game is won when total earnings reach `goal`. Until then the player may buy one rod level or one
fisher a second. Each purchase makes the next of its kind dearer; prices are rounded down.

A policy aims at the rod or a fisher and saves until it can pay. `cheapest` aims at the lower price, and
`payback` at the larger rise in mean income for its price. Ties go to the rod. `rod_only` never hires, and
`none` never buys.

Left out: bait, fishing spots, casts that fail, and time away from the game.
"""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log, model
from steelyard.sims.games.idle._prices import RICHEST, price_after

FISH = ("sardine", "carp", "bass", "trout", "salmon", "golden fish")


class Rod(NamedTuple):
    price: Annotated[float, Range(1, RICHEST), "of the step from level 1 to 2"] = 50.0
    growth: Annotated[float, Range(1, 1000), "factor on the price for each further level"] = 1.6


class Fisher(NamedTuple):
    price: Annotated[float, Range(1, RICHEST), "of the first fisher"] = 200.0
    growth: Annotated[float, Range(1, 1000), "factor on the price for each fisher owned"] = 2.0
    rate: Annotated[float, Range(0, RICHEST), "coins a second for each level of the rod"] = 2.0


class Fishing(NamedTuple):
    fish_values: Annotated[tuple[float, ...], Range(0, RICHEST), "coins for each fish"] = (
        5,
        8,
        15,
        20,
        45,
        150,
    )
    fish_rarities: Annotated[tuple[float, ...], Range(0, 20), "of each fish; 1 is common"] = (
        1,
        1,
        2,
        2,
        3,
        4,
    )
    rod: Rod = Rod()
    fisher: Fisher = Fisher()
    cast_chance: Annotated[float, Range(0, 1), Assumption(), "chance that the player casts in a second"] = 0.5
    goal: Annotated[float, Range(0, RICHEST), "total earnings that win"] = 100_000.0
    policy: Annotated[Literal["payback", "none", "rod_only", "cheapest"], "what to buy next"] = "payback"
    max_seconds: Annotated[int, Range(1, 100_000_000), "seconds before the game stops"] = 10_000


class Outcome(NamedTuple):
    win: Annotated[bool, "the goal was reached"]
    seconds: Annotated[int, "seconds played"]
    rod_level: Annotated[int, "at the end"]
    fishers: Annotated[int, "owned at the end"]
    idle_share: Annotated[float, "share of the earnings that came from the fishers"]


def check(p: Fishing) -> None:
    if not p.fish_values or len(p.fish_values) != len(p.fish_rarities):
        raise ValueError(
            f"fish_values has {len(p.fish_values)} values and fish_rarities has {len(p.fish_rarities)}. "
            "Give one of each for every fish"
        )


@model(check=check)
def fishing(p: Fishing, rng: Rng) -> Outcome:
    rod, fishers, second = 1, 0, 0
    bank = earnings = from_fishers = 0.0
    weights = catch_weights(p, rod)
    wants_rod, price = aim(p, rod, fishers)  # stands until a purchase
    while second < p.max_seconds:
        second += 1
        earned = p.fisher.rate * fishers * rod
        from_fishers += earned
        if rng.chance(p.cast_chance):
            fish = rng.weighted(weights)
            earned += p.fish_values[fish]
            log(describe_catch, p, second, fish, bank + earned)
        bank += earned
        earnings += earned
        if earnings >= p.goal:
            break
        if bank >= price:
            bank -= price
            if wants_rod:
                rod += 1
                weights = catch_weights(p, rod)
                log("second {}: buys rod level {} for {:,.0f}", second, rod, price)
            else:
                fishers += 1
                log("second {}: hires fisher {} for {:,.0f}", second, fishers, price)
            wants_rod, price = aim(p, rod, fishers)
    log("second {}: earned {:,.0f} in all, for a goal of {:,.0f}", second, earnings, p.goal)
    return Outcome(earnings >= p.goal, second, rod, fishers, from_fishers / max(1.0, earnings))


def catch_weights(p: Fishing, rod: int) -> np.ndarray:
    weights = np.empty(len(p.fish_rarities))
    for fish in range(len(weights)):
        weights[fish] = float(rod) ** (p.fish_rarities[fish] - 1)
    return weights


def mean_catch(p: Fishing, rod: int) -> float:
    weights = catch_weights(p, rod)
    coins = total_weight = 0.0
    for fish in range(len(weights)):
        coins += weights[fish] * p.fish_values[fish]
        total_weight += weights[fish]
    return coins / total_weight


def aim(p: Fishing, rod: int, fishers: int) -> tuple[bool, float]:
    """Whether the policy saves for the rod or for a fisher, and the price."""
    rod_price = price_after(p.rod.price, p.rod.growth, rod - 1)
    fisher_price = price_after(p.fisher.price, p.fisher.growth, fishers)
    if p.policy == "none":
        return False, math.inf
    if p.policy == "rod_only":
        wants_rod = True
    elif p.policy == "cheapest":
        wants_rod = rod_price <= fisher_price
    else:
        rod_gain = p.cast_chance * (mean_catch(p, rod + 1) - mean_catch(p, rod)) + p.fisher.rate * fishers
        wants_rod = rod_gain / rod_price >= p.fisher.rate * rod / fisher_price
    return wants_rod, rod_price if wants_rod else fisher_price


def describe_catch(p: Fishing, second: int, fish: int, bank: float) -> str:
    name = FISH[fish] if len(p.fish_values) == len(FISH) else f"fish {fish + 1}"
    return f"second {second}: lands {name} for {p.fish_values[fish]:g}, bank {bank:,.0f}"
