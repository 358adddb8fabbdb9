"""Is the deep route worth its points, and can the refund rule be exploited?

The hero spends `points` on a tree of nine nodes, one point each, and then fights a boss. A node can be lit
while the nodes it needs are lit. In the order that `node_damage` and `node_armor` list them, they are core;
combat and magic (which need core); slash and guard (combat); fire and frost (magic); and the capstones
whirlwind (slash and guard) and meteor (fire).

Up to `max_refunds` times, a node can be put out to get its point back. With `refund = "cascade"` all that
depends on it goes out too. With `"dangling"`, a bug that real games have had, those nodes stay lit.

In the fight the hero strikes first, adding the damage of its lit nodes to each hit. Their armor is taken off
each of the boss's hits, leaving at least 1.

The policy `planner` tries every build that legal moves can reach, refunds included, and takes the best ratio
of mean damage dealt to mean damage taken. The others never refund: `random` lights any node it can,
`breadth` goes row by row, and `whirlwind` and `meteor` head straight for that capstone.

Left out: ranks within a node, active skills, and points earned along the way.
"""

from fractions import Fraction
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Range, Rng, log, model
from steelyard.sims.games.rpg._rules import check_damage

# A build is a set of nodes, one bit each.
NAMES = ("core", "combat", "magic", "slash", "guard", "fire", "frost", "whirlwind", "meteor")
CORE, COMBAT, MAGIC, SLASH, GUARD, FIRE, FROST, WHIRLWIND, METEOR = (1 << i for i in range(9))
NEEDS = (0, CORE, CORE, COMBAT, COMBAT, MAGIC, MAGIC, SLASH | GUARD, FIRE)
NODES = len(NAMES)
ORDERS = {
    "breadth": (0, 1, 2, 3, 4, 5, 6, 7, 8),
    "whirlwind": (0, 1, 3, 4, 7, 2, 5, 8, 6),
    "meteor": (0, 2, 5, 8, 6, 1, 3, 4, 7),
    "random": (),
}
Policy = Literal["planner", "random", "breadth", "whirlwind", "meteor"]
PerNode = Annotated[tuple[int, ...], Range(0, 1_000_000)]


class Fighter(NamedTuple):
    hp: Annotated[int, Range(1, 10**9), "hit points"]
    hit: Annotated[float, Range(0, 1), "chance to hit"]
    min: Annotated[int, Range(0, 1_000_000), "least damage"]
    max: Annotated[int, Range(0, 1_000_000), "most damage"]


class SkillTree(NamedTuple):
    points: Annotated[int, Range(0, 1000), "nodes that may be lit at once"] = 5
    refund: Annotated[Literal["cascade", "dangling"], "what a refund does to dependent nodes"] = "cascade"
    max_refunds: Annotated[int, Range(0, 1000), "refunds allowed"] = 3
    node_damage: Annotated[PerNode, "damage that each node adds"] = (1, 1, 1, 2, 0, 2, 1, 5, 3)
    node_armor: Annotated[PerNode, "armor that each node adds"] = (0, 0, 0, 0, 1, 0, 1, 0, 0)
    hero: Fighter = Fighter(hp=40, hit=0.8, min=2, max=6)
    boss: Fighter = Fighter(hp=100, hit=0.75, min=5, max=9)
    policy: Annotated[Policy, "how the points are spent"] = "planner"
    max_rounds: Annotated[int, Range(1, 1_000_000), "rounds before the hero gives up"] = 200


class Outcome(NamedTuple):
    win: Annotated[bool, "the boss is dead"]
    rounds: Annotated[int, "rounds begun"]
    hero_hp_left: Annotated[int, "0 if the hero died"]
    capstones: Annotated[int, "how many of whirlwind and meteor are lit"]
    build: Annotated[int, "the lit nodes, as the sum of 2^index"]


def check(p: SkillTree) -> None:
    check_damage(hero=p.hero, boss=p.boss)
    for name, values in (("node_damage", p.node_damage), ("node_armor", p.node_armor)):
        if len(values) != NODES:
            raise ValueError(f"{name} has {len(values)} values. Give one for each of {', '.join(NAMES)}")


