"""States the reasons why a model does not compile that are quick to find. `translation.py` finds the rest.

Each reason is a clause that goes on from "it is not compiled:", followed by its cure.
"""

import enum
import inspect
import math
import os
import random
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from types import FunctionType

from steelyard.core.code_hash import is_our_code
from steelyard.sims.compiler.definitions import without_logs
from steelyard.sims.python.call_graph import CallGraph, Reference, call_graph, is_game_code, shared_global
from steelyard.sims.python.classes import is_named_tuple
from steelyard.sims.python.model import PythonModel
from steelyard.sims.python.param_tree import Leaf, ParamGroup

_NOT_A_NAMED_TUPLE = "its result is not a NamedTuple. Return one"
_FLAT_KINDS = ("int", "float", "bool", "choice", "text", "dice")
# The first key that occurs in Numba's complaint selects the cure.
_CURES = {
    "unify": "Give each variable, and each returned metric, one type",
    "": "Keep to numbers, tuples, arrays and plain functions",
}


class NotCompilable(Exception):
    """The model has to be interpreted. The message says why."""


@cache
def compiled_call_graph(function: FunctionType) -> CallGraph:
    """Return what `function` calls, leaving out what only its log lines use."""
    return call_graph(function, without_logs)


def why_not(model: PythonModel) -> str:
    """Return why `model` cannot compile, as far as is known without trying, or "" if it may."""
    if not model.options.compile:
        return "it asks for compile=False"
    if not inspect.isfunction(model.function):
        return "it is not a plain function"
    graph = compiled_call_graph(model.function)
    if reason := _first(map(_why_not_reference, graph.references)):
        return reason
    # Compiled code would keep the global's first value for every cell.
    if name := shared_global(call_graph(model.options.prepare, without_logs), graph):
        return f"its prepare sets the global {name}. Return the value instead"
    if model.param_tree is None:
        return "its parameters have no class. Annotate the first argument with a NamedTuple"
    if model.generator:
        return "its second argument is another library's generator. Take a steelyard.sims.Rng"
    if not model.takes_rng:
        return "it takes no rng. Add it as the second argument"
    if reason := _why_not_group(model.param_tree):
        return reason
    if model.result_class is None or model.returns_bare_value or is_named_tuple(model.result_class):
        return ""
    return _NOT_A_NAMED_TUPLE


def check_metric_names(names: Sequence[str]) -> None:
    """Raise NotCompilable unless the metrics could be the fields of a NamedTuple."""
    if not names or not all(part.isidentifier() for name in names for part in name.split(".")):
        raise NotCompilable(_NOT_A_NAMED_TUPLE)


def explain_numba_error(error: Exception, loop_file: Path) -> str:
    """Return the innermost complaint of Numba's nested report, with its line of game code and a cure.

    `loop_file` is the generated loop, whose lines mean nothing to the game's author.
    """
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    places = re.finditer(r'File "([^"]+)", line (\d+)', text)
    place = next((each for each in places if _is_game_file(each[1], loop_file)), None)
    before = text[: place.start()] if place else text
    innermost = re.split(r"Failed in nopython mode pipeline \(step: [^)]*\)", before)[-1]
    lines = [line.strip() for line in innermost.splitlines() if line.strip()] or [type(error).__name__]
    complaint = " ".join([lines[0], *(line[4:] for line in lines if line.startswith(">>> "))][:2])
    complaint = re.sub(r" Function\(<[^>]*>\) found for signature", " found for", complaint)
    where = f"{Path(place[1]).name}, line {place[2]}: " if place else ""
    complaint = complaint.partition(", location: ")[0].rstrip(".")
    cure = next(cure for sign, cure in _CURES.items() if sign in complaint)
    return f"{where}{complaint:.240}. {cure}"


def _is_game_file(name: str, loop_file: Path) -> bool:
    path = Path(os.path.abspath(name))  # Numba writes paths relative to the working folder.
    return not (is_our_code(path) or "numba" in path.parts or path == Path(os.path.abspath(loop_file)))


def _first(reasons: Iterable[str]) -> str:
    return next(filter(None, reasons), "")


def _why_not_reference(reference: Reference) -> str:
    function, name, value, recursive = reference
    if recursive:
        return f"{value.__name__} is recursive. Write it as a loop with a stack"
    if _is_library_generator(value):
        return f"{function.__name__} uses {name}. Draw from rng instead"
    if isinstance(value, dict | list | set):
        container = type(value).__name__
        return f"{function.__name__} uses the global {container} {name}. Make it a tuple or a parameter"
    plain_class = isinstance(value, type) and not issubclass(value, BaseException | enum.Enum)
    if plain_class and is_game_code(value) and not is_named_tuple(value):
        return f"{function.__name__} uses the class {name}. Use NamedTuples, arrays and functions"
    return ""


def _is_library_generator(value: object) -> bool:
    """Detect `random` and `numpy.random`, which Numba would replace with a generator that nobody seeds."""
    owner = getattr(value, "__self__", value)
    home = owner.__name__ if inspect.ismodule(owner) else type(owner).__module__
    from_numpy = inspect.isroutine(value) and (value.__module__ or "").startswith("numpy.random")
    return (
        home == "random" or home.startswith("numpy.random") or isinstance(owner, random.Random) or from_numpy
    )


def _why_not_group(group: ParamGroup) -> str:
    if not is_named_tuple(group.cls):
        return f"{group.cls.__name__} is not a NamedTuple. Declare the parameters as a NamedTuple"
    if group.optional:
        return f"a {group.cls.__name__} may be None. Give it one that stands for none"
    return _first(
        _why_not_group(node) if isinstance(node, ParamGroup) else _why_not_field(node)
        for node in group.fields.values()
    )


def _why_not_field(leaf: Leaf) -> str:
    param = leaf.param
    if param.optional and param.kind != "path":
        return f"{param.name} may be None. Give it a value that stands for none, such as -1"
    if isinstance(leaf.default, float) and not math.isfinite(leaf.default) and param.kind != "any":
        return f"the default of {param.name} is {leaf.default}. Give it a finite one"
    return _why_not_type(leaf)


def _why_not_type(leaf: Leaf) -> str:
    param = leaf.param
    if param.kind == "any":
        return f"{param.name} has no type that compiles. Use a number, a Literal or a tuple"
    if param.kind == "choice" and leaf.cls:
        return f"{param.name} is an Enum. Use Literal choices"
    if param.kind == "choice" and set(map(type, param.choices)) not in ({str}, {int}, {bool}):
        return f"the choices of {param.name} are of mixed types"
    if leaf.cls is list:
        return f"{param.name} is a list. Declare it as tuple[..., ...]"
    if leaf.row:
        return _why_not_group(leaf.row)
    if leaf.item:
        flat = leaf.item.param.kind in _FLAT_KINDS and not leaf.item.param.optional
        return _why_not_type(leaf.item) or ("" if flat else f"{param.name} is not a flat list of values")
    return ""
