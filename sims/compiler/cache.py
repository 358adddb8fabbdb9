"""Loads cached machine code without first loading the compiler."""

import importlib
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class QuickCache(FunctionCache):
    """Numba's own cache first imports all that it could compile, SciPy included: a third of a short run."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Only these two define symbols that machine code may refer to.
        rtsys.initialize(target_context)
        importlib.import_module("numba.cpython.hashing")
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)
