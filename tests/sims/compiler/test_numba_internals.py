"""Numba still has the private names that the compiler uses, and is patched only when it is asked to be."""

import pkgutil
import subprocess
import sys

import numba
import pytest
from numba.core.caching import NullCache

PRIVATE_NAMES = [
    "numba.core.base:BaseContext.compile_internal",
    "numba.core.base:BaseContext.get_python_api",
    "numba.core.base:BaseContext.insert_const_string",
    "numba.core.base:BaseContext.make_array",
    "numba.core.base:BaseContext.make_helper",
    "numba.core.base:BaseContext.make_tuple",
    "numba.core.base:BaseContext.nrt",
    "numba.core.caching:FunctionCache._guard_against_spurious_io_errors",
    "numba.core.caching:FunctionCache._load_overload",
    "numba.core.caching:FunctionCache.load_overload",
    "numba.core.callconv:CPUCallConv.return_user_exc",
    "numba.core.cgutils:_StructProxy._getvalue",
    "numba.core.cgutils:as_bool_bit",
    "numba.core.cgutils:create_struct_proxy",
    "numba.core.cgutils:get_or_insert_function",
    "numba.core.cgutils:if_unlikely",
    "numba.core.cgutils:is_true",
    "numba.core.cgutils:unpack_tuple",
    "numba.core.imputils:lower_cast",
    "numba.core.imputils:lower_constant",
    "numba.core.interpreter:Interpreter._var_used_in_binop",
    "numba.core.runtime:rtsys.initialize",
    "numba.core.typeconv:Conversion.safe",
    "numba.core.types:BaseTuple.from_types",
    "numba.core.types:NamedTuple.can_convert_to",
    "numba.core.types:NamedTuple.unify",
    "numba.core.types:NamedUniTuple.can_convert_to",
    "numba.core.types:NamedUniTuple.unify",
    "numba.core.typing.context:BaseContext.unify_pairs",
    "numba.cpython.hashing",
    "numba.np.arrayobj:populate_array",
]


@pytest.mark.parametrize("name", PRIVATE_NAMES)
def test_a_private_name_exists(name):
    assert pkgutil.resolve_name(name) is not None


def test_a_compiled_function_keeps_its_cache_where_it_is_replaced():
    assert isinstance(numba.njit(lambda: 0)._cache, NullCache)


PATCHED_ONLY_BY_INSTALL = """
from numba import types

import steelyard.sims.compiler.backend
from steelyard.sims.compiler.lowering import tuples

assert types.NamedTuple.unify.__module__ != tuples.__name__
tuples.install()
assert types.NamedTuple.unify.__module__ == tuples.__name__
"""


def test_importing_the_compiler_leaves_numbas_own_types_alone():
    subprocess.run([sys.executable, "-c", PATCHED_ONLY_BY_INSTALL], check=True)
