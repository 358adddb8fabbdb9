"""Writes a live function, with all that it uses, as a module that a child can import.

Cloudpickle copies what no import would bring back: the functions, classes and globals of a notebook, a script
or a test. The module's text decides the key of its trials, so equal functions must give equal text.
"""

import ast
import base64
import functools
import os
import sys
from collections.abc import Callable, Container
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

from steelyard.core.errors import InputError
from steelyard.experiments.inline.lookups import (
    names_for_pandas,
    opens_any_global,
    public_globals,
    subclasses_of,
    texts_of,
    words_in,
)
from steelyard.experiments.inline.modules import (
    LiveValue,
    ModuleState,
    is_users_file,
    users_modules,
)
from steelyard.experiments.inline.pickler import SessionPickler, copying, digest
from steelyard.sims.python import captured

_LONGEST_SHOWN_VALUE = 40
_MODULE = '''\
"""Holds {name} as it stood in the Python session that started a run. Steelyard wrote this file."""

from steelyard.sims.python.captured import restore as _restore

_PARTS = {parts!r}


def _imports():
    """Show the snapshot what is imported. This is never called."""
{imports}

{name} = _restore(__file__, {python!r}, {pickled!r})
'''


class Capture(NamedTuple):
    text: str
    is_copied: bool  # Some of its code comes from the session, and from no file.
    edited_modules: list[str]  # Their files have changed since the session imported them.


class _Copy(NamedTuple):
    """All that is pickled. The subclasses come first, so that they are made in the session's order."""

    subclasses: list[type]
    function: Callable[..., Any]
    looked_up: list[tuple[FunctionType, dict[str, Any]]]  # what it may read without naming it
    values: list[LiveValue]

    def added(self) -> dict[str, Any]:
        """Return by name all that cloudpickle would not have found from the function alone."""
        return (
            {cls.__name__: cls for cls in self.subclasses}
            | {name: value for _, names in self.looked_up for name, value in names.items()}
            | {f"{live.owner.__name__}.{live.name}": live.value for live in self.values}
        )


def capture(
    function: Callable[..., Any], name: str, root: Path, folder: Path, *, with_globals: bool
) -> Capture:
    """Return a module, for `folder` in the project at `root`, that holds `function` under `name`.

    `with_globals` adds the session's values of the globals that it uses in the project's own modules.
    """
    importable, of_session = users_modules()
    new_pickler = functools.partial(SessionPickler, root, folder)
    with copying(of_session):
        copy, size = _Copy([], function, [], []), -1
        edited: list[str] = []
        while True:  # What is added may lead to more.
            pickler = new_pickler()
            try:
                pickler.dump((*copy[:3], list(map(tuple, copy.values))))
            except Exception as error:  # An object may refuse in any way that it likes.
                raise _refusal(name, error, pickler.used | copy.added(), new_pickler) from None
            if len(copy.added()) <= size:
                break
            size = len(copy.added())
            state = ModuleState(
                root, importable if with_globals else {}, of_session, pickler.imported, pickler.codes
            )
            classes = [*pickler.classes, *state.classes] if "__subclasses__" in state.names else []
            looked_up = _looked_up(pickler, new_pickler, importable)
            copy = _Copy(subclasses_of(classes), function, looked_up, state.values())
            edited = state.edited_modules()
        used = {name: function, **pickler.used, **copy.added()}
        parts = {key: _describe(value, new_pickler()) for key, value in sorted(used.items())}
    modules = sorted(pickler.module_names - {*of_session, "__main__"})
    text = _MODULE.format(
        name=name,
        parts=parts,
        imports="".join(
            f"    import {each}\n" for each in modules if all(map(str.isidentifier, each.split(".")))
        ),
        python=captured.PYTHON if pickler.codes else "",
        pickled=base64.b64encode(pickler.data.getvalue()).decode(),
    )
    return Capture(text, bool(pickler.codes), edited)


def describe_changes(old: bytes, new: bytes) -> list[str]:
    """Say which functions, classes and globals differ between two of these modules."""
    before, after = (
        ast.literal_eval(text.decode().split("\n")[4].partition(" = ")[2]) for text in (old, new)
    )
    changed = [
        f"{name} changed"
        if "#" in (before[name][0], after[name][0])
        else f"{name} {before[name]} -> {after[name]}"
        for name in after
        if before.get(name, after[name]) != after[name]
    ]
    added = [f"{name} added" for name in after if name not in before]
    return changed or added + [f"{name} removed" for name in before if name not in after]


def _looked_up(
    pickler: SessionPickler, new_pickler: Callable[[], SessionPickler], importable: Container[str]
) -> list[tuple[FunctionType, dict[str, Any]]]:
    """Return the globals that the copied functions may read by a name in a text."""

    def may_serve_a_game(value: Any, *, is_named: bool) -> bool:
        """Leave out the session's plots, results and connections."""
        trial = new_pickler()
        try:
            trial.dump(value)
        except Exception:
            return False
        return is_named or all(
            module in importable
            or module.partition(".")[0] in (*sys.stdlib_module_names, "numpy", "cloudpickle")
            or module.startswith("steelyard.sims")
            or module in pickler.module_names - {"steelyard"}
            for module in trial.module_names
        )

    readers: dict[int, list[FunctionType]] = {}  # by their globals
    for function in pickler.functions:
        readers.setdefault(id(function.__globals__), []).append(function)
    found = []
    for functions in readers.values():
        codes = [function.__code__ for function in functions]
        named = {name for code in codes for name in names_for_pandas(code)}
        if opens_any := any(map(opens_any_global, codes)):
            named |= words_in(text for code in codes for text in texts_of(code))
            named |= words_in(pickler.used.values())
        names = {
            name: value
            for name, value in public_globals(functions[0].__globals__)
            if name in named or (opens_any and not isinstance(value, str | bytes))  # A text may be a secret.
            if may_serve_a_game(value, is_named=name in named)
        }
        found += [(functions[0], names)] if names else []
    return found


def _describe(value: Any, pickler: SessionPickler) -> str:
    """Return a short value as it is written, or else # and a hash. A function's is of its own code alone."""
    if isinstance(value, int | float | str | None) and len(repr(value)) <= _LONGEST_SHOWN_VALUE:
        if not (isinstance(value, str) and os.path.isabs(value)):
            return repr(value)
    if isinstance(value, functools._lru_cache_wrapper):
        value = value.__wrapped__
    is_copied = isinstance(value, FunctionType) and pickler.reducer_override(value) is not NotImplemented
    is_own_code = is_copied and is_users_file(value.__code__.co_filename)
    pickler.dump((value.__code__, value.__defaults__, value.__kwdefaults__) if is_own_code else value)
    return f"#{digest(pickler.data.getvalue())}"


def _refusal(
    name: str, error: Exception, used: dict[str, Any], new_pickler: Callable[[], SessionPickler]
) -> InputError:
    """Find the value that cannot be copied. It is the last that fails, since those before it lead to it."""
    culprit = "something"
    for key, value in used.items():
        try:
            new_pickler().dump(value)
        except Exception:
            culprit = key
    return InputError(
        f"{name} uses {culprit}, which cannot be copied to the processes that play ({error}). "
        "Make it inside the function, or put the function in a file of its own and import it."
    )
