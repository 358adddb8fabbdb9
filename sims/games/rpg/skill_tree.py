"""Is the deep route worth its points, can the refund rule be exploited, and what should a respec cost?

The hero spends `points` on a tree, and then fights a boss. A node can be lit while the nodes it needs are
lit. The built-in tree has nine, at one point each. In the order that `node_damage` and `node_armor` list
them, they are core; combat and magic (which need core); slash and guard (combat); fire and frost (magic); and
the capstones whirlwind (slash and guard) and meteor (fire). A table of `nodes` takes its place.

Up to `max_refunds` times, a node can be put out to get its points back. With `refund = "cascade"` all that
depends on it goes out too. With `"dangling"`, a bug that real games have had, those nodes stay lit.

In the fight the hero strikes first, adding the damage of its lit nodes to each hit. Their armor is taken off
each of the boss's hits, leaving at least 1.

With a table of `bosses` the hero fights each in turn, fully healed. A win pays `gold_per_win`. Between two
fights, a respec buys a new build for `respec_cost`.

The policy `planner` tries every build that legal moves can reach, refunds included. Against `boss` it takes
the best ratio of mean damage dealt to mean damage taken. Against `bosses` it takes the builds and the respecs
with the best exact chance to beat them all. The others never refund or respec: `random` lights any node it
can, `breadth` goes row by row, and `whirlwind` and `meteor` head straight for that capstone. A list of
`picks` takes the policy's place, so that a `choose` axis can try every set of nodes. A pick that cannot be
lit is lost.

Left out: ranks within a node, active skills, points earned along the way, and other uses for gold.
"""

import math
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Range, Rng, log, model
from steelyard.sims.games.rpg._rules import check_damage, row_named
from steelyard.sims.games.rpg._skill_builds import (
    TREE,
    Fighter,
    Node,
    built,
    can_light,
    least_hit_on,
    lit,
    mean_hit,
    needs_of,
    reachable,
    win_chance,
)

NAMES = tuple(node.id for node in TREE)
NODE_DAMAGE, NODE_ARMOR = tuple(node.damage for node in TREE), tuple(node.armor for node in TREE)
CORE, COMBAT, MAGIC, SLASH, GUARD, FIRE, FROST, WHIRLWIND, METEOR = (1 << i for i in range(len(TREE)))
HEAD_FOR = {  # the nodes that a policy lights first; it goes on row by row
    "breadth": (),
    "whirlwind": ("core", "combat", "slash", "guard", "whirlwind", "magic", "fire", "meteor"),
    "meteor": ("core", "magic", "fire", "meteor", "frost"),
}
NEEDS, COST, DAMAGE, ARMOR, CAPSTONE = range(5)  # the columns of a plan's nodes
NEAR = 0.05
MOST_NODES, MOST_BOSSES = 16, 10
MOST_SOLVED = 2000  # hit points, damage and rounds, for which exact chances are worked out
Policy = Literal["planner", "random", "breadth", "whirlwind", "meteor"]
PerNode = Annotated[tuple[int, ...], Range(0, 1_000_000)]


class SkillTree(NamedTuple):
    points: Annotated[int, Range(0, 1000), "to spend on nodes"] = 5
    refund: Annotated[Literal["cascade", "dangling"], "what a refund does to dependent nodes"] = "cascade"
    max_refunds: Annotated[int, Range(0, 1000), "refunds allowed for one build"] = 3
    node_damage: Annotated[PerNode, "damage that each built-in node adds"] = NODE_DAMAGE
    node_armor: Annotated[PerNode, "armor that each built-in node adds"] = NODE_ARMOR
    hero: Fighter = Fighter(hp=40, hit=0.8, min=2, max=6)
    boss: Fighter = Fighter(hp=100, hit=0.75, min=5, max=9)
    policy: Annotated[Policy, "how the points are spent"] = "planner"
    max_rounds: Annotated[int, Range(1, 1_000_000), "rounds before the hero gives up a fight"] = 200
    nodes: Annotated[tuple[Node, ...], "a tree of your own"] = ()
    picks: Annotated[tuple[str, ...], "the nodes to light, in place of the policy"] = ()
    bosses: Annotated[tuple[Fighter, ...], "fought in turn, in place of boss"] = ()
    gold_per_win: Annotated[int, Range(0, 10**9), "paid for each boss"] = 100
    respec_cost: Annotated[int, Range(0, 10**9), "in gold"] = 100


