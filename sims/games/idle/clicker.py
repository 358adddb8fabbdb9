"""How do price growth, buying order, the offline cap and the moment of a reset set the time to a goal?

The player starts with nothing. A click earns 1, plus `click_share_of_rate` of the production. Each copy of a
production line earns the line's rate times the prestige multiplier. Every copy bought makes the next of its
line dearer by `price_growth`; prices are rounded down. In each second the player earns, takes a break if one
is due, wins if lifetime earnings have reached `goal`, may reset, and then shops. A break pays production for
`away_seconds`, up to `offline_cap`, and does not count towards `seconds`.

A policy aims at one line and saves until it can pay, up to 1000 times a second. `cheapest` aims at the
lowest price, `payback` at the lowest price for its rate, and `planner` at the shortest time to earn the
price and then earn it back. Ties go to the earlier line. `none` only clicks.

A reset gives up the bank and all copies. `prestige` says what it brings:

- `fixed` raises the multiplier by the factor `prestige_mult`, whatever the run earned.
- `earned` sets the multiplier to 1 + (lifetime earnings / `prestige_scale`) ^ `prestige_power`.
- `asset` leaves the multiplier alone, and starts a run with one copy of the last line for each reset.

`reset` says when the player takes it. `threshold` waits until the run has earned `prestige_at`, and
`prestige_step` times as much after each reset. `ratio` waits until the formula of `earned` gives `reset_gain`
times what it gave at the last reset. `wall` buys until no line pays for itself within `patience` seconds.

Left out: upgrades, random bonuses, selling, and a player who knows how near the goal is.
"""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log, model
from steelyard.sims.games.idle._income import MOST_STEPS, income_curve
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
    prestige: Annotated[Literal["fixed", "earned", "asset"], "what a reset brings"] = "fixed"
    prestige_scale: Annotated[float, Range(1, RICHEST), "earnings that earn a multiplier of 2"] = 10_000.0
    prestige_power: Annotated[float, Range(0, 2), "how an earned multiplier grows with earnings"] = 0.5
    reset: Annotated[Literal["threshold", "ratio", "wall"], "when the player resets"] = "threshold"
    reset_gain: Annotated[float, Range(1, RICHEST), Assumption(), "the gain that ratio waits for"] = 2.0
    patience: Annotated[float, Range(0, RICHEST), Assumption(), "longest payback borne, in seconds"] = 300.0
    click_share_of_rate: Annotated[float, Range(0, 1000), "share of the production that a click adds"] = 0.0
    curve_seconds: Annotated[int, Range(1, 100_000_000), "length of a step of the income curves"] = 120


class Outcome(NamedTuple):
    win: Annotated[bool, "the goal was reached"]
    seconds: Annotated[int, "seconds played, breaks left out"]
    purchases: Annotated[int, "copies bought, over all runs"]
    resets: Annotated[int, "prestige resets"]
    final_rate: Annotated[float, "production a second at the end"]
    click_share: Annotated[float, "share of the lifetime earnings that came from clicks"]
    offline_share: Annotated[float, "share of the lifetime earnings that came from breaks"]
    first_wall: Annotated[float, "the second from which no line paid back within patience, or never"]
    longest_wait: Annotated[int, "most seconds without a purchase"]
    second_run_pace: Annotated[float, "how many times faster run 2 earned what run 1 did, if it got so far"]
    sources: Annotated[dict[str, float], "lifetime earnings from clicks, lines and breaks"]
    click_income: Annotated[list[float], "earned a second by clicks, in each step of curve_seconds"]
    line_income: Annotated[list[float], "the same for the lines, breaks left out"]


def check(p: Clicker) -> None:
    if not p.prices or len(p.prices) != len(p.rates):
        raise ValueError(
            f"prices has {len(p.prices)} values and rates has {len(p.rates)}. "
            "Give one of each for every production line"
        )


