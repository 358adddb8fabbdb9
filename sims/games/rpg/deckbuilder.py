"""What do attack, block and a permanent buff trade for, and which cards are worth a place in the deck?

Each turn the player draws `hand_size` cards, reshuffling the discards whenever the draw pile runs out, and
plays cards for as long as `energy` pays for one. An attack deals its damage plus the player's strength. A
block stops some of this turn's damage. A power adds strength for the rest of the fight. A card may also give
energy, or draw cards that can be played at once. At the end of the turn the hand and the played cards are
discarded, so all come round again but those that exhaust. Then the enemy, if it lives, deals `enemy.damage`
less the block.

The starting deck is `deck`: basic attacks, blocks and powers, at 1 energy each. If any row of `cards` has
`copies`, those rows take its place. Each row of `extra` adds one card.

A run is `fights` enemies, each with `enemy.growth` more hit points than the last. The player's hit points
carry over. Between fights, `offers` of the cards without `copies` are shown, and the player takes one,
removes a card from the deck, or skips. The draft `greedy` takes the best offer by a rule of thumb if it beats
the deck's average, and otherwise removes the worst card. `thin` always removes it, `skip` does nothing, and
`random` takes any offer.

Before each card a policy ranks the three kinds, and plays the best card of the best kind in hand. `offense`
ranks attack, power, block. `mixed` does too, once it has played one block in the turn. `smart` attacks if
that kills this turn, and blocks if it would otherwise die. At other times it plays powers first, then blocks
for as long as none of a block would be wasted, then attacks. All three start with the cards that cost no
energy in all, and those that draw while there is energy to spare. `random` plays any card.

With `mark`, one card of the starting deck, picked at random, bears a mark that does nothing. It is among the
`drawn` if it came up in the first fight, so its lift shows how far a lift can be from a cause.

Left out: enemy intents, upgrades, relics, and healing between fights.
"""

from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Range, Rng, log, model
from steelyard.sims.games.rpg._cards import (
    ATTACK,
    BLOCK,
    CHOICES,
    DECK,
    DISCARDS,
    DRAW_PILE,
    DRAWN,
    HAND,
    IN_PLAY,
    NO_CARD,
    OFFERED,
    PICKED,
    PILES,
    PLAYED,
    POWER,
    REWARDS,
    Card,
    Effect,
    any_card,
    basic_effect,
    draw,
    effect_of,
    move_all,
    size,
    worth,
)
from steelyard.sims.games.rpg._rules import floor

BASIC_CARDS = 3  # a card is known by its row: first these, then those of `cards`, then those of `extra`
MOST_ENEMY_HP = 10**15


class Deck(NamedTuple):
    attacks: Annotated[int, Range(0, 1000), "attack cards"] = 5
    blocks: Annotated[int, Range(0, 1000), "block cards"] = 4
    powers: Annotated[int, Range(0, 1000), "power cards"] = 1


class Player(NamedTuple):
    hp: Annotated[int, Range(1, 10**9), "hit points"] = 30


class Enemy(NamedTuple):
    hp: Annotated[int, Range(1, 10**9), "hit points in the first fight"] = 48
    damage: Annotated[int, Range(0, 10**9), "dealt every turn"] = 9
    growth: Annotated[float, Range(0, 10), "rise in hit points from one fight to the next"] = 0.25


class Deckbuilder(NamedTuple):
    deck: Deck = Deck()
    attack_damage: Annotated[int, Range(0, 1_000_000), "of a basic attack, before strength"] = 6
    block_value: Annotated[int, Range(0, 1_000_000), "damage that a basic block stops"] = 5
    power_gain: Annotated[int, Range(0, 1_000_000), "strength that a basic power adds"] = 2
    hand_size: Annotated[int, Range(1, 1000), "cards drawn each turn"] = 5
    energy: Annotated[int, Range(0, 1000), "to spend each turn"] = 3
    player: Player = Player()
    enemy: Enemy = Enemy()
    policy: Annotated[Literal["smart", "random", "offense", "mixed"], "which card to play"] = "smart"
    max_turns: Annotated[int, Range(1, 100_000), "turns before the player gives up a fight"] = 50
    fights: Annotated[int, Range(1, 100), "enemies in a run"] = 1
    offers: Annotated[int, Range(0, 1000), "cards offered between two fights"] = 3
    draft: Annotated[Literal["greedy", "random", "thin", "skip"], "what to do between fights"] = "greedy"
    cards: Annotated[tuple[Card, ...], "the rewards, and a starting deck of your own"] = REWARDS
    extra: Annotated[tuple[Card, ...], "each row is one more card in the starting deck"] = ()
    mark: Annotated[bool, "one card bears a mark that does nothing"] = False


class Outcome(NamedTuple):
    win: Annotated[bool, "every enemy is dead"]
    turns: Annotated[int, "turns begun, in all fights"]
    player_hp_left: Annotated[int, "0 if the player died"]
    strength: Annotated[int, "at the end"]
    fights_won: Annotated[int, "enemies killed"]
    deck_size: Annotated[int, "at the end"]
    offered: Annotated[list[str], "the cards offered"]
    picked: Annotated[list[str], "the cards taken"]
    drawn: Annotated[list[str], "the cards that were ever in hand"]
    played: Annotated[list[str], "the cards that were ever played"]


