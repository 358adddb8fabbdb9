"""Two teams fight until one has fallen.

In each round every unit that stands acts once, in an order that is drawn anew. A healer mends the first unit
of its side that has lost at least what it heals. Otherwise a unit strikes an enemy at random, for between
half and all of its attack, less that enemy's armour. A fight that lasts `max_rounds` is a draw.

Left out: positions, ranges and any choice of target.
"""

from typing import Annotated, NamedTuple

from steelyard.sims import Range, Rng, log


class Unit(NamedTuple):
    name: str
    hp: Annotated[int, Range(1, 1000)]
    attack: Annotated[int, Range(1, 1000)]
    armour: Annotated[int, Range(0, 1000)] = 0
    heal: Annotated[int, Range(0, 1000)] = 0


class Battle(NamedTuple):
    red: tuple[Unit, ...]
    blue: tuple[Unit, ...]
    max_rounds: Annotated[int, Range(1, 1000)] = 15


class Outcome(NamedTuple):
    win: bool  # red won
    draw: bool
    rounds: int


def standing(life: list[int]) -> list[int]:
    return [place for place in range(len(life)) if life[place] > 0]


def act(
    unit: Unit,
    own: tuple[Unit, ...],
    own_life: list[int],
    foes: tuple[Unit, ...],
    foe_life: list[int],
    rng: Rng,
) -> None:
    for place in standing(own_life):
        if 0 < unit.heal <= own[place].hp - own_life[place]:
            own_life[place] += unit.heal
            log("{} heals {}", unit.name, own[place].name)
            return
    targets = standing(foe_life)
    target = targets[rng.below(len(targets))]
    damage = max(1, rng.between(unit.attack // 2, unit.attack) - foes[target].armour)
    foe_life[target] -= damage
    log("{} hits {} for {}", unit.name, foes[target].name, damage)


def fight(p: Battle, rng: Rng) -> Outcome:
    red_life = [unit.hp for unit in p.red]
    blue_life = [unit.hp for unit in p.blue]
    order = list(range(len(p.red) + len(p.blue)))  # Red's units are numbered first, and then blue's.
    for rounds in range(1, p.max_rounds + 1):
        rng.shuffle(order)
        for number in order:
            if not standing(red_life) or not standing(blue_life):
                break
            place = number - len(p.red)
            if place < 0 and red_life[number] > 0:
                act(p.red[number], p.red, red_life, p.blue, blue_life, rng)
            elif place >= 0 and blue_life[place] > 0:
                act(p.blue[place], p.blue, blue_life, p.red, red_life, rng)
        if not standing(red_life) or not standing(blue_life):
            return Outcome(win=len(standing(red_life)) > 0, draw=False, rounds=rounds)
    return Outcome(win=False, draw=True, rounds=p.max_rounds)
