"""Keeps what is known of a game while it is translated: its calls, their variables, and its obstacles.

Each chain of calls has a frame of its own, so a helper that is given ints in one place and floats in another
is judged twice. The game is walked again and again, and types only widen, until a walk changes none.
"""

import ast
import enum
import hashlib
import itertools
import linecache
import math
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from steelyard.core.code_hash import is_our_code
from steelyard.sims.compiler.definitions import Definition
from steelyard.sims.compiler.operations import CURES, DTYPE
from steelyard.sims.compiler.statements import Line, Statements, Variables
from steelyard.sims.compiler.value_types import NOTHING, Known, ListOf, Type, join, only, type_of
from steelyard.sims.compiler.values import NO_VALUE, Value

UNASSIGNED = Known("unassigned")
KEPT = "steelyard_kept_"  # The names that translated code assigns by := begin with this.
_MOST_FRAMES = 5000
_QUOTED_CHARACTERS = 60
_global_numbers = itertools.count()
_class_names: dict[type, str] = {}


class Obstacle(NamedTuple):
    """Something in a game that is not on the list of operations."""

    file: str
    line: int
    source: str
    words: str

    @property
    def cure(self) -> str:
        return next(cure for pattern, cure in CURES.items() if re.search(pattern, self.words))


class TranslatedFunction(NamedTuple):
    file: str
    title: str  # This is the name that the game gave it.
    lines: tuple[Line, ...]  # The first holds its arguments.
    inline: bool

    @property
    def name(self) -> str:
        """Its name in translated code, which it shares with every function of the same code and globals."""
        return "f" + hashlib.sha256(repr(self).encode()).hexdigest()[:16]


class Program:
    """The whole of one game. With `checked`, its arithmetic is guarded too."""

    def __init__(self, checked: bool) -> None:
        self.checked = checked
        self.changed = False
        self.frames = 0
        self.obstacles: list[Obstacle] = []
        self.functions: dict[str, TranslatedFunction] = {}
        self.globals: dict[str, Any] = {}
        self._constants: dict[int, tuple[Any, Value]] = {}

    def begin_walk(self) -> None:
        self.changed, self.obstacles, self.functions = False, [], {}

    def widen(self, known: Type, found: Type) -> Type:
        """Return the two types joined, and note whether that makes another walk necessary."""
        wider = join(known, found)
        self.changed |= wider != known
        return wider

    def constant(self, value: Any) -> Value:
        if id(value) not in self._constants:  # The value is kept, so that no other gets its id.
            self._constants[id(value)] = value, Value(type_of(value, writable=False), self._spell(value))
        return self._constants[id(value)][1]

    def refer(self, value: Any) -> str:
        """Return a name by which translated code can use `value`. Only a class keeps it across games."""
        name = f"g{next(_global_numbers)}"
        if isinstance(value, type):
            name = _class_names.setdefault(value, name)
        self.globals[name] = value
        return name

    def _spell(self, value: Any) -> str:
        if isinstance(value, enum.IntEnum):
            value = int(value)
        if (
            value is None
            or type(value) in (bool, int, str)
            or (type(value) is float and math.isfinite(value))
        ):
            return f"({value!r})" if repr(value)[0] == "-" else repr(value)
        [form] = type_of(value, writable=False)
        if not isinstance(form, Known):
            return self.refer(value)
        if DTYPE(form):
            return "np." + {int: "int64", float: "float64", bool: "bool_"}.get(value, value.__name__)
        return "0"  # Calls are resolved while translating, so a function's value is never needed.


class Frame:
    """One function, as it is called from one place."""

    def __init__(
        self, program: Program, definition: Definition, caller: "tuple[Frame, ast.AST] | None"
    ) -> None:
        self.program, self.definition, self._caller = program, definition, caller
        self.name = ""
        self.variables: Variables = {}
        self.loop_starts: dict[ast.AST, dict[str, Type]] = {}
        self.may_be_unassigned: set[str] = set()
        self._is_stand_in = is_our_code(Path(definition.file))
        self._result = NOTHING
        self._callees: dict[tuple[Any, ...], Frame] = {}
        self._lists: dict[ast.AST, ListOf] = {}
        self._calls: Counter[tuple[Any, ...]] = Counter()
        self._temporaries = 0
        program.frames += 1

    def translate(self, arguments: Mapping[str, Type]) -> Type:
        """Walk the function once with arguments of these types, and return the type of its result."""
        definition, tree = self.definition, self.definition.tree
        self.variables = dict.fromkeys(definition.locals, only(UNASSIGNED)) | dict(arguments)
        self._calls, self._temporaries = Counter(), 0
        body = Statements(self)
        body.function(tree)
        signature = ", ".join(f"v_{name}" for name in definition.arguments)
        flags = [Line(tree.lineno, 1, f"has_{name} = False") for name in sorted(self.may_be_unassigned)]
        lines = (Line(tree.lineno, 0, signature), *flags, *body.lines)
        function = TranslatedFunction(definition.file, tree.name, lines, self._is_stand_in and len(lines) < 3)
        self.name = function.name
        self.program.functions[self.name] = function
        self._result = self.program.widen(self._result, body.result)
        return self._result

    def callee(self, node: ast.AST, definition: Definition) -> "Frame | None":
        """Return the frame for a call, or None if it is recursive or the game has too many."""
        self._calls[node, definition] += 1  # One piece of syntax may make several, as max(a, b, c) does.
        key = (node, definition, self._calls[node, definition])
        if key not in self._callees:
            if self._is_within(definition) or self.program.frames > _MOST_FRAMES:
                return None
            self._callees[key] = Frame(self.program, definition, (self, node))
        return self._callees[key]

    def _is_within(self, definition: Definition) -> bool:
        return definition is self.definition or bool(self._caller and self._caller[0]._is_within(definition))

    def list_made_at(self, node: ast.AST) -> ListOf:
        return self._lists.setdefault(node, ListOf())

    def read(self, name: str) -> Value:
        known = (self.variables or {}).get(name, NOTHING)
        if UNASSIGNED not in known or not self.program.checked:
            return Value(known - {UNASSIGNED}, f"v_{name}")
        self.program.changed |= name not in self.may_be_unassigned
        self.may_be_unassigned.add(name)
        return Value(known - {UNASSIGNED}, f"assigned(has_{name}, v_{name})")

    def assign_within(self, name: str, value: Value) -> str:
        """Return the code for `name := value`. It sets no flag, so a guard may raise in vain."""
        if self.variables is not None:
            self.variables[name] = value.type
        return f"(v_{name} := {self.keep(value)[0].code})"

    def temporary(self) -> str:
        self._temporaries += 1
        return f"t{self._temporaries}"

    def keep(self, value: Value) -> tuple[Value, Value]:
        """Return the value for a first use, and for later ones that do not compute it again."""
        name = KEPT + self.temporary()
        return Value(value.type, f"({name} := {value.code})"), Value(value.type, name)

    def refuse(self, node: Any, words: str) -> Value:
        """Note an obstacle. One that lies in a stand-in is laid to the line that calls it."""
        if self._is_stand_in and self._caller:
            return self._caller[0].refuse(self._caller[1], words)
        line = linecache.getline(self.definition.file, node.lineno).encode()
        end = node.end_col_offset if node.end_lineno == node.lineno else None
        source = line[node.col_offset : end].decode(errors="replace").strip()
        if len(source) > _QUOTED_CHARACTERS:
            source = source[:_QUOTED_CHARACTERS] + "..."
        self.program.obstacles.append(Obstacle(self.definition.file, node.lineno, source, words))
        return NO_VALUE
