"""When do rod upgrades stop paying, and when does idle income overtake casting by hand?

The player starts with a level 1 rod and no coins. In each second the automatic fishers earn `fisher.rate`
times the rod's level each, and the player may cast once. A cast always lands a fish. A fish's weight in
that draw is the rod's level to the power of its rarity less one, so a better rod favours the rare ones.
The game is won when total earnings reach `goal`. Until then the player may buy one rod level, up to
`max_rod`, or one fisher a second. Each purchase makes the next of its kind dearer; prices are rounded down.

With `settle = "clock"` the fishers are paid for the time that has passed. With `"tick"`, a bug that real
games have had, they get a second's pay for each tick of `tick_ms`, so the browser's timer sets their income.
After every `online_seconds` the player takes a break of `away_seconds`, for which the fishers are paid by the
clock, up to `offline_cap`. A break does not count towards `seconds`.

A policy aims at the rod or a fisher and saves until it can pay. `cheapest` aims at the lower price, and
`payback` at the larger rise in mean income for its price. Ties go to the rod. `rod_only` never hires, and
`none` never buys.

Left out: bait, fishing spots, and casts that fail.
"""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log, model
from steelyard.sims.games.idle._income import MOST_STEPS, income_curve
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
    max_rod: Annotated[int, Range(0, 10**9), "the highest level of the rod; 0 for no limit"] = 0
    settle: Annotated[Literal["clock", "tick"], "what the fishers are paid by"] = "clock"
    tick_ms: Annotated[int, Range(1, 3_600_000), "milliseconds between two ticks of the timer"] = 1000
    online_seconds: Annotated[int, Range(0, 10**12), "play between breaks; 0 for no breaks"] = 0
    away_seconds: Annotated[int, Range(0, 10**12), "length of a break"] = 0
    offline_cap: Annotated[int, Range(0, 10**12), "most seconds of a break that are paid"] = 28_800
    curve_seconds: Annotated[int, Range(1, 100_000_000), "length of a step of the income curves"] = 60


class Outcome(NamedTuple):
    win: Annotated[bool, "the goal was reached"]
    seconds: Annotated[int, "seconds played"]
    rod_level: Annotated[int, "at the end"]
    fishers: Annotated[int, "owned at the end"]
    idle_share: Annotated[float, "share of the earnings that came from the fishers, breaks included"]
    mean_catch: Annotated[float, "coins a cast with the last rod, if it was used"]
    idle_ahead_at: Annotated[float, "the first second in which the fishers beat the mean cast, or never"]
    rod_payback: Annotated[list[float], "seconds in which a level earns its price back; step 0 is level 2"]
    sources: Annotated[dict[str, float], "earnings from casts, fishers and breaks"]
    cast_income: Annotated[list[float], "earned a second by casts, in each step of curve_seconds"]
    fisher_income: Annotated[list[float], "the same for the fishers, breaks left out"]


def check(p: Fishing) -> None:
    if not p.fish_values or len(p.fish_values) != len(p.fish_rarities):
        raise ValueError(
            f"fish_values has {len(p.fish_values)} values and fish_rarities has {len(p.fish_rarities)}. "
            "Give one of each for every fish"
        )


@model(check=check)
def fishing(p: Fishing, rng: Rng) -> Outcome:
    rod, fishers = 1, 0
    second = steps = casts_with_rod = 0
    bank = earnings = caught_with_rod = 0.0
    from_casts = from_fishers = from_breaks = 0.0
    casts_by_step, fishers_by_step = [0.0], [0.0]
    paybacks: list[float] = []
    idle_ahead_at = math.inf
    weights = catch_weights(p, rod)
    wage = fisher_wage(p)
    wants_rod, price = aim(p, rod, fishers)  # stands until a purchase
    while second < p.max_seconds:
        second += 1
        earned = wage * fishers * rod
        from_fishers += earned
        if rng.chance(p.cast_chance):
            fish = rng.weighted(weights)
            earned += p.fish_values[fish]
            from_casts += p.fish_values[fish]
            caught_with_rod += p.fish_values[fish]
            casts_with_rod += 1
            log(describe_catch, p, second, fish, bank + earned)
        if p.online_seconds > 0 and second % p.online_seconds == 0:
            offline = p.fisher.rate * fishers * rod * min(p.away_seconds, p.offline_cap)
            from_breaks += offline
            earned += offline
            log("second {}: a break earns {:,.0f}", second, offline)
        bank += earned
        earnings += earned

        if steps < MOST_STEPS and second == (steps + 1) * p.curve_seconds:
            steps += 1
            casts_by_step.append(from_casts)
            fishers_by_step.append(from_fishers)
        if earnings >= p.goal:
            break

        if bank >= price:
            bank -= price
            if wants_rod:
                if rod <= MOST_STEPS:
                    gain = rod_gain(p, rod, fishers)
                    paybacks.append(price / gain if gain > 0 else math.inf)
                rod += 1
                weights = catch_weights(p, rod)
                caught_with_rod, casts_with_rod = 0.0, 0
                log("second {}: buys rod level {} for {:,.0f}", second, rod, price)
            else:
                fishers += 1
                log("second {}: hires fisher {} for {:,.0f}", second, fishers, price)
            if idle_ahead_at == math.inf and wage * fishers * rod > p.cast_chance * mean_catch(p, rod):
                idle_ahead_at = second + 1.0
            wants_rod, price = aim(p, rod, fishers)
    log("second {}: earned {:,.0f} in all, for a goal of {:,.0f}", second, earnings, p.goal)
    return Outcome(
        win=earnings >= p.goal,
        seconds=second,
        rod_level=rod,
        fishers=fishers,
        idle_share=(from_fishers + from_breaks) / max(1.0, earnings),
        mean_catch=caught_with_rod / casts_with_rod if casts_with_rod > 0 else math.nan,
        idle_ahead_at=idle_ahead_at,
        rod_payback=paybacks,
        sources={"casts": from_casts, "fishers": from_fishers, "breaks": from_breaks},
        cast_income=income_curve(casts_by_step, p.curve_seconds),
        fisher_income=income_curve(fishers_by_step, p.curve_seconds),
    )


def fisher_wage(p: Fishing) -> float:
    """What a fisher earns in a second of play, for each level of the rod."""
    return p.fisher.rate * (1000 / p.tick_ms if p.settle == "tick" else 1.0)


def rod_gain(p: Fishing, rod: int, fishers: int) -> float:
    """The mean income a second that the rod's next level adds."""
    return p.cast_chance * (mean_catch(p, rod + 1) - mean_catch(p, rod)) + fisher_wage(p) * fishers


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
    is_best_rod = rod == p.max_rod
    if p.policy == "none" or (p.policy == "rod_only" and is_best_rod):
        return False, math.inf
    if is_best_rod:
        wants_rod = False
    elif p.policy == "rod_only":
        wants_rod = True
    elif p.policy == "cheapest":
        wants_rod = rod_price <= fisher_price
    else:
        wants_rod = rod_gain(p, rod, fishers) / rod_price >= fisher_wage(p) * rod / fisher_price
    return wants_rod, rod_price if wants_rod else fisher_price


def describe_catch(p: Fishing, second: int, fish: int, bank: float) -> str:
    name = FISH[fish] if len(p.fish_values) == len(FISH) else f"fish {fish + 1}"
    return f"second {second}: lands {name} for {p.fish_values[fish]:g}, bank {bank:,.0f}"
