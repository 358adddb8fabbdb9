"""A deck-building roguelike: 15 floors, a card reward after each."""

from __future__ import annotations

import random
from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum, auto


class Rarity(Enum):
    STARTER = auto()
    COMMON = auto()
    UNCOMMON = auto()
    RARE = auto()


ODDS = {Rarity.STARTER: 0, Rarity.COMMON: 6, Rarity.UNCOMMON: 3, Rarity.RARE: 1}


@dataclass(frozen=True)
class Card:
    name: str
    rarity: Rarity
    cost: int
    damage: int = 0
    hits: int = 1
    block: int = 0
    draw: int = 0
    effect: str | None = None
    amount: int = 0

    def worth(self, incoming):
        return (
            self.damage * self.hits + 1.2 * min(self.block, incoming) + 3 * self.draw + 3 * self.amount
        ) / (self.cost + 0.5)


@dataclass
class Enemy:
    name: str
    hp: int
    moves: list[int]
    first_floor: int
    last_floor: int


@dataclass
class Config:
    cards: list[Card]
    enemies: list[Enemy]
    starter: dict[str, int] = field(default_factory=lambda: {"Strike": 5, "Defend": 4, "Bash": 1})
    max_hp: int = 80
    rest_heal: int = 9
    floors: int = 15
    skill: float = 0.8  # the chance that the bot plays its best card


@dataclass
class Fighter:
    hp: int
    block: int = 0
    status: dict = field(default_factory=lambda: defaultdict(int))

    def attack(self, other, base):
        damage = (base + self.status["strength"]) * (0.75 if self.status["weak"] else 1)
        damage = int(damage * (1.5 if other.status["vulnerable"] else 1))
        absorbed = min(other.block, damage)
        other.block -= absorbed
        other.hp -= damage - absorbed


class Combat:
    def __init__(self, cfg, hp, deck, enemy):
        self.cfg, self.enemy = cfg, enemy
        self.me, self.foe = Fighter(hp), Fighter(enemy.hp)
        self.pile, self.hand, self.discard = [], [], list(deck)

    def draw(self, n):
        for _ in range(n):
            if not self.pile:
                self.pile, self.discard = self.discard, []
                random.shuffle(self.pile)
            if self.pile:
                self.hand.append(self.pile.pop())

    def run(self):
        for turn in range(50):
            intent = self.enemy.moves[turn % len(self.enemy.moves)]
            self.me.block, energy, played = 0, 3, []
            self.draw(5)
            while self.foe.hp > 0 and (options := [c for c in self.hand if c.cost <= energy]):
                need = max(0, intent - self.me.block)
                card = (
                    max(options, key=lambda c: c.worth(need))
                    if random.random() < self.cfg.skill
                    else random.choice(options)
                )
                self.hand.remove(card)
                played.append(card)
                energy += (card.amount if card.effect == "energy" else 0) - card.cost
                for _ in range(card.hits):
                    self.me.attack(self.foe, card.damage)
                self.me.block += card.block
                self.draw(card.draw)
                if card.effect == "heal":
                    self.me.hp = min(self.cfg.max_hp, self.me.hp + card.amount)
                elif card.effect:
                    (self.me if card.effect == "strength" else self.foe).status[card.effect] += card.amount
            self.discard += self.hand + played
            self.hand = []
            self.foe.hp -= self.foe.status["poison"]
            if self.foe.hp <= 0:
                return self.me.hp
            if intent:
                self.foe.attack(self.me, intent)
            if self.me.hp <= 0:
                return 0
            for s in ("poison", "weak", "vulnerable"):
                self.foe.status[s] = max(0, self.foe.status[s] - 1)
        return 0


@dataclass
class RunResult:
    win: bool
    death_floor: int | None
    killed_by: str | None
    drafted: list[str]
    hp_by_floor: list[int]


def run(cfg: Config) -> RunResult:
    by_name = {c.name: c for c in cfg.cards}
    deck = [by_name[n] for n, count in cfg.starter.items() for _ in range(count)]
    hp, drafted, curve = cfg.max_hp, [], []
    for floor in range(1, cfg.floors + 1):
        enemy = random.choice([e for e in cfg.enemies if e.first_floor <= floor <= e.last_floor])
        hp = Combat(cfg, hp, deck, enemy).run()
        curve.append(hp)
        if hp <= 0:
            return RunResult(False, floor, enemy.name, drafted, curve)
        offer = random.choices(cfg.cards, [ODDS[c.rarity] for c in cfg.cards], k=3)
        deck.append(pick := random.choice(offer))
        drafted.append(pick.name)
        hp = min(cfg.max_hp, hp + cfg.rest_heal)
    return RunResult(True, None, None, drafted, curve)
