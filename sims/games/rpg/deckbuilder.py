"""What do attack, block and a permanent buff trade for, and what does a bigger deck dilute?

Each turn the player draws `hand_size` cards, reshuffling the discards whenever the draw pile runs out, and
plays as many as `energy` allows, at 1 each. An attack deals `attack_damage` plus the player's strength. A
block stops `block_value` of this turn's damage. A power adds `power_gain` to the strength for good, and is
discarded like any card, so it comes round again. Then the hand is discarded and the enemy, if it lives,
deals `enemy.damage` less the block.

Before each card a policy ranks the three kinds, and plays the best one in hand. `offense` ranks attack,
power, block. `mixed` does too, once it has played one block in the turn. `random` plays any card. `smart`
attacks if that kills this turn, and blocks if it would otherwise die. At other times it plays powers first,
then blocks for as long as none of a block would be wasted, then attacks.

Left out: card costs other than 1, drawing or exhausting cards, enemy intents, and gaining cards.
"""

from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Range, Rng, log, model

# Cards of one kind are alike, so a pile is three counts, and a draw at random stands for the shuffle.
ATTACK, BLOCK, POWER = 0, 1, 2
CARD_NAMES = ("attack", "block", "power")


class Deck(NamedTuple):
    attacks: Annotated[int, Range(0, 1000), "attack cards"] = 5
    blocks: Annotated[int, Range(0, 1000), "block cards"] = 4
    powers: Annotated[int, Range(0, 1000), "power cards"] = 1


class Player(NamedTuple):
    hp: Annotated[int, Range(1, 10**9), "hit points"] = 30


class Enemy(NamedTuple):
    hp: Annotated[int, Range(1, 10**9), "hit points"] = 48
    damage: Annotated[int, Range(0, 10**9), "dealt every turn"] = 9


class Deckbuilder(NamedTuple):
    deck: Deck = Deck()
    attack_damage: Annotated[int, Range(0, 1_000_000), "of an attack, before strength"] = 6
    block_value: Annotated[int, Range(0, 1_000_000), "damage that a block stops"] = 5
    power_gain: Annotated[int, Range(0, 1_000_000), "strength that a power adds"] = 2
    hand_size: Annotated[int, Range(1, 1000), "cards drawn each turn"] = 5
    energy: Annotated[int, Range(0, 1000), "cards that may be played each turn"] = 3
    player: Player = Player()
    enemy: Enemy = Enemy()
    policy: Annotated[Literal["smart", "random", "offense", "mixed"], "which card to play"] = "smart"
    max_turns: Annotated[int, Range(1, 100_000), "turns before the player gives up"] = 50


class Outcome(NamedTuple):
    win: Annotated[bool, "the enemy is dead"]
    turns: Annotated[int, "turns begun"]
    player_hp_left: Annotated[int, "0 if the player died"]
    strength: Annotated[int, "at the end"]


def check(p: Deckbuilder) -> None:
    if sum(p.deck) == 0:
        raise ValueError("the deck has no cards. Raise deck.attacks, deck.blocks or deck.powers")


@model(check=check)
def deckbuilder(p: Deckbuilder, rng: Rng) -> Outcome:
    draw_pile, hand, discards = np.zeros(3, np.int64), np.zeros(3, np.int64), np.zeros(3, np.int64)
    draw_pile[ATTACK], draw_pile[BLOCK], draw_pile[POWER] = p.deck
    hp, enemy_hp, strength = p.player.hp, p.enemy.hp, 0
    for turn in range(1, p.max_turns + 1):
        for _ in range(p.hand_size):
            if size(draw_pile) == 0:
                if size(discards) == 0:
                    break
                move_all(discards, draw_pile)
                log("the discards are shuffled")
            card = any_card(draw_pile, rng)
            draw_pile[card] -= 1
            hand[card] += 1
        log(draw_hand, turn, hand)

        block, blocked = 0, False
        for played in range(min(p.energy, size(hand))):
            if p.policy == "random":
                card = any_card(hand, rng)
            else:
                reach = min(p.energy - played, hand[ATTACK]) * (p.attack_damage + strength)
                card = first_in_hand(hand, ranking(p, reach >= enemy_hp, p.enemy.damage - block, hp, blocked))
            hand[card] -= 1
            discards[card] += 1
            if card == ATTACK:
                enemy_hp = max(0, enemy_hp - p.attack_damage - strength)
                log("  attack for {}, enemy at {}", p.attack_damage + strength, enemy_hp)
                if enemy_hp == 0:
                    return Outcome(True, turn, hp, strength)
            elif card == BLOCK:
                block, blocked = block + p.block_value, True
                log("  block, now {}", block)
            else:
                strength += p.power_gain
                log("  power, strength {}", strength)

        move_all(hand, discards)
        damage = max(0, p.enemy.damage - block)
        hp = max(0, hp - damage)
        log("  enemy deals {}, player at {}", damage, hp)
        if hp == 0:
            return Outcome(False, turn, 0, strength)
    return Outcome(False, p.max_turns, hp, strength)


def ranking(p: Deckbuilder, can_kill: bool, incoming: int, hp: int, blocked: bool) -> tuple[int, int, int]:
    if p.policy == "mixed" and not blocked:
        return BLOCK, ATTACK, POWER
    if p.policy != "smart" or can_kill:
        return ATTACK, POWER, BLOCK
    if incoming >= hp:
        return BLOCK, POWER, ATTACK
    if incoming >= p.block_value:
        return POWER, BLOCK, ATTACK
    return POWER, ATTACK, BLOCK


def first_in_hand(hand: np.ndarray, ranked: tuple[int, int, int]) -> int:
    first, second, third = ranked
    return first if hand[first] > 0 else second if hand[second] > 0 else third


def size(pile: np.ndarray) -> int:
    return pile[ATTACK] + pile[BLOCK] + pile[POWER]


def any_card(pile: np.ndarray, rng: Rng) -> int:
    place = rng.below(size(pile))
    return ATTACK if place < pile[ATTACK] else BLOCK if place < pile[ATTACK] + pile[BLOCK] else POWER


def move_all(source: np.ndarray, target: np.ndarray) -> None:
    for card in range(3):
        target[card] += source[card]
        source[card] = 0


def draw_hand(turn: int, hand: np.ndarray) -> str:
    cards = (name for name, count in zip(CARD_NAMES, hand) for _ in range(count))
    return f"turn {turn}: {', '.join(cards)}"
