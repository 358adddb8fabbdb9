"""Builds a model's trial loop, keeps it on disk, and plays with it.

Numba judges its cache by one file, and would serve old code after an edit to any other. So the loop is
generated into a folder named by the hash of everything the model is made from.
"""

import hashlib
import importlib.util
import inspect
import re
import sys
import warnings
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from filelock import FileLock
from numba.extending import overload

from steelyard.core.code_hash import runtime_digest
from steelyard.core.columns import DTYPES, Columns, convert
from steelyard.core.errors import TrialError
from steelyard.core.files import cache_folder
from steelyard.sims.backends.base import IDLE, TRIAL, CellInputs
from steelyard.sims.backends.interpreted import InterpretedBackend, explain, seed_globals
from steelyard.sims.compiler.cache import QuickCache
from steelyard.sims.compiler.lowering.arithmetic import CHECKED_MODULES
from steelyard.sims.compiler.lowering.loop import KIND_CODES
from steelyard.sims.compiler.packing import pack, unpack_source
from steelyard.sims.declarations import is_built_in
from steelyard.sims.python.call_graph import reach
from steelyard.sims.python.model import PythonModel
from steelyard.sims.rng import seed_key

_LOOP = """\
from numba import njit

import steelyard.sims.compiler.lowering.tuples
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
_CURES = {  # by what Numba says; the first that matches
    "yield": "Write the generator expression as a loop",
    "Unknown attribute": "If it is a method, make it a plain function",
    "closure": "Move the inner function to the top level",
    "unify": "Give each variable, and each returned metric, one type",
    "": "Keep to numbers, tuples, arrays and plain functions",
}
_registered: set[FunctionType] = set()


class NotCompilable(Exception):
    """The model has to be interpreted. The message says why."""


class CompiledBackend(InterpretedBackend):
    """Plays in compiled code, and replays interpreted.

    `key` is a hash of every file of the model. `inputs` is any of its cells, with all the metrics' kinds.
    Raises NotCompilable.
    """

    def __init__(self, model: PythonModel, key: str, inputs: CellInputs) -> None:
        super().__init__(model)
        self._metrics = list(inputs.kinds)
        self._kinds = np.zeros(len(self._metrics), np.int64)
        names: dict[str, Any] = {"game": model.function}
        source = _loop_source(model, self._metrics, names)
        parts = (key, source, runtime_digest(), numba.__version__, np.__version__, sys.version)
        digest = hashlib.sha256("\0".join(parts).encode()).hexdigest()[:24]
        folder = cache_folder() / "compiled" / digest
        folder.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(folder / "lock")  # one process compiles; the others then find it cached
        refusal = folder / "refused.txt"
        arguments = self._arguments(inputs, 0, 0, np.zeros((1, 0), np.int64), np.zeros(1, np.int64))
        with self._lock:
            if refusal.exists():
                raise NotCompilable(refusal.read_text("utf-8"))
            _register(model.function, digest)
            self._loop = _load(folder, source, names)
            try:
                with warnings.catch_warnings(action="ignore"):
                    self._loop(*arguments)
            except (OSError, MemoryError):
                raise
            except Exception as error:
                refusal.write_text(reason := _reason(error), "utf-8")
                raise NotCompilable(reason) from error

    def _play(self, inputs: CellInputs, start: int, count: int, clock: np.ndarray) -> Columns:
        out = np.empty((len(self._metrics), count), np.int64)
        arguments = self._arguments(inputs, start, count, out, clock)
        try:
            self._loop(*arguments)
        except Exception as error:
            trial = max(start, int(clock[TRIAL]))
            self.model.spoilt()
            self.interpret(inputs, trial, 1, clock)  # if it fails too, its message has the line
            cure = "It plays interpreted, so use @model(compile=False) or avoid this"
            raise TrialError(
                trial, f"the compiled game raised {type(error).__name__}: {error}. {cure}"
            ) from error
        finally:
            clock[TRIAL] = IDLE
        return {
            name: _column(name, words, KIND_CODES[code], inputs.kinds[name] or KIND_CODES[code], start)
            for name, words, code in zip(self._metrics, out, self._kinds.tolist())
        }

    def interpret(self, inputs: CellInputs, start: int, count: int, clock: np.ndarray) -> Columns:
        return InterpretedBackend(self.model).play(inputs, start, count, clock)

    def replay(self, inputs: CellInputs, trial: int, clock: np.ndarray, lines: list[str]) -> Columns:
        return InterpretedBackend(self.model).replay(inputs, trial, clock, lines)

    def _arguments(self, inputs: CellInputs, start: int, count: int, out: Any, clock: Any) -> tuple[Any, ...]:
        prepared: tuple[Any, ...] = ()
        if self.model.options.prepare:
            try:
                seed_globals(0)
                prepared = self.model.prepared(inputs.names, inputs.values)
            except Exception as error:
                raise TrialError(start, explain(error)) from error
        words = pack(self.model.info.params, inputs.values)
        key = np.uint64(seed_key(inputs.seed))
        return (
            words,
            words.view(np.float64),
            key,
            start,
            count,
            out,
            self._kinds,
            clock,
            *prepared,
        )


def _loop_source(model: PythonModel, metrics: list[str], names: dict[str, Any]) -> str:
    assert model.shape
    bare = model.result_class in (bool, int, float)
    if not metrics or not all(name.isidentifier() for name in metrics):
        raise NotCompilable("its result is not a NamedTuple. Return one")
    return _LOOP.format(
        params=unpack_source(model.shape, names),
        prepared=", prepared" if model.options.prepare else "",
        result="(result,)" if bare else "(" + "".join(f"result.{name}, " for name in metrics) + ")",
    )


def _column(name: str, words: np.ndarray, found: str, declared: str, start: int) -> np.ndarray:
    if found != "float":
        if declared == "bool" and found == "int":
            _refuse(
                (words > 1) | (words < 0) & (words != np.iinfo(np.int64).min),
                name,
                "not true or false",
                start,
            )
        return convert(words, DTYPES[declared])
    values = words.view(np.float64)
    _refuse(np.isinf(values), name, "infinite", start)
    if declared == "bool":
        _refuse((values != 0) & (values != 1) & ~np.isnan(values), name, "not true or false", start)
        return convert(values, DTYPES["bool"])
    return values


def _refuse(wrong: np.ndarray, name: str, what: str, start: int) -> None:
    if wrong.any():
        raise TrialError(start + int(wrong.argmax()), f"the metric {name} is {what}")


def _register(model: Any, digest: str) -> None:
    """Let compiled code call each plain function that the model reaches."""
    for written, to_compile in reach(model).functions.items():
        if written not in _registered:
            _registered.add(written)
            if not is_built_in(written):
                CHECKED_MODULES.add(to_compile.__module__)
            if to_compile is not written:  # machine-code symbols of two cached models must not collide
                to_compile.__qualname__ += f"_{digest[:8]}"
            options = {"boundscheck": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
            overload(written, strict=False, jit_options=options)(_always(to_compile))


def _always(function: FunctionType) -> Any:
    def choose(*arguments: Any, **named: Any) -> FunctionType:
        return function

    choose.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    return choose


def _load(folder: Path, source: str, names: dict[str, Any]) -> Any:
    path = folder / "loop.py"
    if not path.exists() or path.read_text("utf-8") != source:
        path.write_text(source, "utf-8")
    spec = importlib.util.spec_from_file_location(f"steelyard_loop_{folder.name}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    vars(module).update(names)
    spec.loader.exec_module(module)
    module.loop._cache = QuickCache(module.loop.py_func)
    return module.loop


def _reason(error: Exception) -> str:
    """The innermost complaint of Numba's nested report, with the line of game code that it is about."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    places = re.finditer(r'File "([^"]+)", line (\d+)', text)
    place = next(
        (p for p in places if not re.search(r"numba|loop\.py|[/\\]sims[/\\](compiler|rng)", p[1])), None
    )
    before = text[: place.start()] if place else text
    innermost = re.split(r"Failed in nopython mode pipeline \(step: [^)]*\)", before)[-1]
    lines = [line.strip() for line in innermost.splitlines() if line.strip()] or [type(error).__name__]
    complaint = " ".join([lines[0], *(line[4:] for line in lines if line.startswith(">>> "))][:2])
    complaint = re.sub(r" Function\(<[^>]*>\) found for signature", " found for", complaint)
    where = f"{Path(place[1]).name}, line {place[2]}: " if place else ""
    complaint = complaint.partition(", location: ")[0].rstrip(".")
    cure = next(cure for sign, cure in _CURES.items() if sign in complaint)
    return f"{where}{complaint:.240}. {cure}"
