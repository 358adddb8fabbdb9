"""Turns a game into functions that Numba compiles to Python's own results, or says what stands in the way."""

import ast
import re
from collections.abc import Sequence
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

from steelyard.sims.compiler.definitions import Definition, definition_of
from steelyard.sims.compiler.frames import Frame, Obstacle, Program, TranslatedFunction
from steelyard.sims.compiler.statements import Line
from steelyard.sims.compiler.support import NotCompilable
from steelyard.sims.compiler.value_types import NOTHING, Type, only, parameter_type
from steelyard.sims.declarations import is_built_in
from steelyard.sims.python.model import PythonModel
from steelyard.sims.python.param_tree import ParamGroup
from steelyard.sims.rng import Rng

_MOST_WALKS = 40
_MOST_OBSTACLES_SHOWN = 10
_defined: dict[str, FunctionType] = {}  # Later games share these, which saves compiling them again.


class Translation(NamedTuple):
    """Holds a game's translated functions that are not yet defined, and the globals that they use."""

    entry: str
    functions: dict[str, TranslatedFunction]
    globals: dict[str, Any]


def translate(function: FunctionType, arguments: Sequence[Type]) -> Translation:
    """Translate `function` and all that it calls, for arguments of these types, or raise NotCompilable."""
    definition = definition_of(function)
    if definition is None or len(definition.arguments) < len(arguments) or definition.tree.args.vararg:
        raise NotCompilable(
            "it is a lambda or a wrapper, or its source is missing. Write it with a plain def"
        )
    program, frame = _walked(function, definition, arguments)
    if program.obstacles:
        raise NotCompilable(_explain(program.obstacles))
    entry = program.functions[frame.name]
    if defaults := [
        program.constant(definition.defaults[name]).code for name in definition.arguments[len(arguments) :]
    ]:
        given = ", ".join(f"v_{name}" for name in definition.arguments[: len(arguments)])
        call = f"return {entry.name}({given}, {', '.join(defaults)})"
        entry = entry._replace(
            lines=(Line(entry.lines[0].number, 0, given), Line(entry.lines[0].number, 1, call))
        )
        program.functions[entry.name] = entry
    functions = {name: each for name, each in program.functions.items() if name not in _defined}
    return Translation(entry.name, functions, program.globals | _defined)


def _walked(
    function: FunctionType, definition: Definition, arguments: Sequence[Type]
) -> tuple[Program, Frame]:
    program = Program(checked=not is_built_in(function))
    types = {name: program.constant(value).type for name, value in definition.defaults.items()}
    types.update(zip(definition.arguments, arguments))
    frame = Frame(program, definition, None)
    for _ in range(_MOST_WALKS):
        program.begin_walk()
        frame.translate(types)
        if not program.changed:
            break
    else:
        raise NotCompilable("a value's type keeps growing. Do not nest a tuple in itself")
    return program, frame


def further_obstacles(model: PythonModel, params: ParamGroup | None, named: Sequence[str]) -> str:
    """Explain the obstacles of a model that is refused already, but for uses of the names in `named`.

    Without `params`, nothing is known of the parameters, and what depends on their types is let pass.
    """
    function = model.function
    assert isinstance(function, FunctionType)
    if (definition := definition_of(function)) is None:
        return ""
    prepared = [NOTHING] if model.options.prepare else []
    try:
        program, _ = _walked(
            function, definition, [parameter_type(params) if params else NOTHING, only(Rng), *prepared]
        )
    except Exception:  # This is only advice, and the game plays well without it.
        return ""
    said = [re.compile(rf"{re.escape(name)}\b") for name in named]
    return _explain([each for each in program.obstacles if not any(name.match(each.source) for name in said)])


def as_function(name: str, translated: TranslatedFunction, scope: dict[str, Any]) -> FunctionType:
    """Define a translated function in `scope`. It keeps the game's file and lines, for Numba's messages."""
    first, *body = translated.lines
    source = "\n".join([f"def {name}({first.code}):", *(" " * line.depth + line.code for line in body)])
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt | ast.expr | ast.arg | ast.keyword):
            node.lineno = node.end_lineno = translated.lines[node.lineno - 1].number
            node.col_offset = node.end_col_offset = 0
    exec(compile(tree, translated.file, "exec", dont_inherit=True), scope)
    _defined[name] = scope[name]
    return scope[name]


def _explain(obstacles: Sequence[Obstacle]) -> str:
    """Name every obstacle, with its place and its cure."""
    distinct = sorted({(each.file, each.line, each.source): each for each in obstacles}.values())
    sentences = [
        f"{Path(each.file).name}, line {each.line}: `{each.source}` uses {each.words}, which "
        f"compiled code cannot be trusted to do as Python does. {each.cure}"
        if each is distinct[0]
        else f"Also {Path(each.file).name}, line {each.line}: `{each.source}` uses {each.words}. {each.cure}"
        for each in distinct[:_MOST_OBSTACLES_SHOWN]
    ]
    if more := len(distinct) - len(sentences):
        sentences.append(f"There are {more} more")
    return ". ".join(sentences)
