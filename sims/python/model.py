"""Reads what a Python function declares as a model, and plays it. This also runs in a game's own Python."""

from __future__ import annotations

import copy
import inspect
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

from steelyard.core.metrics import MetricKind
from steelyard.sims.clock import IDLE, TRIAL
from steelyard.sims.declarations import is_built_in, options_of
from steelyard.sims.game_log import recording
from steelyard.sims.params import ModelInfo, nest
from steelyard.sims.python.call_graph import call_graph, shared_global
from steelyard.sims.python.classes import hints_of, is_group
from steelyard.sims.python.compatibility import IS_PYPY
from steelyard.sims.python.declared_kinds import declared_kinds, is_text
from steelyard.sims.python.failures import explain
from steelyard.sims.python.generators import generator_maker, seed_globals
from steelyard.sims.python.narration import narration
from steelyard.sims.python.param_tree import ParamGroup, Paths, read_group, unwrap
from steelyard.sims.python.prepare import Preparation
from steelyard.sims.python.result_fields import as_metrics
from steelyard.sims.python.sharing.supply import ParamSupply

if IS_PYPY:
    from steelyard.sims.python.pypy_rng import WordRng as Rng
else:
    from steelyard.sims.rng import Rng  # type: ignore[assignment]


class Trials(NamedTuple):
    """Consecutive trials of one cell."""

    names: Sequence[str]
    values: Sequence[Any]
    seed: int
    start: int
    small_seeds: Sequence[int]  # Each trial has one of 31 bits, for generators other than `Rng`.


class Games(NamedTuple):
    """The results of trials in order, up to the first that failed."""

    results: list[dict[str, Any]]
    failure: str = ""
    log: Sequence[str] = ()


class PythonModel:
    """Wraps a model's function. It raises ValueError, with the cure, if the function has the wrong form."""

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
        self.generator = generator_maker(dice)
        cls = unwrap(hints.get(positional[0].name, dict))[0]
        if cls in (int, float, bool, str):
            raise ValueError("a model's first argument holds all its parameters. Gather them in a NamedTuple")
        self.param_tree: ParamGroup | None = read_group(cls, paths or Paths()) if is_group(cls) else None
        self.result_class = unwrap(hints.get("return"))[0]
        self._preparation = _preparation_for(function)
        params = tuple(leaf.param for leaf in self.param_tree.leaves()) if self.param_tree else ()
        module = sys.modules.get(getattr(function, "__module__", ""))
        self._supply = ParamSupply(function, self.param_tree, self.build)
        self.info = ModelInfo(
            params=params,
            metrics=declared_kinds(self.result_class),
            open=self.param_tree is None,
            checked=self.options.check is not None or bool(self.param_tree and self.param_tree.may_refuse),
            doc=inspect.cleandoc(getattr(module, "__doc__", None) or function.__doc__ or ""),
        )

    def build(self, names: Sequence[str], values: Sequence[Any]) -> Any:
        """Return the parameters in the game's own class, or in nested dicts if it declares none."""
        if self.param_tree:
            return self.param_tree.build(values)
        return nest(dict(zip(names, copy.deepcopy(values))))

    def refusal(self, names: Sequence[str], values: Sequence[Any]) -> str | None:
        """Return why the model calls a cell impossible, or None if it does not."""
        try:
            params = self.build(names, values)
            if self.options.check:
                self.options.check(params)
        except Exception as error:
            return str(error) if isinstance(error, ValueError) else explain(error)
        return None

    def play(self, trials: Trials, clock: Any) -> Games:
        """Play trials, and keep the number of the one in hand on the clock."""
        while True:
            games = self._play(trials, clock)
            clock[TRIAL] = IDLE
            if self._supply.review(trials.values, len(games.results), failed=bool(games.failure)):
                return games

    def replay(self, trials: Trials, clock: Any, narrated: bool) -> Games:
        """Play one trial with its log. If `narrated`, that also gets what the game prints."""
        with recording() as lines, narration(lines) if narrated else nullcontext():
            games = self._play(trials, clock)
        clock[TRIAL] = IDLE
        self.detect_prepared_change()
        return games._replace(log=lines)

    def _play(self, trials: Trials, clock: Any) -> Games:
        names, values, seed, start, small_seeds = trials
        function, generator, takes_rng = self.function, self.generator, self.takes_rng
        results = []
        try:
            seed_globals(0)
            prepared = self.prepared(names, values)
            params = self._supply.maker(names, values, len(small_seeds))
            for trial, small_seed in enumerate(small_seeds, start):
                clock[TRIAL] = trial
                seed_globals(small_seed)
                if takes_rng:
                    rng = generator(small_seed) if generator else Rng(seed, trial)
                    result = function(params(), rng, *prepared)
                else:
                    result = function(params())
                results.append(as_metrics(result))
        except (Exception, SystemExit) as error:
            return Games(results, explain(error))
        return Games(results)

    def prepared(self, names: Sequence[str], values: Sequence[Any]) -> tuple[Any, ...]:
        """Return the arguments that follow `rng`: the result of `prepare` if there is one, or else none."""
        if self._preparation is None:
            return ()
        return (self._preparation.result(lambda: self.build(names, values), dict(zip(names, values))),)

    def detect_prepared_change(self) -> bool:
        """Return whether a game has changed a result of `prepared`. From then on, each is a new copy."""
        return self._preparation is not None and self._preparation.detect_change()

    @property
    def returns_bare_value(self) -> bool:
        """Return whether the function is declared to return one bool, number or text, with no name."""
        return bool(MetricKind.of_python_type(self.result_class)) or is_text(self.result_class)

    @property
    def copies_prepared(self) -> bool:
        return self._preparation is not None and self._preparation.copies


def _preparation_for(function: Callable[..., Any]) -> Preparation | None:
    prepare = options_of(function).prepare
    if not prepare:
        return None
    # A `prepare` that works by setting globals has to run again whenever another cell has run it.
    sets_global = shared_global(call_graph(prepare), call_graph(function))
    return Preparation(prepare, watch=not is_built_in(function), capacity=1 if sets_global else 8)
