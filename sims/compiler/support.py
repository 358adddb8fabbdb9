"""States the reasons why a model does not compile that are quick to find. `translation.py` finds the rest.

Each reason is a clause that goes on from "it is not compiled:", followed by its cure.
"""

import enum
import inspect
import math
import os
import random
import re
from collections.abc import Iterable, Iterator, Sequence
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
_MOST_CLAUSES = 4  # So many reasons with one cure are named.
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
    reasons = list(filter(None, _reasons(model, graph)))
    # A game of classes and `random` was never meant to compile, and its list would ask for a new game.
    is_ordinary = not model.takes_rng and any(_is_plain_class(each.value) for each in graph.references)
    return _gathered(reasons[:1] if is_ordinary else reasons)


def all_reasons(model: PythonModel) -> str:
    """Return `why_not`, and the lines that would still stand in the way once its cures are made.

    Those are sought only in a game that is near to compiling: it draws from `rng`, and has no classes.
    """
    reasons, function = why_not(model), model.function
    draws_from_rng = model.takes_rng and not model.generator
    if not (reasons and draws_from_rng and model.options.compile and inspect.isfunction(function)):
        return reasons
    references = compiled_call_graph(function).references
    if any(_is_plain_class(each.value) for each in references):
        return reasons
    from steelyard.sims.compiler.translation import further_obstacles  # Numba is slow to import.

    is_typed = model.param_tree and not any(_why_not_group(model.param_tree))
    named = [each.name for each in references if _why_not_reference(each)]
    further = further_obstacles(model, model.param_tree if is_typed else None, named)
    return f"{reasons}. Also {further}" if further else reasons


def _reasons(model: PythonModel, graph: CallGraph) -> Iterator[str]:
    """Yield each reason, and "" for some of the checks that pass."""
    yield from map(_why_not_reference, graph.references)
    # Compiled code would keep the global's first value for every cell.
    if name := shared_global(call_graph(model.options.prepare, without_logs), graph):
        yield f"its prepare sets the global {name}. Return the value instead"
    if model.param_tree is None:
        yield "its parameters have no class. Annotate the first argument with a NamedTuple"
    if model.generator:
        yield "its second argument is another library's generator. Take a steelyard.sims.Rng"
    if not model.takes_rng:
        yield "it takes no rng. Add it as the second argument"
    if model.param_tree:
        yield from _why_not_group(model.param_tree)
    if not (model.result_class is None or model.returns_bare_value or is_named_tuple(model.result_class)):
        yield _NOT_A_NAMED_TUPLE


def _gathered(reasons: Iterable[str]) -> str:
    """Join reasons into one text, in which those with the same cure share a sentence."""
    by_cure: dict[str, list[str]] = {}
    for reason in dict.fromkeys(reasons):
        clause, stop, cure = reason.partition(". ")
        by_cure.setdefault(stop + cure, []).append(clause)
    sentences = []
    for cure, clauses in by_cure.items():
        more = [f"and {len(clauses) - _MOST_CLAUSES} more"] if len(clauses) > _MOST_CLAUSES else []
        sentences.append(", ".join(clauses[:_MOST_CLAUSES] + more) + cure)
    return ". Also ".join(sentences)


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


def _why_not_reference(reference: Reference) -> str:
    function, name, value, recursive = reference
    if recursive:
        return f"{value.__name__} is recursive. Write it as a loop with a stack"
    if _is_library_generator(value):
        return f"{function.__name__} uses {_generator_name(name)}. Draw from the argument rng instead"
    if isinstance(value, dict | list | set):
        container = type(value).__name__
        return f"{function.__name__} uses the global {container} {name}. Make it a tuple or a parameter"
    if _is_plain_class(value):
        return f"{function.__name__} uses the class {name}. Use NamedTuples, arrays and functions"
    return ""


def _is_plain_class(value: object) -> bool:
    is_class = isinstance(value, type) and not issubclass(value, BaseException | enum.Enum)
    return is_class and is_game_code(value) and not is_named_tuple(value)


def _generator_name(name: str) -> str:
    """Shorten `random.choice` to `random`, so that one reason covers all its functions."""
    module, found, _ = name.partition("random.")
    return f"{module}random" if found else name


def _is_library_generator(value: object) -> bool:
    """Detect `random` and `numpy.random`, which Numba would replace with a generator that nobody seeds."""
    owner = getattr(value, "__self__", value)
    home = owner.__name__ if inspect.ismodule(owner) else type(owner).__module__
    from_numpy = inspect.isroutine(value) and (value.__module__ or "").startswith("numpy.random")
    return (
        home == "random" or home.startswith("numpy.random") or isinstance(owner, random.Random) or from_numpy
    )


def _why_not_group(group: ParamGroup) -> Iterator[str]:
    if not is_named_tuple(group.cls):
        yield f"{group.cls.__name__} is not a NamedTuple. Declare the parameters as a NamedTuple"
    if group.optional:
        yield f"a {group.cls.__name__} may be None. Give it one that stands for none"
    for node in group.fields.values():
        if isinstance(node, ParamGroup):
            yield from _why_not_group(node)
        else:
            yield _why_not_field(node)
            yield from _why_not_group(node.row) if node.row else ()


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
    if leaf.item:
        flat = leaf.item.param.kind in _FLAT_KINDS and not leaf.item.param.optional
        return _why_not_type(leaf.item) or ("" if flat else f"{param.name} is not a flat list of values")
    return ""
