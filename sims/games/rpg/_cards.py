"""The cards of `deckbuilder`, and its piles.

Copies of a card are alike, so a pile is a count for each card, and a draw at random stands for the shuffle.
All piles lie in one array, by pile and card.
"""

from typing import Annotated, NamedTuple

import numpy as np

from steelyard.sims import Range, Rng, log

ATTACK, BLOCK, POWER = 0, 1, 2  # the kinds of card, and the rows of the three basic ones
NO_CARD = -1
DECK, DRAW_PILE, HAND, IN_PLAY, DISCARDS = range(5)
CHOICES = 5  # the cards that can be played now, or offered now
OFFERED, PICKED, DRAWN, PLAYED = range(6, 10)  # these count what has happened, over the whole run
PILES = 10
Amount = Annotated[int, Range(0, 1_000_000)]
Count = Annotated[int, Range(0, 1000)]


class Card(NamedTuple):
    id: Annotated[str, "its name"]
    copies: Annotated[Count, "in the starting deck; a card with none is offered as a reward"] = 0
    cost: Annotated[Count, "in energy"] = 1
    damage: Annotated[Amount, "before strength; a card with any is an attack"] = 0
    block: Annotated[Amount, "damage that it stops this turn"] = 0
    strength: Annotated[Amount, "gained for the rest of the fight"] = 0
    draw: Annotated[Count, "cards drawn at once"] = 0
    energy: Annotated[Count, "gained this turn"] = 0
    exhaust: Annotated[bool, "once played, it is gone for the rest of the fight"] = False


REWARDS = (
    Card("heavy_blow", cost=2, damage=15),
    Card("jab", cost=0, damage=3),
    Card("riposte", damage=4, block=4),
    Card("quick_cut", damage=6, draw=1),
    Card("fortress", cost=2, block=12),
    Card("brace", block=5, draw=1),
    Card("war_cry", strength=4, exhaust=True),
    Card("insight", cost=0, draw=2),
    Card("second_wind", cost=0, energy=2, exhaust=True),
    Card("pebble", damage=2),
)


class Effect(NamedTuple):
    """A card as the rules and the bots see it."""

    kind: int
    cost: int
    damage: int
    block: int
    strength: int
    draw: int
    energy: int
    exhaust: bool


def effect_of(card: Card) -> Effect:
    kind = ATTACK if card.damage > 0 else BLOCK if card.block > 0 else POWER
    return Effect(
        kind, card.cost, card.damage, card.block, card.strength, card.draw, card.energy, card.exhaust
    )


def basic_effect(kind: int, damage: int, block: int, strength: int) -> Effect:
    return Effect(kind, 1, damage, block, strength, 0, 0, False)


def worth(card: Effect) -> float:
    """A rule of thumb for what a card gives for its cost. A basic attack is worth 3."""
    return (card.damage + card.block + 4 * card.strength + 2 * card.draw + 3 * card.energy) / (card.cost + 1)


def size(piles: np.ndarray, pile: int) -> int:
    cards = 0
    for row in range(piles.shape[1]):
        cards += piles[pile, row]
    return cards


def any_card(piles: np.ndarray, pile: int, rng: Rng) -> int:
    place, row = rng.below(size(piles, pile)), 0
    while place >= piles[pile, row]:
        place -= piles[pile, row]
        row += 1
    return row


def move_all(piles: np.ndarray, source: int, target: int) -> None:
    for row in range(piles.shape[1]):
        piles[target, row] += piles[source, row]
        piles[source, row] = 0


def draw(piles: np.ndarray, count: int, rng: Rng) -> None:
    for _ in range(count):
        if size(piles, DRAW_PILE) == 0:
            if size(piles, DISCARDS) == 0:
                return
            move_all(piles, DISCARDS, DRAW_PILE)
            log("the discards are shuffled")
        row = any_card(piles, DRAW_PILE, rng)
        piles[DRAW_PILE, row] -= 1
        piles[HAND, row] += 1
        piles[DRAWN, row] += 1
