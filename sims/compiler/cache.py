"""Keeps a model's compiled loop on disk, or else the reason why it was refused.

Numba judges its cache by one file, and would serve old code after an edit to any other. So the loop is
generated into a folder named by the hash of everything that the model is made from.

This file and `lowering/` are the only ones that use Numba's private names.
"""

import hashlib
import importlib
import importlib.util
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numba
import numpy as np
from filelock import FileLock
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from steelyard.core.cache import use_entry
from steelyard.core.code_hash import runtime_digest
from steelyard.core.files import cache_folder
from steelyard.sims.compiler.codegen import LoopSource, compilable_game
from steelyard.sims.compiler.support import NotCompilable, explain_numba_error
from steelyard.sims.compiler.value_types import Type
from steelyard.sims.python.model import PythonModel


class QuickCache(FunctionCache):
    """Loads cached machine code without first loading the compiler.

    Numba's own cache first imports all that it could compile, SciPy included, which takes a third of a
    short run. `before_compiling` is called when nothing is cached, so no code is compiled without it.
    """

    def __init__(self, function: Any, before_compiling: Callable[[], None]) -> None:
        super().__init__(function)
        self._before_compiling = before_compiling

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Only these two define symbols that machine code may refer to.
        rtsys.initialize(target_context)
        importlib.import_module("numba.cpython.hashing")
        with self._guard_against_spurious_io_errors():
            if loaded := self._load_overload(sig, target_context):
                return loaded
        self._before_compiling()
        return None


def load_or_compile(
    model: PythonModel, key: str, source: LoopSource, prepared: Sequence[Type], arguments: Sequence[Any]
) -> Any:
    """Return the compiled loop, or raise NotCompilable.

    `key` is a hash of the model's files and globals, and `prepared` holds the type of what its `prepare`
    returns. The loop is called once with `arguments`, to fix their types.
    """
    parts = (
        key,
        source.text,
        repr(prepared),
        runtime_digest(),
        numba.__version__,
        np.__version__,
        sys.version,
    )
    digest = hashlib.sha256("\0".join(parts).encode()).hexdigest()[:24]
    folder = cache_folder() / "compiled" / digest
    use_entry(folder)
    folder.mkdir(parents=True, exist_ok=True)
    loop_file, refusal_file = folder / "loop.py", folder / "refused.txt"
    with FileLock(folder / "lock"):  # One process compiles, and the others then find the result cached.
        if refusal_file.exists():
            raise NotCompilable(refusal_file.read_text("utf-8"))
        loop = _import_loop(loop_file, source, lambda: compilable_game(model, prepared, digest))
        try:
            with warnings.catch_warnings(action="ignore"):
                loop(*arguments)
        except (OSError, MemoryError):
            raise
        except Exception as error:
            reason = str(error) if isinstance(error, NotCompilable) else explain_numba_error(error, loop_file)
            refusal_file.write_text(reason, "utf-8")
            raise NotCompilable(reason) from error
    return loop


def _import_loop(path: Path, source: LoopSource, make_game: Callable[[], Any]) -> Any:
    if not path.exists() or path.read_text("utf-8") != source.text:
        path.write_text(source.text, "utf-8")
    spec = importlib.util.spec_from_file_location(f"steelyard_loop_{path.parent.name}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    vars(module).update(source.names)
    spec.loader.exec_module(module)
    module.loop._cache = QuickCache(module.loop.py_func, lambda: vars(module).update(game=make_game()))
    return module.loop