def plan(p: SkillTree) -> np.ndarray:
    """The builds that a policy without chance goes through, starting with the empty one."""
    if p.policy == "planner":
        routes = reachable(p.points, p.max_refunds, p.refund)
        route = routes[max(routes, key=lambda build: (merit(p, build), -build))]
    else:
        route = [0]
        for node in ORDERS[p.policy][: p.points]:
            route.append(route[-1] | 1 << node)
    return np.array(route, np.int64)


@model(check=check, prepare=plan)
def skill_tree(p: SkillTree, rng: Rng, route: np.ndarray) -> Outcome:
    build = route[-1]
    log(tell_route, route)
    if p.policy == "random":
        for _ in range(min(p.points, NODES)):
            node = any_open_node(build, rng)
            build |= 1 << node
            log("light {}", NAMES[node])
    damage, armor = total(p.node_damage, build), total(p.node_armor, build)
    capstones = int(build & WHIRLWIND != 0) + int(build & METEOR != 0)
    log("the build gives {} damage and {} armor", damage, armor)

    hero_hp, boss_hp = p.hero.hp, p.boss.hp
    for rounds in range(1, p.max_rounds + 1):
        if rng.chance(p.hero.hit):
            boss_hp = max(0, boss_hp - rng.between(p.hero.min, p.hero.max) - damage)
        if boss_hp > 0 and rng.chance(p.boss.hit):
            hero_hp = max(0, hero_hp - max(1, rng.between(p.boss.min, p.boss.max) - armor))
        log("round {}: hero at {}, boss at {}", rounds, hero_hp, boss_hp)
        if boss_hp == 0 or hero_hp == 0:
            return Outcome(boss_hp == 0, rounds, hero_hp, capstones, build)
    return Outcome(False, p.max_rounds, hero_hp, capstones, build)


def can_light(build: int, node: int) -> bool:
    return build & 1 << node == 0 and build & NEEDS[node] == NEEDS[node]


def any_open_node(build: int, rng: Rng) -> int:
    while True:
        node = rng.below(NODES)
        if can_light(build, node):
            return node


def total(per_node: tuple[int, ...], build: int) -> int:
    amount = 0
    for node in range(NODES):
        if build & 1 << node:
            amount += per_node[node]
    return amount


def refunded(build: int, node: int, rule: str) -> int:
    build &= ~(1 << node)
    if rule == "cascade":
        for later in range(node + 1, NODES):  # a node only needs earlier ones
            if build & NEEDS[later] != NEEDS[later]:
                build &= ~(1 << later)
    return build


def reachable(points: int, max_refunds: int, rule: str) -> dict[int, list[int]]:
    """Every build that legal moves can reach, each with a route there that takes the fewest refunds."""
    routes = {0: [0]}
    fresh = [0]  # the builds first reached with this many refunds
    for refunds in range(max_refunds + 1):
        if refunds > 0:
            earlier, fresh = fresh, []
            for build in earlier:
                for node in range(NODES):
                    if build & 1 << node and (after := refunded(build, node, rule)) not in routes:
                        routes[after] = [*routes[build], after]
                        fresh.append(after)
        for build in fresh:  # grows as nodes are lit
            for node in range(NODES if build.bit_count() < points else 0):
                if can_light(build, node) and (after := build | 1 << node) not in routes:
                    routes[after] = [*routes[build], after]
                    fresh.append(after)
    return routes


def merit(p: SkillTree, build: int) -> Fraction:
    """Mean damage of the hero's hits over that of the boss's."""
    dealt = Fraction(p.hero.min + p.hero.max, 2) + total(p.node_damage, build)
    armor = total(p.node_armor, build)
    least, most = p.boss.min - armor, p.boss.max - armor
    full = range(max(1, least), most + 1)  # the rolls that are not raised to 1
    rolls = most - least + 1
    taken = Fraction(len(full) * (full.start + most) // 2 + rolls - len(full), rolls)
    return dealt / taken


def tell_route(route: np.ndarray) -> str:
    moves = []
    for before, after in pairwise(route):
        nodes = " and ".join(name for node, name in enumerate(NAMES) if (before ^ after) >> node & 1)
        moves.append(f"{'light' if after > before else 'refund'} {nodes}")
    return "\n".join(["the tree starts dark", *moves])
