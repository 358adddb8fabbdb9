"""Best play in `spellbook`, found by value iteration before the first game.

A state is (stock, foe's hit points, wizard's hit points), and its value is the chance to win the day from it.
A stock is the slots left, written as one number. Casting only lowers it, so stocks are solved from 0 up, and
fights from the last to the first. Within a stock only free spells lead back to it, and those are iterated.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from steelyard.sims import Dice
from steelyard.sims.games.rpg._spells import NO_SPELL, Spell

if TYPE_CHECKING:
    from steelyard.sims.games.rpg.spellbook import Foe, Spellbook

DISCOUNT = 1 - 1e-8  # for each round, so that a wizard who cannot lose still ends the fight
TIE = 1e-10  # chances that differ by less are equal, so that rounding does not pick the spell
SETTLED = 1e-12


class Plan(NamedTuple):
    """Its arrays go by fight, stock, foe's hit points and wizard's hit points."""

    chance: np.ndarray  # to win the day, at the start of a round
    bonus: np.ndarray  # the best bonus action
    action: np.ndarray  # the best action, after that
    slot_step: np.ndarray  # by level: what one slot adds to the stock


class Effect(NamedTuple):
    """A spell as matrices that average a table of chances over its rolls."""

    row: int
    level: int
    plain: np.ndarray  # by the foe's hit points before and after, for the rolls that leave it free to attack
    stunning: np.ndarray | None  # the same for the other rolls
    heal: np.ndarray | None  # by the wizard's hit points after and before


def empty_plan(shape: tuple[int, ...] = (0, 0, 0, 0), slots: Sequence[int] = ()) -> Plan:
    steps = np.cumprod([1, *(count + 1 for count in slots)], dtype=np.int64)[:-1]
    spells = np.full(shape, NO_SPELL, np.int16)
    return Plan(np.zeros(shape), spells, spells.copy(), np.append(0, steps))


def plan_shape(p: "Spellbook") -> tuple[int, int, int, int]:
    stocks = math.prod(count + 1 for count in p.slots)
    return p.fights, stocks, max(p.boss.hp, p.monster.hp) + 1, p.hero.hp + 1


def solve_day(p: "Spellbook") -> Plan:
    plan = empty_plan(plan_shape(p), p.slots)
    after_fight = np.ones(plan.chance.shape[1::2])  # by stock and the wizard's hit points
    for fight in reversed(range(p.fights)):
        foe = p.boss if fight == p.fights - 1 else p.monster
        after_fight[:, 0] = 0
        Fight(p, foe, plan, fight).solve(after_fight)
        after_fight = plan.chance[fight, :, foe.hp].copy()
        if p.rest_every > 0 and fight % p.rest_every == 0:
            after_fight[:] = after_fight[-1, -1]
    return plan


class Fight:
    """Fills in the plan for one fight."""

    def __init__(self, p: "Spellbook", foe: "Foe", plan: Plan, fight: int) -> None:
        self.p, self.foe, self.step = p, foe, plan.slot_step
        self.bonus, self.action = plan.bonus[fight, :, : foe.hp + 1], plan.action[fight, :, : foe.hp + 1]
        # The chances at three moments of a round: its start, before the action, and before the foe's attack.
        self.starting = plan.chance[fight, :, : foe.hp + 1]
        self.acting, self.exposed = np.zeros_like(self.starting), np.zeros_like(self.starting)
        book = [(row, spell) for row, spell in enumerate(p.spells) if spell.known or p.know_all]
        book.sort(key=lambda entry: entry[1].level)  # a tie goes to the lower slot
        self.bonuses = [effect_of(p, foe, row, spell) for row, spell in book if spell.time == "bonus"]
        self.actions = [effect_of(p, foe, row, spell) for row, spell in book if spell.time == "action"]
        self.reactions = [spell for _, spell in book if spell.time == "reaction"]

    def solve(self, after_fight: np.ndarray) -> None:
        for stock, won in enumerate(after_fight):
            self.starting[stock, 0] = self.acting[stock, 0] = self.exposed[stock, 0] = won
            self.solve_stock(stock)

    def solve_stock(self, stock: int) -> None:
        starting, acting, exposed = self.starting[stock], self.acting[stock], self.exposed[stock]
        slots = [1, *(stock // step % (count + 1) for step, count in zip(self.step[1:], self.p.slots))]
        bonuses = [effect for effect in self.bonuses if slots[effect.level]]
        actions = [effect for effect in self.actions if slots[effect.level]]
        free_block = max([0, *(spell.blocks for spell in self.reactions if spell.level == 0)])

        # What a slot buys leads to a stock that is solved already.
        paid_bonuses = [self.after_bonus(effect, stock) for effect in bonuses if effect.level]
        paid_actions = [self.after_action(effect, stock) for effect in actions if effect.level]
        best_bonus = np.max([np.zeros_like(starting), *paid_bonuses], axis=0)
        best_action = np.max([np.zeros_like(starting), *paid_actions], axis=0)
        best_reaction = np.zeros_like(self.after_hit(stock, 0))
        for spell in self.reactions:
            if spell.level and slots[spell.level]:
                blocked = self.after_hit(stock - self.step[spell.level], spell.blocks)
                best_reaction = np.maximum(best_reaction, blocked)

        for _ in range(self.p.max_rounds):
            before = starting.copy()
            struck = np.maximum(self.after_hit(stock, free_block), best_reaction).mean(axis=1)
            exposed[1:] = DISCOUNT * ((1 - self.foe.hit) * starting + self.foe.hit * struck)[1:]
            exposed[:, 0] = 0
            free_actions = [self.after_action(effect, stock) for effect in actions if not effect.level]
            acting[1:] = np.max([exposed, *free_actions, best_action], axis=0)[1:]
            free_bonuses = [self.after_bonus(effect, stock) for effect in bonuses if not effect.level]
            starting[1:] = np.max([acting, *free_bonuses, best_bonus], axis=0)[1:]
            if np.abs(starting - before).max() < SETTLED:
                break
        # Doing nothing comes first among bonus actions, and last among actions.
        rows = np.array([NO_SPELL, *(effect.row for effect in bonuses)])
        self.bonus[stock] = rows[first_best([acting, *free_bonuses, *paid_bonuses])]
        rows = np.array([*(effect.row for effect in actions), NO_SPELL])
        self.action[stock] = rows[first_best([*free_actions, *paid_actions, exposed])]

    def after_hit(self, stock: int, blocked: int) -> np.ndarray:
        """The chances by the foe's hit points, the damage that it rolls, and the wizard's hit points."""
        damage = np.maximum(0, np.arange(self.foe.min, self.foe.max + 1) - blocked)
        return self.starting[stock][:, np.maximum(0, np.arange(self.p.hero.hp + 1) - damage[:, None])]

    def after_bonus(self, effect: Effect, stock: int) -> np.ndarray:
        chances = effect.plain @ self.acting[stock - self.step[effect.level]]
        return chances if effect.heal is None else chances @ effect.heal

    def after_action(self, effect: Effect, stock: int) -> np.ndarray:
        left = stock - self.step[effect.level]
        chances = effect.plain @ self.exposed[left]
        if effect.stunning is not None:
            chances += DISCOUNT * effect.stunning @ self.starting[left]
        return chances if effect.heal is None else chances @ effect.heal


def first_best(options: list[np.ndarray]) -> np.ndarray:
    return np.argmax(options >= np.max(options, axis=0) - TIE, axis=0)


def effect_of(p: "Spellbook", foe: "Foe", row: int, spell: Spell) -> Effect:
    rolls = roll_chances(spell.dice)
    lands = 1.0 if spell.on_miss == "full" else p.spell_hit
    amounts = np.arange(len(rolls))
    on_miss = amounts // 2 if spell.on_miss == "half" else 0 * amounts
    missed = (1 - lands) * np.bincount(on_miss, rolls, len(rolls))
    any_ray = np.linalg.matrix_power(lowering(lands * rolls + missed, foe.hp), spell.rays)
    no_ray = np.linalg.matrix_power(lowering(missed, foe.hp), spell.rays)
    heal = None
    if spell.heal.count or spell.heal.bonus:
        heal = lowering(roll_chances(spell.heal), p.hero.hp)[::-1, ::-1].T.copy()
        heal[:, 0] = 0  # the dead stay dead
    if spell.stun:
        return Effect(row, spell.level, no_ray, any_ray - no_ray, heal)
    return Effect(row, spell.level, any_ray, None, heal)


def roll_chances(dice: Dice) -> np.ndarray:
    """The chance of each total, from 0."""
    chances = np.ones(1)
    for _ in range(dice.count):
        chances = np.convolve(chances, np.full(dice.sides, 1 / dice.sides))
    return np.append(np.zeros(dice.count + dice.bonus), chances)


def lowering(chances: np.ndarray, most: int) -> np.ndarray:
    """The chance of each step from some hit points to others, when `chances` are those of each loss."""
    matrix, hp = np.zeros((most + 1, most + 1)), np.arange(most + 1)
    for loss in np.flatnonzero(chances):
        matrix[hp, np.maximum(0, hp - loss)] += chances[loss]
    return matrix
