"""Arithmetic and checks that several role-playing games have in common."""

import math
from collections.abc import Sequence
from typing import Any, TypeVar

Row = TypeVar("Row")


def floor(x: float) -> int:
    """Round down as a person would: 100 * 1.15 is a hair below 115 as a float, and must give 115."""
    return int(math.floor(x + 1e-9))


def modifier(ability_score: int) -> int:
    return (ability_score - 10) // 2


def proficiency(level: int) -> int:
    return 2 + (level - 1) // 4


def d20_hits(roll: int, bonus: int, ac: int) -> bool:
    return roll == 20 or (roll != 1 and roll + bonus >= ac)


def check_damage(**sides: Any) -> None:
    """Refuse a side whose `min` damage is above its `max`."""
    for name, side in sides.items():
        if side.min > side.max:
            raise ValueError(f"{name}.min ({side.min}) is above {name}.max ({side.max}). Lower it")


def row_named(name: str, asked_by: str, rows: Sequence[Row], table: str) -> Row:
    """The row of `table` whose `id` is `name`. Raises ValueError unless there is exactly one."""
    ids = [row.id for row in rows]  # type: ignore[attr-defined]
    if name not in ids:
        cure = f"Choose one of {', '.join(ids)}, or add a row" if ids else "The table is empty: add a row"
        raise ValueError(f'{asked_by} is "{name}", but no row of {table} has that id. {cure}')
    if ids.count(name) > 1:
        raise ValueError(f'{ids.count(name)} rows of {table} have the id "{name}". Give each its own')
    return rows[ids.index(name)]
