"""The builds of `skill_tree`: which ones legal moves reach, and how good each is against a boss.

A build is a set of nodes, one bit each.
"""

from fractions import Fraction
from typing import Annotated, NamedTuple

import numpy as np

from steelyard.sims import Range

Amount = Annotated[int, Range(0, 1_000_000)]


class Fighter(NamedTuple):
    hp: Annotated[int, Range(1, 10**9), "hit points"]
    hit: Annotated[float, Range(0, 1), "chance to hit"]
    min: Annotated[Amount, "least damage"]
    max: Annotated[Amount, "most damage"]
    armor: Annotated[Amount, "taken off each hit on it, leaving at least 1"] = 0
    strikes: Annotated[int, Range(1, 100), "attacks a round"] = 1


class Node(NamedTuple):
    id: Annotated[str, "its name"]
    needs: Annotated[tuple[str, ...], "the nodes that must be lit first, all in rows above it"] = ()
    cost: Annotated[int, Range(1, 1000), "in points"] = 1
    damage: Annotated[Amount, "added to each of the hero's hits"] = 0
    armor: Annotated[Amount, "added to the hero's"] = 0
    capstone: Annotated[bool, "counts towards the metric capstones"] = False


TREE = (
    Node("core", damage=1),
    Node("combat", ("core",), damage=1),
    Node("magic", ("core",), damage=1),
    Node("slash", ("combat",), damage=2),
    Node("guard", ("combat",), armor=1),
    Node("fire", ("magic",), damage=2),
    Node("frost", ("magic",), damage=1, armor=1),
    Node("whirlwind", ("slash", "guard"), damage=5, capstone=True),
    Node("meteor", ("fire",), damage=3, capstone=True),
)


def needs_of(tree: tuple[Node, ...]) -> list[int]:
    """For each node, the build that it needs."""
    return [sum(1 << row for row, other in enumerate(tree) if other.id in node.needs) for node in tree]


def lit(build: int, tree: tuple[Node, ...]) -> list[Node]:
    return [node for row, node in enumerate(tree) if build >> row & 1]


def can_light(build: int, node: int, needs: int) -> bool:
    return build & 1 << node == 0 and build & needs == needs


def refunded(build: int, node: int, rule: str, needs: list[int]) -> int:
    build &= ~(1 << node)
    if rule == "cascade":
        for later in range(node + 1, len(needs)):  # a node only needs earlier ones
            if build & needs[later] != needs[later]:
                build &= ~(1 << later)
    return build


def reachable(
    points: int, max_refunds: int, rule: str, tree: tuple[Node, ...] = TREE
) -> dict[int, list[int]]:
    """Every build that legal moves can reach, each with a route there that takes the fewest refunds."""
    needs = needs_of(tree)
    routes = {0: [0]}
    fresh = [0]  # the builds first reached with this many refunds
    for refunds in range(max_refunds + 1):
        if refunds > 0:
            earlier, fresh = fresh, []
            for build in earlier:
                for node in range(len(tree)):
                    if build & 1 << node and (after := refunded(build, node, rule, needs)) not in routes:
                        routes[after] = [*routes[build], after]
                        fresh.append(after)
        for build in fresh:  # grows as nodes are lit
            points_left = points - sum(node.cost for node in lit(build, tree))
            for node in range(len(tree)):
                is_open = tree[node].cost <= points_left and can_light(build, node, needs[node])
                if is_open and (after := build | 1 << node) not in routes:
                    routes[after] = [*routes[build], after]
                    fresh.append(after)
    return routes


def built(hero: Fighter, build: int, tree: tuple[Node, ...]) -> Fighter:
    nodes = lit(build, tree)
    damage, armor = sum(node.damage for node in nodes), sum(node.armor for node in nodes)
    return hero._replace(min=hero.min + damage, max=hero.max + damage, armor=hero.armor + armor)


def mean_hit(attacker: Fighter, armor: int, least: int) -> Fraction:
    """The mean damage that gets through `armor`, where no hit deals under `least`."""
    low, high = attacker.min - armor, attacker.max - armor
    full = range(max(least, low), high + 1)  # the rolls that are not raised
    rolls = high - low + 1
    return Fraction(len(full) * (full.start + high) // 2 + least * (rolls - len(full)), rolls)


def least_hit_on(boss: Fighter) -> int:
    """Armor leaves 1, but a hero who rolls 0 against none deals nothing."""
    return min(1, boss.armor)


def win_chance(hero: Fighter, boss: Fighter, max_rounds: int) -> float:
    """The exact chance to kill the boss, from the chances of each side's hit points round by round."""
    on_boss = loss_chances(hero, boss, least_hit_on(boss))
    on_hero = loss_chances(boss, hero, 1)
    boss_lost, hero_lost, chance = np.ones(1), np.ones(1), 0.0  # over the games in which that side lives
    for _ in range(max_rounds):
        boss_lived = boss_lost.sum()
        for _ in range(hero.strikes):
            boss_lost = np.convolve(boss_lost, on_boss)[: boss.hp]
        chance += (boss_lived - boss_lost.sum()) * hero_lost.sum()
        for _ in range(boss.strikes):
            hero_lost = np.convolve(hero_lost, on_hero)[: hero.hp]
        if boss_lost.sum() * hero_lost.sum() < 1e-13:
            break
    return round(float(chance), 10)  # so that rounding errors break no tie


def loss_chances(attacker: Fighter, defender: Fighter, least: int) -> np.ndarray:
    """The chance that one attack takes each number of hit points."""
    losses = np.clip(np.arange(attacker.min, attacker.max + 1) - defender.armor, least, defender.hp)
    chances = np.bincount(losses) * attacker.hit / len(losses)
    chances[0] += 1 - attacker.hit
    return chances
