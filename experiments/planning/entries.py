"""Finds and replaces the entries of a parameter that holds a dict or a list, such as `prices.gacha`.

A *path* lists the keys and the places, from 0, that lead from the parameter's value to one entry.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from steelyard.core.errors import suggest
from steelyard.core.wording import count, label
from steelyard.sims.params import OWN_DEFAULT, Kind, Param

Path = tuple[str | int, ...]
_KINDS: dict[type, Kind] = {float: "float", bool: "bool", str: "text"}  # A whole number may become a decimal.


def find_path(name: str, value: Any, wanted: str) -> Path:
    """Return the path of the entry `wanted` in `value`, which is called `name`, or raise ValueError.

    A key may hold dots itself, as in `packs.4.99`, so the longest key that fits is taken.
    """
    if wanted == name:
        return ()
    if value == OWN_DEFAULT:
        raise ValueError(f"the default of {name} is no plain data. Give all of {name} under [sweep.set]")
    if not isinstance(value, dict | list):
        raise ValueError(f"{name} is {label(value)[:40]}, and only a dict or a list has entries")
    steps = _steps(value)
    fitting = [key for key in steps if f"{wanted}.".startswith(f"{name}.{key}.")]
    if fitting:
        key = max(fitting, key=len)
        return steps[key], *find_path(f"{name}.{key}", entry_at(value, (steps[key],)), wanted)
    missing = wanted.removeprefix(f"{name}.")
    if isinstance(value, list) and len(steps) == len(value):
        cure = f'Name one from "{name}.0" to "{name}.{len(value) - 1}"' if value else "Give it some"
        raise ValueError(f'{name} has {count(len(value), "value")}, and none is "{missing}". {cure}')
    cure = suggest(missing, steps)
    raise ValueError(f'{name} has no entry "{missing}". {cure} To add one, give all of {name}')


def entry_at(value: Any, path: Path) -> Any:
    for step in path:
        value = value[step]
    return value


def with_entry(value: Any, path: Path, entry: Any) -> Any:
    """Return a copy of `value` with one entry replaced. Cells share their values, so none is changed."""
    if not path:
        return entry
    copy = value.copy()
    copy[path[0]] = with_entry(value[path[0]], path[1:], entry)
    return copy


def entry_param(param: Param, value: Any, path: Path) -> Param:
    """Return what an entry of this parameter accepts. Where nothing is declared, its present value tells."""
    for step in path:
        value = value[step]
        column = next((column for column in param.columns if column.name == step), None)
        if column or param.item:
            param = column or param.item or param
        elif not (param.columns and isinstance(step, int)):
            param = replace(param, kind=_KINDS.get(type(value), "any"), default=value)
    return param


def leaves(name: str, value: Any, path: Path = ()) -> Iterator[tuple[str, Path, Any]]:
    """Yield the name, the path and the value of each entry that holds no others."""
    if not isinstance(value, dict | list):
        yield name, path, value
        return
    keys = {step: key for key, step in _steps(value).items()}  # A row goes by its name, if it has one.
    for step, key in keys.items():
        yield from leaves(f"{name}.{key}", entry_at(value, (step,)), (*path, step))


def _steps(value: dict[str, Any] | list[Any]) -> dict[str, str | int]:
    """Return each step into a dict or a list, by the text that names it."""
    if isinstance(value, dict):
        return {key: key for key in value}
    steps: dict[str, str | int] = {str(place): place for place in range(len(value))}
    names = [row.get("name") if isinstance(row, dict) else None for row in value]
    if all(isinstance(name, str) and name not in steps for name in names) and len(set(names)) == len(names):
        steps |= {str(name): place for place, name in enumerate(names)}
    return steps