def check(p: Deckbuilder) -> None:
    if sum(p.deck) + sum(card.copies for card in p.cards) + len(p.extra) == 0:
        raise ValueError("the deck has no cards. Raise deck.attacks, deck.blocks or deck.powers")
    if p.enemy.hp * (1 + p.enemy.growth) ** (p.fights - 1) > MOST_ENEMY_HP:
        raise ValueError("the last enemy has over 10^15 hit points. Lower enemy.growth or fights")


@model(check=check)
def deckbuilder(p: Deckbuilder, rng: Rng) -> Outcome:
    cards = every_card(p)
    piles = np.zeros((PILES, len(cards)), np.int64)
    deal_starting_deck(p, piles)
    rewards = rng.stream(0)  # apart from the shuffles
    mark_place = rewards.below(size(piles, DECK)) if p.mark else -1  # in the first shuffle
    mark_drawn = False
    hp = p.player.hp
    turns = strength = fights_won = 0
    while fights_won < p.fights:
        enemy_hp = floor(p.enemy.hp * (1 + p.enemy.growth) ** fights_won)
        if fights_won > 0:
            draft(p, cards, piles, rewards)
            log("fight {}: an enemy of {} hit points, player at {}", fights_won + 1, enemy_hp, hp)
        won, fight_turns, hp, strength = fight(p, cards, piles, hp, enemy_hp, rng)
        turns += fight_turns
        if fights_won == 0:
            mark_drawn = 0 <= mark_place < size(piles, DRAWN)
        if not won:
            break
        fights_won += 1
    drawn = names(p, piles, DRAWN)
    if mark_drawn:
        drawn.append(name_of(p, NO_CARD))
    return Outcome(
        win=fights_won == p.fights,
        turns=turns,
        player_hp_left=hp,
        strength=strength,
        fights_won=fights_won,
        deck_size=size(piles, DECK),
        offered=names(p, piles, OFFERED),
        picked=names(p, piles, PICKED),
        drawn=drawn,
        played=names(p, piles, PLAYED),
    )


def every_card(p: Deckbuilder) -> list[Effect]:
    cards = [
        basic_effect(ATTACK, p.attack_damage, 0, 0),
        basic_effect(BLOCK, 0, p.block_value, 0),
        basic_effect(POWER, 0, 0, p.power_gain),
    ]
    for table in (p.cards, p.extra):
        for card in table:
            cards.append(effect_of(card))
    return cards


def deal_starting_deck(p: Deckbuilder, piles: np.ndarray) -> None:
    for row in range(len(p.cards)):
        piles[DECK, BASIC_CARDS + row] = p.cards[row].copies
    if size(piles, DECK) == 0:
        piles[DECK, ATTACK], piles[DECK, BLOCK], piles[DECK, POWER] = p.deck
    for row in range(len(p.extra)):
        piles[DECK, BASIC_CARDS + len(p.cards) + row] = 1


