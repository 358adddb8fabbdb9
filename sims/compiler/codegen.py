"""Writes the source of a model's trial loop, and lets that loop call the game's functions."""

import inspect
from collections.abc import Mapping, Sequence
from types import FunctionType
from typing import Any, NamedTuple

from numba.extending import overload

from steelyard.core.metrics import KNOWN_KINDS, FieldKind
from steelyard.sims.compiler.packing import unpack_source
from steelyard.sims.compiler.support import check_metric_names
from steelyard.sims.compiler.value_types import Type, only, parameter_type
from steelyard.sims.python.model import PythonModel
from steelyard.sims.rng import Rng

# `w` holds the packed parameters as words, and `f` shows the same memory as floats.
_LOOP = """\
from numba import njit

from steelyard.sims.compiler.lowering.loop import borrow, store, tick
from steelyard.sims.compiler.lowering.rng import make_dice, pointer_to, start_trial, stream_memory
from steelyard.sims.compiler.lowering.text import as_text
{imports}

@njit(nogil=True, boundscheck=True, no_cfunc_wrapper=True)
def loop(w, f, seed_key, start, count, out, kinds, entries, clock{prepared}):
    p = {params}
    used = 0
    for i in range(count):
        tick(pointer_to(clock), start + i)
        rng = start_trial(stream_memory(), seed_key, start + i)
        result = game(p, rng{prepared})
{families}        store(pointer_to(out), count, i, pointer_to(kinds), {result})
    return count
"""
# These load slowly, so only a loop that needs them imports them.
_FAMILY_IMPORTS = """\
from steelyard.sims.compiler.lowering.containers import is_none, present
from steelyard.sims.compiler.lowering.families import count_or_value, family_code, write_entries
"""
# `kinds` holds the code of each field's kind, and then that of its family. A full `entries` ends the loop.
_FAMILY = """\
        kinds[{place}] = family_code({field})
        used = write_entries(entries, used, {field})
        if used > len(entries):
            return i
"""


class LoopSource(NamedTuple):
    text: str  # This is a module that defines the function `loop`.
    names: dict[str, Any]  # The module needs these globals before it runs, and `game` before it is compiled.


def loop_source(model: PythonModel, kinds: Mapping[str, FieldKind]) -> LoopSource:
    """Return the source of a loop that plays `model`, stores these fields, and returns how many it played."""
    assert model.param_tree
    check_metric_names(list(kinds))
    names: dict[str, Any] = {}
    stored, families = [], ""
    for place, (name, kind) in enumerate(kinds.items(), len(kinds)):
        field = "result" if model.returns_bare_value else _field_source("result", name)
        if kind not in KNOWN_KINDS:
            families += _FAMILY.format(place=place, field=field)
            field = f"count_or_value({field})"
        stored.append(field)
    text = _LOOP.format(
        imports=_FAMILY_IMPORTS if families or any("." in name for name in kinds) else "",
        params=unpack_source(model.param_tree, names),
        prepared=", prepared" if model.options.prepare else "",
        families=families,
        result=f"({', '.join(stored)},)",
    )
    return LoopSource(text, names)


def _field_source(owner: str, name: str) -> str:
    """Return an expression for a field with a dotted name. It is None where a nested result is."""
    first, _, rest = name.partition(".")
    field = f"{owner}.{first}"
    return f"(None if is_none({field}) else {_field_source(f'present({field})', rest)})" if rest else field


def compilable_game(model: PythonModel, prepared: Sequence[Type], digest: str) -> FunctionType:
    """Return the function that the loop calls as `game`, or raise NotCompilable.

    `prepared` holds the type of what the model's `prepare` returns, if it has one.
    """
    # A run that finds its loop in the cache needs none of these.
    from steelyard.sims.compiler.lowering import arithmetic, assignments, containers, tuples
    from steelyard.sims.compiler.translation import as_function, translate

    assert model.param_tree and isinstance(model.function, FunctionType)
    translation = translate(model.function, [parameter_type(model.param_tree), only(Rng), *prepared])
    assignments.install()
    tuples.install()
    scope = vars(containers) | vars(arithmetic) | translation.globals
    for name, translated in translation.functions.items():
        function = as_function(name, translated, scope)
        function.__qualname__ += f"_{digest[:8]}"  # The machine-code symbols of two models must not collide.
        options = {"boundscheck": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        options["forceinline"] = translated.inline
        overload(function, strict=False, jit_options=options)(_for_all_types(function))
    return scope[translation.entry]


def _for_all_types(function: FunctionType) -> Any:
    """Return an overload that offers `function` to Numba, whatever the types of the arguments."""

    def choose(*arguments: Any, **named: Any) -> FunctionType:
        return function

    choose.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    return choose
