"""Packs parameters into one array of 64-bit words, and generates the code that reads them back.

A group's leaves lie side by side. A list or a table has two words there, its start and its length, and
its items further on. So one compiled loop serves every cell, whatever the lengths of its lists.
"""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from steelyard.sims.compiler.lowering.text import text_hash
from steelyard.sims.dice import Dice
from steelyard.sims.params import Param
from steelyard.sims.python.param_tree import Leaf, ParamGroup

_WIDTHS = {"dice": 3, "list": 2, "table": 2}
_AS_FLOAT, _AS_WORD = struct.Struct("d").pack, struct.Struct("q").unpack


def _kind(param: Param) -> str:
    if param.kind == "choice":
        return {str: "text", int: "int", bool: "bool"}[type(param.choices[0])]
    return "text" if param.kind == "path" else param.kind


def _width(params: Sequence[Param]) -> int:
    return sum(_WIDTHS.get(param.kind, 1) for param in params)


def pack(params: Sequence[Param], values: Sequence[Any]) -> np.ndarray:
    words: list[int] = []
    pending = _append(words, params, values)
    for place, param, items in pending:  # Tables may hold lists, so `pending` grows in the loop.
        words[place : place + 2] = len(words), len(items)
        for item in items:
            if param.item:
                _append(words, [param.item], [item])
            else:
                pending += _append(words, param.columns, [item[column.name] for column in param.columns])
    return np.array(words, np.int64)


def _append(words: list[int], params: Sequence[Param], values: Sequence[Any]) -> list[tuple[int, Param, Any]]:
    pending = []
    for param, value in zip(params, values):
        kind = param.kind
        if kind == "int":
            words.append(value)
        elif kind == "float":
            words += _AS_WORD(_AS_FLOAT(value))
        elif kind == "dice":
            dice = Dice(value)
            words += (dice.count, dice.sides, dice.bonus)
        elif kind in ("list", "table"):
            pending.append((len(words), param, value))
            words += (0, 0)
        else:
            words.append(text_hash(value or "") if _kind(param) == "text" else int(value))
    return pending


def unpack_source(group: ParamGroup, names: dict[str, Any], base: str = "0", depth: int = 0) -> str:
    """Return an expression that builds `group` from the words `w`, which `f` shows as floats."""
    params = [leaf.param for leaf in group.leaves()]
    offsets = {param.name: _width(params[:i]) for i, param in enumerate(params)}

    def write_leaf(leaf: Leaf) -> str:
        at = f"{base} + {offsets[leaf.param.name]}"
        item = leaf.param.item
        if item and item.kind in ("int", "float"):
            return f"borrow({'w' if item.kind == 'int' else 'f'}, w[{at}], w[{at} + 1])"
        each = f"w[{at}] + i{depth} * {_width([item] if item else leaf.param.columns)}"
        if item:
            one = _scalar_source(item, each)
        elif leaf.row:
            one = unpack_source(leaf.row, names, each, depth + 1)
        else:
            return _scalar_source(leaf.param, at)
        return f"[{one} for i{depth} in range(w[{at} + 1])]"

    return group.source(names, write_leaf)


def _scalar_source(param: Param, at: str) -> str:
    return {
        "int": f"w[{at}]",
        "float": f"f[{at}]",
        "bool": f"w[{at}] != 0",
        "text": f"as_text(w[{at}])",
        "dice": f"make_dice((w[{at}], w[{at} + 1], w[{at} + 2]))",
    }[_kind(param)]
