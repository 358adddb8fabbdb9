"""Pig: roll a die as often as you dare. Holding banks the turn's points; a 1 loses them."""

from typing import Annotated, NamedTuple

from steelyard.sims import Range, Rng, log


class Player(NamedTuple):
    hold_at: Annotated[int, Range(1, 200)] = 20


class Rules(NamedTuple):
    goal: Annotated[int, Range(1, 1000)] = 100
    first: Player = Player()
    second: Player = Player()


class Outcome(NamedTuple):
    win: bool  # the first player won
    turns: int


def take_turn(enough: int, rng: Rng) -> int:
    points = 0
    while points < enough:
        roll = rng.between(1, 6)
        if roll == 1:
            return 0
        points += roll
    return points


def play(p: Rules, rng: Rng) -> Outcome:
    scores = [0, 0]
    turns = 0
    while True:
        side = turns % 2
        player = p.first if side == 0 else p.second
        points = take_turn(min(player.hold_at, p.goal - scores[side]), rng)
        scores[side] += points
        turns += 1
        log("player {} banks {} and has {}", side + 1, points, scores[side])
        if scores[side] >= p.goal:
            return Outcome(win=side == 0, turns=turns)
