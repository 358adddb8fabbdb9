"""How much attention keeps the pet alive, and can time away be charged to the player?

The pet has three gauges from 0 to 100: hunger (high is well fed), mood and health. A tick stands for two
seconds and brings one step of life: the pet ages, and hunger and mood fall by `decay`. If either is then
below `threshold` the pet is sick and loses health; if not, it recovers some. At no health it dies. Each of
its `revives` restores the starting gauges and keeps the age. At tick `away_at` the owner is gone for
`away_ticks`: with `pause` the pet waits, and with `catch_up` it lives through those steps alone, up to
`offline_cap` of them. Last, the owner may visit, to feed it, play with it or give it medicine. The game is
won if the pet outlives `max_ticks`.

`triage` gives medicine when health is the lowest gauge and under 50, leaves when hunger and mood are both
above 75, and otherwise tends the lower of the two, feeding on a tie. `random` spends every action of a
visit on any of the three. `neglect` does nothing.

Left out: sleep, growing up, the cost of food, and reminders that call the owner back.
"""

from typing import Annotated, Literal, NamedTuple

from steelyard.sims import Assumption, Range, Rng, log, model

FEED, PLAY, MEDICINE, LEAVE = 0, 1, 2, 3
ACTIONS = ("feeds", "plays", "gives medicine")
FULL = 100
MOST_ACTIONS = 10**10


class Gauges(NamedTuple):
    hunger: Annotated[int, Range(0, FULL), "high is well fed"] = 80
    mood: Annotated[int, Range(0, FULL), "high is happy"] = 80
    health: Annotated[int, Range(1, FULL), "the pet dies at 0"] = 100


class Pet(NamedTuple):
    start: Gauges = Gauges()
    decay: Annotated[int, Range(0, FULL), "hunger and mood lost in a step"] = 1
    threshold: Annotated[int, Range(0, FULL), "hunger or mood below this makes the pet sick"] = 20
    sick_loss: Annotated[int, Range(0, FULL), "health lost in a sick step"] = 2
    recovery: Annotated[int, Range(0, FULL), "health gained in any other step"] = 1
    feed_gain: Annotated[int, Range(0, FULL), "hunger gained by feeding"] = 25
    play_gain: Annotated[int, Range(0, FULL), "mood gained by play"] = 25
    play_cost: Annotated[int, Range(0, FULL), "hunger lost by play"] = 5
    medicine_gain: Annotated[int, Range(0, FULL), "health gained by medicine"] = 20
    visit_chance: Annotated[float, Range(0, 1), Assumption(), "chance of a visit in a tick"] = 0.04
    actions_per_visit: Annotated[int, Range(0, 1000), Assumption(), "most actions in a visit"] = 3
    revives: Annotated[int, Range(0, 10**9), "deaths that do not end the game"] = 0
    offline: Annotated[Literal["pause", "catch_up"], "what time away does to the pet"] = "pause"
    away_at: Annotated[int, Range(0, 10**9), "the tick at which the owner goes away; 0 for never"] = 0
    away_ticks: Annotated[int, Range(0, 10**9), "length of the absence"] = 14_400
    offline_cap: Annotated[int, Range(0, 10**9), "most steps that are caught up"] = 14_400
    policy: Annotated[Literal["triage", "neglect", "random"], "what the owner does on a visit"] = "triage"
    max_ticks: Annotated[int, Range(1, 100_000_000), "ticks to survive"] = 600


class Outcome(NamedTuple):
    win: Annotated[bool, "the pet lived through max_ticks"]
    age: Annotated[int, "steps of life, caught-up and fatal ones included"]
    sick_ticks: Annotated[int, "those of them that were sick"]
    actions: Annotated[int, "feeds, plays and doses of medicine"]
    deaths: Annotated[int, "revived ones included"]


def check(p: Pet) -> None:
    if p.max_ticks * p.visit_chance * p.actions_per_visit > MOST_ACTIONS:
        raise ValueError(
            f"one game could take over {MOST_ACTIONS:,} actions. Lower max_ticks or actions_per_visit"
        )


@model(check=check)
def pet(p: Pet, rng: Rng) -> Outcome:
    hunger, mood, health = p.start
    age = sick_ticks = actions = deaths = 0
    was_sick = False
    owner = rng.stream(0)  # apart from the visits, so that every policy meets the same ones
    for tick in range(1, p.max_ticks + 1):
        steps = 1
        if tick == p.away_at and p.offline == "catch_up":
            steps += min(p.away_ticks, p.offline_cap)
            log("tick {}: the owner is away, and the pet lives {} more steps", tick, steps - 1)
        for _ in range(steps):
            age += 1
            hunger, mood = max(0, hunger - p.decay), max(0, mood - p.decay)
            sick = min(hunger, mood) < p.threshold
            if sick:
                sick_ticks += 1
                health = max(0, health - p.sick_loss)
            else:
                health = min(FULL, health + p.recovery)
            if sick != was_sick:
                log(describe, tick, "falls sick" if sick else "is well again", hunger, mood, health)
                was_sick = sick
            if health == 0:
                deaths += 1
                log("tick {}: dies at age {}", tick, age)
                if deaths > p.revives:
                    return Outcome(False, age, sick_ticks, actions, deaths)
                hunger, mood, health = p.start
                log(describe, tick, "is revived", hunger, mood, health)
        if rng.chance(p.visit_chance) and p.policy != "neglect":
            for _ in range(p.actions_per_visit):
                action = owner.below(3) if p.policy == "random" else triage(hunger, mood, health)
                if action == FEED:
                    hunger = min(FULL, hunger + p.feed_gain)
                elif action == PLAY:
                    hunger, mood = max(0, hunger - p.play_cost), min(FULL, mood + p.play_gain)
                elif action == MEDICINE:
                    health = min(FULL, health + p.medicine_gain)
                else:
                    break
                actions += 1
                log(describe, tick, "the owner " + ACTIONS[action], hunger, mood, health)
    log(describe, p.max_ticks, "is still alive", hunger, mood, health)
    return Outcome(True, age, sick_ticks, actions, deaths)


def triage(hunger: int, mood: int, health: int) -> int:
    need = min(hunger, mood)
    if health < need and health < 50:
        return MEDICINE
    if need > 75:
        return LEAVE
    return FEED if hunger <= mood else PLAY


def describe(tick: int, event: str, hunger: int, mood: int, health: int) -> str:
    return f"tick {tick}: {event} (hunger {hunger}, mood {mood}, health {health})"
