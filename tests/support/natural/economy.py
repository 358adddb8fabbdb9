"""Sixty days of one free-to-play player."""

from __future__ import annotations

import random
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum


class Source(Enum):
    LOGIN = "login"
    QUEST = "quest"
    LOOT = "loot"
    AD = "ad"
    IAP = "iap"


class Sink(Enum):
    UPGRADE = "upgrade"
    REPAIR = "repair"
    GACHA = "gacha"
    REFILL = "refill"


@dataclass
class PlayerType:
    name: str = "Regular"
    login_chance: float = 0.9
    sessions: float = 3
    spend_chance: float = 0.02
    ad_chance: float = 0.6


@dataclass
class Config:
    player: PlayerType = field(default_factory=PlayerType)
    days: int = 60
    login_rewards: list[int] = field(default_factory=lambda: [50, 60, 80, 100, 120, 150, 300])
    packs: dict[float, int] = field(default_factory=lambda: {0.99: 500, 4.99: 3000, 19.99: 14000})
    prices: dict[str, int] = field(default_factory=lambda: {"gacha": 900, "refill": 250, "repair": 12})
    quest_gold: int = 40
    xp_base: int = 100
    xp_growth: float = 1.17
    upgrade_growth: float = 1.25


@dataclass
class Wallet:
    gold: int = 0
    earned: Counter = field(default_factory=Counter)
    spent: Counter = field(default_factory=Counter)

    def earn(self, source: Source, amount):
        self.gold += int(amount)
        self.earned[source] += int(amount)

    def pay(self, sink: Sink, amount) -> bool:
        if amount > self.gold:
            return False
        self.gold -= int(amount)
        self.spent[sink] += int(amount)
        return True


class Player:
    def __init__(self, cfg: Config):
        self.cfg, self.kind, self.wallet = cfg, cfg.player, Wallet()
        self.level, self.xp, self.gear, self.streak, self.usd = 1, 0, 0, 0, 0.0

    def session(self):
        cfg, w = self.cfg, self.wallet
        for _ in range(random.randint(2, 5)):
            if random.random() < min(0.95, 0.7 + 0.03 * (self.gear - self.level)):
                w.earn(Source.QUEST, cfg.quest_gold * (1 + self.level / 10))
                self.xp += 45 + 3 * self.gear
                if random.random() < 0.15:
                    w.earn(Source.LOOT, random.lognormvariate(4.5, 0.8))
            else:
                w.pay(Sink.REPAIR, cfg.prices["repair"] * self.level**0.5)
        if random.random() < self.kind.ad_chance:
            w.earn(Source.AD, 60)
        while self.xp >= (need := cfg.xp_base * cfg.xp_growth ** (self.level - 1)):
            self.xp -= need
            self.level += 1

    def day(self):
        cfg, w = self.cfg, self.wallet
        if random.random() > self.kind.login_chance:
            self.streak = 0
            return
        w.earn(Source.LOGIN, cfg.login_rewards[self.streak % len(cfg.login_rewards)])
        self.streak += 1
        if random.random() < self.kind.spend_chance:
            price, gold = random.choice(list(cfg.packs.items()))
            self.usd += price
            w.earn(Source.IAP, gold)
        for i in range(max(1, round(random.gauss(self.kind.sessions, 1)))):
            if i < 3 or w.pay(Sink.REFILL, cfg.prices["refill"]):
                self.session()
        while self.gear < self.level + 2 and w.pay(Sink.UPGRADE, 80 * cfg.upgrade_growth**self.gear):
            self.gear += 1
        while w.gold > 4 * cfg.prices["gacha"] and random.random() < 0.7:
            w.pay(Sink.GACHA, cfg.prices["gacha"])


@dataclass
class Life:
    gold_by_day: list[int]
    day_level_20: int | None
    level: int
    usd: float
    sources: dict[Source, int]
    sinks: dict[Sink, int]


def simulate(cfg: Config) -> Life:
    p, curve, reached = Player(cfg), [], None
    for day in range(1, cfg.days + 1):
        p.day()
        curve.append(p.wallet.gold)
        if reached is None and p.level >= 20:
            reached = day
    return Life(curve, reached, p.level, p.usd, dict(p.wallet.earned), dict(p.wallet.spent))
