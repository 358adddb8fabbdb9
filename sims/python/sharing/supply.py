"""Decides which parts of a cell's parameters its trials share, and which of those are guarded.

Each trial gets parameters that equal newly built ones. A part is built anew only if it cannot be shared. A
guard is dropped once it costs more than putting all its objects back, or is seen to miss a write.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from typing import Any, cast

from steelyard.sims.python.classes import constructor
from steelyard.sims.python.generators import global_states, seed_globals
from steelyard.sims.python.param_tree import Leaf, ParamGroup
from steelyard.sims.python.sharing import guards
from steelyard.sims.python.sharing.bypasses import Bypasses, caches_on_instance, find_bypasses
from steelyard.sims.python.sharing.shared_objects import NotShareable, SharedObjects

Maker = Callable[[], Any]
Builder = Callable[[Sequence[str], Sequence[Any]], Any]

_FEWEST_TRIALS = 4  # Sharing costs about as much as building this many times.
_UNLIKELY_SEED = 1_846_209_753  # A constructor that seeds a generator itself would not choose this.
# These costs only choose between ways that give the same rows, so they may be rough.
_OBJECT_SECONDS, _ENTRY_SECONDS, _GUARD_SECONDS = 3e-7, 5e-9, 6e-7
# Reading from a subclass may add this share to a game's time.
_SLOWER_READS: dict[type, float] = {list: 0.01, dict: 0.15}


class ParamSupply:
    """Supplies the parameters of one model's trials. `build` makes them anew from names and values."""

    _in_use: ParamSupply | None = None

    def __init__(self, game: object, tree: ParamGroup | None, build: Builder) -> None:
        self._game, self._tree, self._build = game, tree, build
        self._released: set[type] = set()  # These kinds have proved better without a guard.
        self._values: Sequence[Any] | None = None  # These are of the cell that is shared.
        self._built: Sequence[Any] | None = None  # A cell that comes again is shared for however few trials.
        self._shared: SharedObjects | None = None
        self._make: Maker = dict
        self._began = 0.0  # This is the CPU time at which the trials in hand began.
        self._may_subclass = True

    def maker(self, names: Sequence[str], values: Sequence[Any], count: int) -> Maker:
        """Return what gives the parameters for each of `count` trials. Call `review` after those."""
        if self._tree and not self._tree.mutable:
            if values is not self._values:
                self._make, self._values = _constant(self._build(names, values)), values
            return self._make
        if not self._shares(values):
            if count < _FEWEST_TRIALS and values is not self._built:
                self._built = values
                return partial(self._build, names, values)
            self._share(names, values)
        assert self._shared
        restore, make = self._shared.restore, self._make
        guards.calls.clear()
        self._began = time.process_time()

        def make_untouched() -> Any:
            restore()
            return make()

        return make_untouched

    def review(self, values: Sequence[Any], count: int, *, failed: bool) -> bool:
        """Return whether `count` trials can be trusted. If not, play them again, now with fewer guards."""
        if not (self._shared and self._shares(values)):
            return True
        seconds, sizes = time.process_time() - self._began, self._shared.guarded_sizes()
        suspects = self._shared.changed_kinds()
        if failed:  # A library may have refused a subclass. If it fails without them too, they come back.
            self._may_subclass, self._values = not self._may_subclass, None
        costly = {kind for kind, size in sizes.items() if _costs_more(kind, size, count, seconds)}
        for kind in suspects | costly:
            self._released.add(kind)
            guards.release(kind)
            self._values = None
        return not suspects and (self._may_subclass or not failed)

    def _shares(self, values: Sequence[Any]) -> bool:
        return ParamSupply._in_use is self and values is self._values

    def _share(self, names: Sequence[str], values: Sequence[Any]) -> None:
        ParamSupply._in_use, self._values = self, None
        self._shared = SharedObjects(self._guard_for)
        if self._tree:
            self._make = self._node_maker(self._tree, dict(zip(names, values)))
        else:
            build = partial(self._build, names, values)
            self._make = self._shared_maker(build) or build
        if list in self._shared.guarded_sizes():
            guards.guard_heaps(self._bypasses.scopes)
        self._values = values

    def _node_maker(self, node: Leaf | ParamGroup, values: dict[str, Any]) -> Maker:
        """Share all of a part of the parameters, or else as many of its own parts as can be."""
        if isinstance(node, Leaf):
            value = values[node.param.name]
            if node.make is None or value is None:
                return _constant(value)
            build = partial(node.make, value)
            return self._shared_maker(build) or build
        if whole := self._shared_maker(
            partial(node.build, [values[leaf.param.name] for leaf in node.leaves()])
        ):
            return whole
        construct = constructor(node.cls)
        parts = {name: self._node_maker(part, values) for name, part in node.fields.items()}
        return lambda: construct(**{name: make() for name, make in parts.items()})

    def _shared_maker(self, build: Maker) -> Maker | None:
        """Return what gives the one shared copy of a value, or None if each trial must build its own."""
        assert self._shared
        seed_globals(_UNLIKELY_SEED)
        before = global_states()
        value = build()
        if global_states() != before:  # Building it rolls dice.
            return None
        try:
            return _constant(self._shared.adopt(value))
        except NotShareable:
            return None

    def _guard_for(self, kind: type) -> type | None:
        """Return the class that reports writes to a kind, or None if the game might write past any."""
        if kind in self._released or kind.__module__ == "numpy":
            return None
        bypasses = self._bypasses
        if issubclass(kind, (list, dict, set)):
            return (
                guards.GUARDED_CONTAINERS.get(kind)
                if self._may_subclass and not bypasses.containers
                else None
            )
        if bypasses.setters:
            return None
        if self._may_subclass and not bypasses.types and guards.can_subclass(kind):
            return guards.guarded_subclass(cast(Hashable, kind))
        return None if bypasses.attribute_dicts or caches_on_instance(kind) else kind

    @cached_property
    def _bypasses(self) -> Bypasses:
        return find_bypasses(self._game)


def _constant(value: Any) -> Maker:
    return lambda: value


def _costs_more(kind: type, size: tuple[int, int], count: int, seconds: float) -> bool:
    """Return whether a guard has cost more than putting back all its objects after each trial would."""
    objects, entries = size
    guarding = guards.calls[kind] * _GUARD_SECONDS + seconds * _SLOWER_READS.get(kind, 0)
    return guarding > count * (objects * _OBJECT_SECONDS + entries * _ENTRY_SECONDS)