@model(check=check)
def clicker(p: Clicker, rng: Rng) -> Outcome:
    copies = np.zeros(len(p.prices), np.int64)
    bank = run_earnings = lifetime = production = 0.0
    from_clicks = from_lines = from_breaks = 0.0
    clicks_by_step, lines_by_step = [0.0], [0.0]
    multiplier = earned_at_reset = 1.0
    reset_at = p.prestige_at
    second = purchases = resets = steps = 0
    last_purchase = longest_wait = first_run_seconds = 0
    first_wall, first_run_earnings, second_run_pace = math.inf, 0.0, math.nan
    line, price = aim(p, copies, production, multiplier)  # stands until a purchase or a reset
    at_wall = False
    while second < p.max_seconds:
        second += 1
        clicks = max(0, p.clicks_per_second + rng.between(-p.click_jitter, p.click_jitter))
        clicked = clicks * click_value(p, production)
        from_clicks += clicked
        from_lines += production
        earned = production + clicked
        if p.online_seconds > 0 and second % p.online_seconds == 0:
            offline = production * min(p.away_seconds, p.offline_cap)
            from_breaks += offline
            earned += offline
            log("second {}: a break earns {:,.0f}", second, offline)
        bank += earned
        run_earnings += earned
        lifetime += earned

        if steps < MOST_STEPS and second == (steps + 1) * p.curve_seconds:
            steps += 1
            clicks_by_step.append(from_clicks)
            lines_by_step.append(from_lines)
        if resets == 1 and math.isnan(second_run_pace) and run_earnings >= first_run_earnings:
            second_run_pace = first_run_seconds / (second - first_run_seconds)
        if lifetime >= p.goal:
            break

        if p.reset == "threshold":
            wants_reset = p.prestige_at > 0 and run_earnings >= reset_at
        elif p.reset == "ratio":
            wants_reset = earned_multiplier(p, lifetime) >= p.reset_gain * earned_at_reset
        else:
            wants_reset = at_wall
        if wants_reset:
            resets += 1
            if resets == 1:
                first_run_seconds, first_run_earnings = second, run_earnings
            reset_at *= p.prestige_step
            earned_at_reset = earned_multiplier(p, lifetime)
            bank = run_earnings = 0.0
            copies.fill(0)
            if p.prestige == "fixed":
                multiplier = min(multiplier * p.prestige_mult, RICHEST)
            elif p.prestige == "earned":
                multiplier = earned_at_reset
            else:
                copies[-1] = resets
            production = base_production(p, copies) * multiplier
            line, price = aim(p, copies, production, multiplier)
            at_wall = False
            log("second {}: reset {}, production now counts {:g} times", second, resets, multiplier)

        bought = 0
        while bank >= price and bought < PURCHASES_A_SECOND:
            bank -= price
            bought += 1
            copies[line] += 1
            production = base_production(p, copies) * multiplier
            log(describe_purchase, second, line, copies, price, production)
            line, price = aim(p, copies, production, multiplier)
        if bought > 0:
            purchases += bought
            longest_wait, last_purchase = max(longest_wait, second - last_purchase), second
            at_wall = not pays_back_in_time(p, copies, multiplier)
            if at_wall:
                first_wall = min(first_wall, float(second))
    log("second {}: earned {:,.0f} in all, for a goal of {:,.0f}", second, lifetime, p.goal)
    return Outcome(
        win=lifetime >= p.goal,
        seconds=second,
        purchases=purchases,
        resets=resets,
        final_rate=production,
        click_share=from_clicks / max(1.0, lifetime),
        offline_share=from_breaks / max(1.0, lifetime),
        first_wall=first_wall,
        longest_wait=max(longest_wait, second - last_purchase),
        second_run_pace=second_run_pace,
        sources={"clicks": from_clicks, "lines": from_lines, "breaks": from_breaks},
        click_income=income_curve(clicks_by_step, p.curve_seconds),
        line_income=income_curve(lines_by_step, p.curve_seconds),
    )


def click_value(p: Clicker, production: float) -> float:
    return 1 + p.click_share_of_rate * production


def earned_multiplier(p: Clicker, lifetime: float) -> float:
    return min(1 + (lifetime / p.prestige_scale) ** p.prestige_power, RICHEST)


def pays_back_in_time(p: Clicker, copies: np.ndarray, multiplier: float) -> bool:
    """Whether the next copy of any line earns its price within the player's patience."""
    for line in range(len(copies)):
        price = price_after(p.prices[line], p.price_growth, int(copies[line]))
        if seconds_to_earn(price, p.rates[line] * multiplier) <= p.patience:
            return True
    return False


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
    income = p.clicks_per_second * click_value(p, production) + production
    for line in range(len(copies)):
        price = price_after(p.prices[line], p.price_growth, int(copies[line]))
        if p.policy == "cheapest":
            cost = price
        elif p.policy == "payback":
            cost = seconds_to_earn(price, p.rates[line])
        else:
            saving = seconds_to_earn(price, max(1.0, income))
            cost = saving + seconds_to_earn(price, p.rates[line] * multiplier)
        if line == 0 or cost < least:
            best_line, best_price, least = line, price, cost
    return best_line, best_price


def seconds_to_earn(amount: float, rate: float) -> float:
    return amount / rate if rate > 0 else math.inf


def describe_purchase(second: int, line: int, copies: np.ndarray, price: float, production: float) -> str:
    name = LINES[line] if len(copies) == len(LINES) else f"line {line + 1}, copy"
    return f"second {second}: buys {name} {copies[line]} for {price:,.0f}, production {production:,.1f}"