class Outcome(NamedTuple):
    win: Annotated[bool, "every boss is dead"]
    rounds: Annotated[int, "rounds begun, in all fights"]
    hero_hp_left: Annotated[int, "0 if the hero died"]
    capstones: Annotated[int, "how many are lit in the last fight"]
    build: Annotated[int, "the nodes lit in the last fight, as the sum of 2^index"]
    respecs: Annotated[int, "respecs bought"]
    near_best: Annotated[float, "builds within 5 points of the best one's win rate, without a respec"]


class Plan(NamedTuple):
    route: np.ndarray  # the builds on the way to the first one, starting with the empty one
    builds: np.ndarray  # by boss
    bosses: list[Fighter]
    nodes: np.ndarray
    near_best: float


def tree_of(p: SkillTree) -> tuple[Node, ...]:
    stats = zip(TREE, p.node_damage, p.node_armor)
    return p.nodes or tuple(node._replace(damage=damage, armor=armor) for node, damage, armor in stats)


def is_solvable(p: SkillTree) -> bool:
    fighters = (p.hero, *(p.bosses or [p.boss]))
    return max(p.max_rounds, *(max(each.hp, each.max) for each in fighters)) <= MOST_SOLVED


def check(p: SkillTree) -> None:
    check_damage(hero=p.hero, boss=p.boss, **{f"bosses.{row}": boss for row, boss in enumerate(p.bosses)})
    for name, values in (("node_damage", p.node_damage), ("node_armor", p.node_armor)):
        if len(values) != len(TREE):
            raise ValueError(f"{name} has {len(values)} values. Give one for each of {', '.join(NAMES)}")
    for name, rows, most in (("nodes", p.nodes, MOST_NODES), ("bosses", p.bosses, MOST_BOSSES)):
        if len(rows) > most:
            raise ValueError(f"{name} has {len(rows)} rows. Keep it to {most}")
    tree = tree_of(p)
    for row, node in enumerate(tree):
        row_named(node.id, "a node", tree, "nodes")
        for need in node.needs:
            if tree.index(row_named(need, f"a need of {node.id}", tree, "nodes")) >= row:
                raise ValueError(f"{node.id} needs {need}, which is not in a row above it. Move one of them")
    for pick in p.picks:
        row_named(pick, "a pick", tree, "nodes")
    if p.policy in ("whirlwind", "meteor"):
        row_named(p.policy, "policy", tree, "nodes")
    if p.bosses and p.policy == "planner" and not is_solvable(p):
        raise ValueError(
            f"against bosses, the planner takes hit points, damage and max_rounds up to {MOST_SOLVED:,}. "
            "Lower them, or use another policy"
        )


def plan(p: SkillTree) -> Plan:
    """The builds of a policy without chance. `random` starts from the empty one."""
    tree, bosses = tree_of(p), list(p.bosses or [p.boss])
    routes = reachable(p.points, p.max_refunds, p.refund, tree)
    chance = cache(win_chance)
    chances = {
        build: [chance(built(p.hero, build, tree), boss, p.max_rounds) for boss in bosses]
        for build in (routes if is_solvable(p) else ())
    }
    if p.policy == "planner" and not p.picks:
        builds = best_builds(p, chances) if p.bosses else [max(routes, key=lambda b: (merit(p, b), -b))]
        route = routes[builds[0]]
    else:
        route = route_by_order(p)
        builds = route[-1:] * len(bosses)
    overall = [math.prod(each) for each in chances.values()]
    best = max(overall, default=math.nan)
    near_best = float(sum(each >= best - NEAR for each in overall)) if overall else math.nan
    nodes = [
        (needs, each.cost, each.damage, each.armor, each.capstone)
        for each, needs in zip(tree, needs_of(tree))
    ]
    return Plan(
        np.array(route, np.int64), np.array(builds, np.int64), bosses, np.array(nodes, np.int64), near_best
    )


def route_by_order(p: SkillTree) -> list[int]:
    tree = tree_of(p)
    ids, needs = [node.id for node in tree], needs_of(tree)
    if p.picks:
        order = sorted(ids.index(pick) for pick in p.picks)
    elif p.policy == "random":
        order = []
    else:
        order = [ids.index(name) for name in (*HEAD_FOR[p.policy], *ids) if name in ids]
    route, points = [0], p.points
    for node in order:
        if tree[node].cost <= points and can_light(route[-1], node, needs[node]):
            route.append(route[-1] | 1 << node)
            points -= tree[node].cost
    return route


