"""A Python function as a model: what it declares, and the arguments it is called with."""

import copy
import inspect
import random
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from steelyard.sims.declarations import is_built_in, options_of
from steelyard.sims.params import ModelInfo, nest
from steelyard.sims.python.call_graph import assigned_global, reach
from steelyard.sims.python.classes import declared_fields, hints_of, is_group, is_named_tuple
from steelyard.sims.python.outcomes import check_names
from steelyard.sims.python.param_tree import ParamGroup, Paths, read_group, unwrap
from steelyard.sims.python.prepare import Preparation

_METRIC_KINDS = {bool: "bool", int: "int", float: "float"}
_GENERATORS: dict[type, Callable[[int], Any]] = {
    random.Random: lambda seed: random.Random(seed + 2**32),  # not the stream of the global one
    np.random.Generator: np.random.default_rng,
}


class PythonModel:
    """Raises ValueError, with the cure, if `function` does not have the form of a model."""

    def __init__(self, function: Callable[..., Any], paths: Paths | None = None) -> None:
        self.function = function
        self.options = options_of(function)
        arguments = list(inspect.signature(function).parameters.values())
        wanted = 3 if self.options.prepare else 2
        positional = [a for a in arguments if a.kind in (a.POSITIONAL_ONLY, a.POSITIONAL_OR_KEYWORD)]
        needed = [
            a for a in arguments if a.default is a.empty and a.kind not in (a.VAR_POSITIONAL, a.VAR_KEYWORD)
        ]
        if len(needed) > wanted or len(positional) < (3 if self.options.prepare else 1):
            form = "(p, rng, prepared)" if self.options.prepare else "(p, rng) or (p)"
            raise ValueError(
                f"a model takes {form}, where p holds all its parameters. Wrap it in such a function"
            )
        # A second argument with a default of its own, such as verbose=False, is not asking for the dice.
        self.takes_rng = len(positional) > 1 and (positional[1] in needed or positional[1].name == "rng")
        hints = hints_of(function)
        dice = unwrap(hints.get(positional[1].name))[0] if self.takes_rng else None
        # A game that asks for one of the usual generators gets that, made from the trial's 31-bit seed.
        self.generator = _GENERATORS.get(dice) if isinstance(dice, type) else None
        cls = unwrap(hints.get(positional[0].name, dict))[0]
        if cls in (int, float, bool, str):
            raise ValueError("a model's first argument holds all its parameters. Gather them in a NamedTuple")
        self.shape: ParamGroup | None = read_group(cls, paths or Paths()) if is_group(cls) else None
        self.result_class = unwrap(hints.get("return"))[0]
        prepare, watch = self.options.prepare, not is_built_in(function)
        # A `prepare` that works by setting globals has to run again whenever another cell has run it.
        self._global = assigned_global(prepare, function)
        self._preparation = Preparation(prepare, watch, 1 if self._global else 8) if prepare else None
        params = tuple(leaf.param for leaf in self.shape.leaves()) if self.shape else ()
        module = sys.modules.get(getattr(function, "__module__", ""))
        self.info = ModelInfo(
            params=params,
            metrics=_declared_metrics(self.result_class),
            open=self.shape is None,
            checked=self.options.check is not None or bool(self.shape and self.shape.obstacle),
            doc=inspect.cleandoc(getattr(module, "__doc__", None) or function.__doc__ or ""),
            reason=self._obstacle(),
        )

    def build(self, names: Sequence[str], values: Sequence[Any]) -> Any:
        """The parameters as the game takes them: its own class, or nested dicts if it declares none."""
        return self.shape.build(values) if self.shape else nest(dict(zip(names, copy.deepcopy(values))))

    def check(self, names: Sequence[str], values: Sequence[Any]) -> None:
        params = self.build(names, values)
        if self.options.check:
            self.options.check(params)

    def prepared(self, names: Sequence[str], values: Sequence[Any]) -> tuple[Any, ...]:
        """The arguments after `rng`: the result of `prepare`, or none."""
        if self._preparation is None:
            return ()
        return (self._preparation.result(lambda: self.build(names, values), dict(zip(names, values))),)

    def spoilt(self) -> bool:
        """Whether play has changed a result of `prepared`. From then on, each is a new copy."""
        return self._preparation is not None and self._preparation.spoilt()

    @property
    def copies_prepared(self) -> bool:
        return self._preparation is not None and self._preparation.copies

    def _obstacle(self) -> str:
        if not self.options.compile:
            return "it asks for compile=False"
        if not inspect.isfunction(self.function):
            return "it is not a plain function"
        if obstacle := reach(self.function).obstacle:
            return obstacle
        if self._global:  # compiled code would keep its first value for every cell
            return f"its prepare sets the global {self._global}. Return the value instead"
        if self.shape is None:
            return "its parameters have no class. Annotate the first argument with a NamedTuple"
        if self.generator:
            return "its second argument is another library's generator. Take a steelyard.sims.Rng"
        if not self.takes_rng:
            return "it takes no rng. Add it as the second argument"
        if self.result_class is not None and not is_named_tuple(self.result_class):
            bare = self.result_class in (bool, int, float)
            return self.shape.obstacle or ("" if bare else "its result is not a NamedTuple. Return one")
        return self.shape.obstacle


def _declared_metrics(cls: Any) -> dict[str, str]:
    """Empty unless every metric has a declared type; the rest are learnt from play."""
    if not is_group(cls):
        return {}
    fields = declared_fields(cls)
    check_names(list(fields))
    kinds = {name: _METRIC_KINDS.get(unwrap(hint)[0], "") for name, (hint, _) in fields.items()}
    return kinds if all(kinds.values()) else {}
