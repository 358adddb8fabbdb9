"""Does compounding revenue pass a fixed cost before the cash runs out, and how much risk do events add?

Each month revenue and costs grow, and their difference goes to the bank. Then an event may strike:
funding brings cash and faster growth, churn takes a share of the revenue, and a hire costs money once and
every month after. The company is bankrupt when its cash is below zero, and wins when its revenue is above
its costs. Money is never rounded.

Left out: every decision. The player only advances the month, so there is no `policy`.
"""

from typing import Annotated, NamedTuple

from steelyard.sims import Range, Rng, log, model

FUNDING, CHURN, HIRE = 0, 1, 2


class Funding(NamedTuple):
    min: Annotated[int, Range(0, 10**15), "least cash raised"] = 15_000
    max: Annotated[int, Range(0, 10**15), "most cash raised"] = 35_000
    growth: Annotated[float, Range(0, 10), "added to the monthly growth for good"] = 0.04


class Churn(NamedTuple):
    loss: Annotated[float, Range(0, 1), "share of the revenue lost"] = 0.2


class Hire(NamedTuple):
    cost: Annotated[float, Range(0), "paid once"] = 2500.0
    burn: Annotated[float, Range(0), "added to the monthly costs for good"] = 400.0


class Startup(NamedTuple):
    cash: Annotated[float, Range(0), "opening balance"] = 50_000.0
    mrr: Annotated[float, Range(0), "monthly revenue"] = 1200.0
    growth: Annotated[float, Range(-1, 10), "monthly growth of the revenue"] = 0.2
    burn: Annotated[float, Range(0), "monthly costs"] = 4500.0
    burn_growth: Annotated[float, Range(-1, 10), "monthly growth of the costs"] = 0.0
    event_chance: Annotated[float, Range(0, 1), "chance of an event in a month"] = 0.3
    event_weights: Annotated[tuple[float, ...], Range(0), "of funding, churn and hire"] = (40, 30, 30)
    funding: Funding = Funding()
    churn: Churn = Churn()
    hire: Hire = Hire()
    max_months: Annotated[int, Range(1, 100_000), "months before the game stops"] = 120


class Outcome(NamedTuple):
    win: Annotated[bool, "revenue passed costs"]
    bankrupt: Annotated[bool, "cash fell below zero"]
    months: Annotated[int, "months played"]
    final_cash: Annotated[float, "balance at the end"]
    lowest_cash: Annotated[float, "least of the opening and month-end balances"]


def check(p: Startup) -> None:
    if len(p.event_weights) != 3 or sum(p.event_weights) <= 0:
        raise ValueError("event_weights needs three weights (funding, churn, hire), one of them above 0")
    if p.funding.min > p.funding.max:
        raise ValueError(f"funding.min ({p.funding.min}) is above funding.max ({p.funding.max}). Lower it")


@model(check=check)
def startup(p: Startup, rng: Rng) -> Outcome:
    cash, mrr, growth, burn = p.cash, p.mrr, p.growth, p.burn
    lowest_cash = cash
    for month in range(1, p.max_months + 1):
        mrr *= 1 + growth
        burn *= 1 + p.burn_growth
        cash += mrr - burn
        log("month {}: revenue {:,.0f}, costs {:,.0f}, cash {:,.0f}", month, mrr, burn, cash)
        if rng.chance(p.event_chance):
            event = rng.weighted(p.event_weights)
            if event == FUNDING:
                cash += rng.between(p.funding.min, p.funding.max)
                growth += p.funding.growth
                log("  funding: cash {:,.0f}, growth {:.0%}", cash, growth)
            elif event == CHURN:
                mrr *= 1 - p.churn.loss
                log("  churn: revenue {:,.0f}", mrr)
            else:
                cash -= p.hire.cost
                burn += p.hire.burn
                log("  hire: cash {:,.0f}, costs {:,.0f}", cash, burn)
        lowest_cash = min(lowest_cash, cash)
        if cash < 0:
            log("bankrupt")
            return Outcome(False, True, month, cash, lowest_cash)
        if mrr > burn:
            log("profitable")
            return Outcome(True, False, month, cash, lowest_cash)
    return Outcome(False, False, p.max_months, cash, lowest_cash)