def merit(p: SkillTree, build: int) -> Fraction:
    """Mean damage of the hero's hits over that of the boss's."""
    hero = built(p.hero, build, tree_of(p))
    return mean_hit(hero, p.boss.armor, least_hit_on(p.boss)) / mean_hit(p.boss, hero.armor, 1)


def best_builds(p: SkillTree, chances: dict[int, list[float]]) -> list[int]:
    """The build for each boss. It tries every set of respecs that the gold pays for; a tie takes fewer."""

    @cache
    def best_between(first: int, stop: int) -> int:
        return max(chances, key=lambda build: (math.prod(chances[build][first:stop]), -build))

    fights = len(p.bosses)
    plans = [
        [
            best_between(first, stop)
            for first, stop in pairwise((0, *wins, fights))
            for _ in range(first, stop)
        ]
        for respecs in range(fights)
        for wins in combinations(range(1, fights), respecs)  # the bosses beaten before each respec
        if all(won * p.gold_per_win >= bought * p.respec_cost for bought, won in enumerate(wins, 1))
    ]
    return max(plans, key=lambda builds: math.prod(chances[build][i] for i, build in enumerate(builds)))


@model(check=check, prepare=plan)
def skill_tree(p: SkillTree, rng: Rng, planned: Plan) -> Outcome:
    route, builds, bosses, nodes, near_best = planned
    build = builds[0]
    log(tell_route, p, route)
    if p.policy == "random" and len(p.picks) == 0:
        build = random_build(p, nodes, rng)
    rounds = respecs = hero_hp = 0
    won = True
    for fight in range(len(bosses)):
        if fight > 0 and builds[fight] != builds[fight - 1]:
            build = builds[fight]
            respecs += 1
            log(tell_respec, p, build)
        damage, armor = total(nodes, DAMAGE, build), total(nodes, ARMOR, build)
        log("the build gives {} damage and {} armor", damage, armor)

        hero, boss = p.hero, bosses[fight]
        hero_hp, boss_hp = hero.hp, boss.hp
        for number in range(1, p.max_rounds + 1):
            rounds += 1
            boss_hp = attack(hero, damage - boss.armor, least_hit_on(boss), boss_hp, rng)
            if boss_hp > 0:
                hero_hp = attack(boss, -armor - hero.armor, 1, hero_hp, rng)
            log("round {}: hero at {}, boss at {}", number, hero_hp, boss_hp)
            if boss_hp == 0 or hero_hp == 0:
                break
        if boss_hp > 0:
            won = False
            break
    return Outcome(won, rounds, hero_hp, total(nodes, CAPSTONE, build), build, respecs, near_best)


def attack(attacker: Fighter, bonus: int, least: int, hp: int, rng: Rng) -> int:
    """The hit points that a round's strikes leave of `hp`."""
    for _ in range(attacker.strikes):
        if rng.chance(attacker.hit):
            hp = max(0, hp - max(least, rng.between(attacker.min, attacker.max) + bonus))
    return hp


def random_build(p: SkillTree, nodes: np.ndarray, rng: Rng) -> int:
    build, points = 0, p.points
    while True:
        open_nodes = 0
        for node in range(len(nodes)):
            if nodes[node, COST] <= points and can_light(build, node, nodes[node, NEEDS]):
                open_nodes |= 1 << node
        if open_nodes == 0:
            return build
        node = rng.below(len(nodes))
        while open_nodes >> node & 1 == 0:
            node = rng.below(len(nodes))
        build |= 1 << node
        points -= nodes[node, COST]
        log(tell_light, p, node)


def total(nodes: np.ndarray, column: int, build: int) -> int:
    amount = 0
    for node in range(len(nodes)):
        if build >> node & 1:
            amount += nodes[node, column]
    return amount


def names(p: SkillTree, build: int) -> str:
    return " and ".join(node.id for node in lit(build, tree_of(p)))


def tell_light(p: SkillTree, node: int) -> str:
    return f"light {names(p, 1 << node)}"


def tell_respec(p: SkillTree, build: int) -> str:
    return f"respec for {p.respec_cost} gold, to {names(p, build)}"


def tell_route(p: SkillTree, route: np.ndarray) -> str:
    moves = (f"{'light' if new > old else 'refund'} {names(p, old ^ new)}" for old, new in pairwise(route))
    return "\n".join(["the tree starts dark", *moves])
