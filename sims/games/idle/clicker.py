"""How do price growth, buying order, prestige and the offline cap set the time to a goal?

The player starts with nothing. A click earns 1, and each copy of a production line earns the line's rate
times the prestige multiplier. Every copy bought makes the next of its line dearer by `price_growth`;
prices are rounded down. In each second the player earns, takes a break if one is due, wins if lifetime
earnings have reached `goal`, resets if this run has earned enough for prestige, and then shops. A break
pays production for `away_seconds`, up to `offline_cap`, and does not count towards `seconds`. A reset
gives up the bank and all copies for a larger multiplier.

A policy aims at one line and saves until it can pay, up to 1000 times a second. `cheapest` aims at the
lowest price, `payback` at the lowest price for its rate, and `planner` at the shortest time to earn the
price and then earn it back. Ties go to the earlier line. `none` only clicks.

Left out: upgrades, stronger clicks, random bonuses, selling, and a player who picks the moment to reset.
"""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log, model
from steelyard.sims.games.idle._prices import RICHEST, price_after

LINES = ("cursor", "grandma", "farm", "factory")
PURCHASES_A_SECOND = 1000


class Clicker(NamedTuple):
    prices: Annotated[tuple[float, ...], Range(1, RICHEST), "of each line's first copy"] = (
        15,
        100,
        1100,
        12000,
    )
    rates: Annotated[tuple[float, ...], Range(0, RICHEST), "earned by a copy in a second"] = (1, 5, 40, 250)
    price_growth: Annotated[float, Range(1, 1000), "factor on a line's price for each copy owned"] = 1.15
    clicks_per_second: Annotated[int, Range(0, 1_000_000), Assumption(), "the player's usual pace"] = 5
    click_jitter: Annotated[int, Range(0, 1_000_000), Assumption(), "most clicks off that pace"] = 2
    goal: Annotated[float, Range(0, RICHEST), "lifetime earnings that win"] = 10_000_000.0
    prestige_at: Annotated[float, Range(0, RICHEST), "a run's earnings at the first reset; 0 for never"] = 0.0
    prestige_step: Annotated[float, Range(0, 1_000_000), "factor on that amount after each reset"] = 4.0
    prestige_mult: Annotated[float, Range(0, 1_000_000), "factor on production for each reset"] = 2.0
    online_seconds: Annotated[int, Range(0, 10**12), "play between breaks; 0 for no breaks"] = 0
    away_seconds: Annotated[int, Range(0, 10**12), "length of a break"] = 0
    offline_cap: Annotated[int, Range(0, 10**12), "most seconds of a break that are paid"] = 28_800
    policy: Annotated[Literal["planner", "none", "cheapest", "payback"], "what to buy next"] = "planner"
    max_seconds: Annotated[int, Range(1, 100_000_000), "seconds of play before the game stops"] = 20_000


class Outcome(NamedTuple):
    win: Annotated[bool, "the goal was reached"]
    seconds: Annotated[int, "seconds played, breaks left out"]
    purchases: Annotated[int, "copies bought, over all runs"]
    resets: Annotated[int, "prestige resets"]
    final_rate: Annotated[float, "production a second at the end"]
    click_share: Annotated[float, "share of the lifetime earnings that came from clicks"]
    offline_share: Annotated[float, "share of the lifetime earnings that came from breaks"]


def check(p: Clicker) -> None:
    if not p.prices or len(p.prices) != len(p.rates):
        raise ValueError(
            f"prices has {len(p.prices)} values and rates has {len(p.rates)}. "
            "Give one of each for every production line"
        )


@model(check=check)
def clicker(p: Clicker, rng: Rng) -> Outcome:
    copies = np.zeros(len(p.prices), np.int64)
    bank = run_earnings = lifetime = from_clicks = from_breaks = production = 0.0
    multiplier, reset_at = 1.0, p.prestige_at
    second = purchases = resets = 0
    line, price = aim(p, copies, production, multiplier)  # stands until a purchase or a reset
    while second < p.max_seconds:
        second += 1
        clicks = max(0, p.clicks_per_second + rng.between(-p.click_jitter, p.click_jitter))
        from_clicks += clicks
        earned = production + clicks
        if p.online_seconds > 0 and second % p.online_seconds == 0:
            offline = production * min(p.away_seconds, p.offline_cap)
            from_breaks += offline
            earned += offline
            log("second {}: a break earns {:,.0f}", second, offline)
        bank += earned
        run_earnings += earned
        lifetime += earned
        if lifetime >= p.goal:
            break
        if p.prestige_at > 0 and run_earnings >= reset_at:
            resets += 1
            reset_at *= p.prestige_step
            multiplier = min(multiplier * p.prestige_mult, RICHEST)
            bank = run_earnings = production = 0.0
            copies.fill(0)
            line, price = aim(p, copies, production, multiplier)
            log("second {}: reset {}, production now counts {:g} times", second, resets, multiplier)
        bought = 0
        while bank >= price and bought < PURCHASES_A_SECOND:
            bank -= price
            bought += 1
            copies[line] += 1
            production = base_production(p, copies) * multiplier
            log(describe_purchase, second, line, copies, price, production)
            line, price = aim(p, copies, production, multiplier)
        purchases += bought
    log("second {}: earned {:,.0f} in all, for a goal of {:,.0f}", second, lifetime, p.goal)
    whole = max(1.0, lifetime)
    return Outcome(
        lifetime >= p.goal, second, purchases, resets, production, from_clicks / whole, from_breaks / whole
    )


def base_production(p: Clicker, copies: np.ndarray) -> float:
    total = 0.0
    for line in range(len(copies)):
        total += int(copies[line]) * p.rates[line]
    return total


def aim(p: Clicker, copies: np.ndarray, production: float, multiplier: float) -> tuple[int, float]:
    """The line that the policy saves for, and its price."""
    best_line, best_price, least = 0, math.inf, math.inf
    if p.policy == "none":
        return best_line, best_price
    for line in range(len(copies)):
        price = price_after(p.prices[line], p.price_growth, int(copies[line]))
        if p.policy == "cheapest":
            cost = price
        elif p.policy == "payback":
            cost = seconds_to_earn(price, p.rates[line])
        else:
            saving = seconds_to_earn(price, max(1.0, p.clicks_per_second + production))
            cost = saving + seconds_to_earn(price, p.rates[line] * multiplier)
        if line == 0 or cost < least:
            best_line, best_price, least = line, price, cost
    return best_line, best_price


def seconds_to_earn(amount: float, rate: float) -> float:
    return amount / rate if rate > 0 else math.inf


def describe_purchase(second: int, line: int, copies: np.ndarray, price: float, production: float) -> str:
    name = LINES[line] if len(copies) == len(LINES) else f"line {line + 1}, copy"
    return f"second {second}: buys {name} {copies[line]} for {price:,.0f}, production {production:,.1f}"