def fight(
    p: Deckbuilder, cards: list[Effect], piles: np.ndarray, hp: int, enemy_hp: int, rng: Rng
) -> tuple[bool, int, int, int]:
    """Whether the enemy died, the turns begun, and the player's hit points and strength."""
    for row in range(len(cards)):
        piles[DRAW_PILE, row] = piles[DECK, row]
        piles[HAND, row] = piles[IN_PLAY, row] = piles[DISCARDS, row] = 0
    strength = 0
    for turn in range(1, p.max_turns + 1):
        draw(piles, p.hand_size, rng)
        log(draw_hand, p, turn, piles)
        energy, block, has_blocked = p.energy, 0, False
        while True:
            reach = 0  # the damage of the attacks in hand, as far as the energy goes
            unspent = energy
            for row in range(len(cards)):
                piles[CHOICES, row] = piles[HAND, row] if cards[row].cost <= energy else 0
                if piles[CHOICES, row] > 0 and cards[row].kind == ATTACK:
                    copies = (
                        min(piles[HAND, row], unspent // cards[row].cost)
                        if cards[row].cost
                        else piles[HAND, row]
                    )
                    unspent -= copies * cards[row].cost
                    reach += copies * (cards[row].damage + strength)
            if size(piles, CHOICES) == 0:
                break
            if p.policy == "random":
                row = any_card(piles, CHOICES, rng)
            else:
                view = View(energy, reach >= enemy_hp, p.enemy.damage - block, hp, has_blocked)
                row = best_card(p.policy, cards, piles, view)

            card = cards[row]
            piles[HAND, row] -= 1
            if not card.exhaust:
                piles[IN_PLAY, row] += 1
            piles[PLAYED, row] += 1
            energy += card.energy - card.cost
            block += card.block
            has_blocked = has_blocked or card.kind == BLOCK
            damage = card.damage + strength if card.kind == ATTACK else 0
            enemy_hp = max(0, enemy_hp - damage)
            strength += card.strength
            log(tell_play, p, row, damage, enemy_hp, block, strength)
            if enemy_hp == 0:
                return True, turn, hp, strength
            if card.draw > 0:
                draw(piles, card.draw, rng)
                log(draw_hand, p, turn, piles)

        move_all(piles, HAND, DISCARDS)
        move_all(piles, IN_PLAY, DISCARDS)
        damage = max(0, p.enemy.damage - block)
        hp = max(0, hp - damage)
        log("  enemy deals {}, player at {}", damage, hp)
        if hp == 0:
            return False, turn, 0, strength
    return False, p.max_turns, hp, strength


class View(NamedTuple):
    """What a policy looks at before it plays a card."""

    energy: int
    can_kill: bool
    incoming: int
    hp: int
    has_blocked: bool


def best_card(policy: str, cards: list[Effect], piles: np.ndarray, view: View) -> int:
    best, best_rank = NO_CARD, 0
    for row in range(len(cards)):
        if piles[CHOICES, row] > 0:
            place = rank(policy, cards[row], view)
            is_better = place < best_rank or (place == best_rank and worth(cards[row]) > worth(cards[best]))
            if best == NO_CARD or is_better:
                best, best_rank = row, place
    return best


def rank(policy: str, card: Effect, view: View) -> int:
    """A card's place in the policy's order, with 0 first."""
    if card.energy >= card.cost or (card.draw > 0 and view.energy > card.cost and not view.can_kill):
        return 0
    if policy == "mixed" and not view.has_blocked:
        first, second = BLOCK, ATTACK
    elif policy != "smart" or view.can_kill:
        first, second = ATTACK, POWER
    elif view.incoming >= view.hp:
        first, second = BLOCK, POWER
    elif card.kind == BLOCK and view.incoming < card.block:  # some of it would be wasted
        return 4
    else:
        first, second = POWER, BLOCK
    return 1 if card.kind == first else 2 if card.kind == second else 3


def draft(p: Deckbuilder, cards: list[Effect], piles: np.ndarray, rng: Rng) -> None:
    for row in range(len(cards)):
        is_reward = BASIC_CARDS <= row < BASIC_CARDS + len(p.cards) and p.cards[row - BASIC_CARDS].copies == 0
        piles[CHOICES, row] = int(is_reward)
    offer = NO_CARD
    for _ in range(min(p.offers, size(piles, CHOICES))):
        row = any_card(piles, CHOICES, rng)
        piles[CHOICES, row] = 0
        piles[OFFERED, row] += 1
        log(tell, "is offered", p, row)
        if offer == NO_CARD or (p.draft == "greedy" and worth(cards[row]) > worth(cards[offer])):
            offer = row

    worst, deck_worth = NO_CARD, 0.0
    for row in range(len(cards)):
        deck_worth += piles[DECK, row] * worth(cards[row])
        if piles[DECK, row] > 0 and (worst == NO_CARD or worth(cards[row]) < worth(cards[worst])):
            worst = row
    beats_deck = offer != NO_CARD and worth(cards[offer]) * size(piles, DECK) > deck_worth
    if (p.draft == "random" and offer != NO_CARD) or (p.draft == "greedy" and beats_deck):
        piles[DECK, offer] += 1
        piles[PICKED, offer] += 1
        log(tell, "takes", p, offer)
    elif (p.draft == "greedy" or p.draft == "thin") and size(piles, DECK) > 1:
        piles[DECK, worst] -= 1
        log(tell, "removes", p, worst)
    else:
        log("skips")


def name_of(p: Deckbuilder, row: int) -> str:
    """The mark has the name of no card. Separate returns spare the compiler the handling of text."""
    if row >= BASIC_CARDS + len(p.cards):
        return p.extra[row - BASIC_CARDS - len(p.cards)].id
    if row >= BASIC_CARDS:
        return p.cards[row - BASIC_CARDS].id
    if row == ATTACK:
        return "attack"
    if row == BLOCK:
        return "block"
    if row == POWER:
        return "power"
    return "mark"


def names(p: Deckbuilder, piles: np.ndarray, pile: int) -> list[str]:
    return [name_of(p, row) for row in range(piles.shape[1]) if piles[pile, row] > 0]


def draw_hand(p: Deckbuilder, turn: int, piles: np.ndarray) -> str:
    cards = (name_of(p, row) for row, count in enumerate(piles[HAND]) for _ in range(count))
    return f"turn {turn}: {', '.join(cards)}"


def tell(verb: str, p: Deckbuilder, row: int) -> str:
    return f"{verb} {name_of(p, row)}"


def tell_play(p: Deckbuilder, row: int, damage: int, enemy_hp: int, block: int, strength: int) -> str:
    name, card = name_of(p, row), every_card(p)[row]
    if card.kind == ATTACK:
        return f"  {name} for {damage}, enemy at {enemy_hp}" + f", block {block}" * (card.block > 0)
    return f"  {name}, now {block}" if card.kind == BLOCK else f"  {name}, strength {strength}"
