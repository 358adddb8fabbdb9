"""Writes the source of a model's trial loop, and lets that loop call the game's functions."""

import inspect
from collections.abc import Sequence
from types import FunctionType
from typing import Any, NamedTuple

from numba.extending import overload

from steelyard.sims.compiler.lowering import arithmetic, tuples
from steelyard.sims.compiler.packing import unpack_source
from steelyard.sims.compiler.support import check_metric_names, compiled_call_graph
from steelyard.sims.declarations import is_built_in
from steelyard.sims.python.model import PythonModel

# `w` holds the packed parameters as words, and `f` shows the same memory as floats.
_LOOP = """\
from numba import njit

from steelyard.sims.compiler.lowering.loop import borrow, store, tick
from steelyard.sims.compiler.lowering.rng import make_dice, pointer_to, start_trial, stream_memory
from steelyard.sims.compiler.lowering.text import as_text


@njit(nogil=True, boundscheck=True, no_cfunc_wrapper=True)
def loop(w, f, seed_key, start, count, out, kinds, clock{prepared}):
    p = {params}
    for i in range(count):
        tick(pointer_to(clock), start + i)
        rng = start_trial(stream_memory(), seed_key, start + i)
        result = game(p, rng{prepared})
        store(pointer_to(out), count, i, pointer_to(kinds), {result})
"""
_registered: set[FunctionType] = set()


class LoopSource(NamedTuple):
    text: str  # This is a module that defines the function `loop`.
    names: dict[str, Any]  # The module needs these globals before it runs.


def loop_source(model: PythonModel, metrics: Sequence[str]) -> LoopSource:
    """Return the source of a loop that plays `model` and stores `metrics`."""
    assert model.param_tree
    check_metric_names(metrics)
    names: dict[str, Any] = {"game": model.function}
    fields = ["result"] if model.returns_bare_value else [f"result.{name}" for name in metrics]
    text = _LOOP.format(
        params=unpack_source(model.param_tree, names),
        prepared=", prepared" if model.options.prepare else "",
        result=f"({', '.join(fields)},)",
    )
    return LoopSource(text, names)


def register_game(model: PythonModel, digest: str) -> None:
    """Let compiled code call the model's function and all that it calls, with Python's meanings."""
    arithmetic.install()
    tuples.install()
    for written, to_compile in compiled_call_graph(model.function).functions.items():
        if written in _registered:
            continue
        _registered.add(written)
        if not is_built_in(written):
            arithmetic.CHECKED_MODULES.add(to_compile.__module__)
        if to_compile is not written:  # The machine-code symbols of two cached models must not collide.
            to_compile.__qualname__ += f"_{digest[:8]}"
        options = {"boundscheck": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        overload(written, strict=False, jit_options=options)(_for_all_types(to_compile))


def _for_all_types(function: FunctionType) -> Any:
    """Return an overload that offers `function` to Numba, whatever the types of the arguments."""

    def choose(*arguments: Any, **named: Any) -> FunctionType:
        return function

    choose.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    return choose
