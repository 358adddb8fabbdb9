"""Plays a stored run again with a few values changed. It plays the run's snapshot, not the user's files."""

import contextlib
import os
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

from steelyard.core.errors import InputError
from steelyard.core.wording import label
from steelyard.experiments.changes.knob_names import matches, written_knobs
from steelyard.experiments.changes.stored import StoredExperiment
from steelyard.experiments.experiment import parse_overrides
from steelyard.experiments.planning.entries import entry_param, leaves
from steelyard.experiments.planning.plan import Plan
from steelyard.experiments.tables.numbers import is_percent
from steelyard.results.format.manifest import Manifest, SweepRecord
from steelyard.results.runs.run import Run
from steelyard.results.store import Store
from steelyard.sims.params import Param, percent
from steelyard.workers.progress import Progress
from steelyard.workers.runner import Runner

_SAMPLED_CELLS = 200
_MOST_ENTRIES = 500  # A larger dict or list is offered only as a whole.


class Adjustable(NamedTuple):
    """A parameter, an entry of one, or a value in a table, that `--set` can change."""

    param: Param  # For a table's value, this is the parameter that it fills.
    now: str  # This is the value as text. It is empty if the value differs from cell to cell.
    axis_of: list[str]  # These sweeps vary it. There, one value takes the axis's place.
    knob: bool  # The spec lists it under [tune].

    def meant(self, typed: str) -> str:
        """Return what is typed for it as `--set` must have it.

        Where it is now a percentage, "80" means 80%, as in a spreadsheet. A number below 1 is a share.
        """
        if not is_percent(self.now) or self.param.kind == "int":
            return typed
        if typed.startswith("["):
            return re.sub(r'"[^"]*"|[^][,\s]+', lambda item: _quoted(_as_percent(item[0])), typed)
        return _as_percent(typed)


def _as_percent(typed: str) -> str:
    share = percent(f"{typed}%")
    if share is None or share == 0:
        return typed
    return f"{typed}%" if abs(share) >= 0.01 else f"{Decimal(typed).scaleb(2):f}%"


def _quoted(item: str) -> str:
    return f'"{item}"' if is_percent(item) else item


def adjustables_of(run: Run) -> dict[str, Adjustable]:
    """Return by name the tables' values that some parameter reads, then the parameters. No game code runs."""
    stored, sweeps = StoredExperiment(run), run.manifest.sweeps
    knobs = [name for name, _ in written_knobs(stored.spec.tune)]
    params = {p["name"]: Param.from_json(p) for sweep in sweeps for p in sweep.params}
    found: dict[str, tuple[Param, str]] = {}
    for table in map(stored.table, stored.tables):
        readers = {
            column: table.request.param(table.header(column)) or _undeclared(column, params)
            for column in table.columns
        }
        for row, entries in table.contents().rows.items():
            for column, entry in entries.items():
                if (param := readers[column]) and entry.text != row:
                    name = f"{table.name}.{row}.{column}"
                    found[name] = param, label(run.manifest.overrides.get(name, entry.text))
    for name, param, value in _values(run, params, stored.tables):
        if param.kind not in ("table", "path"):
            now = label(value)
            found[name] = param, now if found.get(name, (param, now))[1] == now else ""
    return {
        name: Adjustable(
            param,
            now,
            [sweep.name for sweep in sweeps if name in sweep.axes],
            any(matches(knob, name) for knob in knobs),
        )
        for name, (param, now) in found.items()
    }


def _undeclared(column: str, params: Mapping[str, Param]) -> Param | None:
    """Return the parameter that a model which declares none has gained from a column."""
    gained = (param for param in params.values() if param.kind == "any")
    return next((param for param in gained if param.name.endswith(f".{column}")), None)


def _values(
    run: Run, params: Mapping[str, Param], tables: Container[str]
) -> Iterator[tuple[str, Param, Any]]:
    """Yield the name, the parameter and the value of all that a sample of the run's cells hold."""
    cells = (run.params(cell) for sweep in run.manifest.sweeps for cell in _sample(sweep))
    values = {(name, label(value)): value for cell in cells for name, value in cell.items() if name in params}
    for (name, _), value in values.items():
        yield name, params[name], value
        entries = list(leaves(name, value)) if name not in tables else []
        # The rows that a table gives are offered by the table's own names.
        is_of_table = params[name].kind == "table" and value != params[name].default
        for entry_name, path, entry in entries if len(entries) <= _MOST_ENTRIES and not is_of_table else ():
            if path:
                yield entry_name, entry_param(params[name], value, path), entry


def _sample(sweep: SweepRecord) -> list[int]:
    """Return some cells of the sweep. The stride is a prime, so that it meets many values of each axis."""
    return [sweep.first + i * 1_000_003 % sweep.size for i in range(min(sweep.size, _SAMPLED_CELLS))]


def what_if(
    run: Run,
    changes: Mapping[str, str],
    *,
    trials: int | None = None,
    engine: str = "auto",
    store: str | os.PathLike[str] | Store | None = None,
    progress: Progress | None = None,
) -> Run:
    """Play the run with `changes`, which are written as for `--set`. The seed stays, so the two runs pair.

    It is safe to repeat: if these changes were played before, that run is finished and returned.
    """
    if not changes:
        raise InputError("Nothing is changed yet. Choose a value, and type what it should be.")
    if run.status != "complete":
        raise InputError(f"Run {run.id} is {run.status}, so there is nothing to hold a change against yet.")
    experiment = StoredExperiment(run).experiment
    changed = {name: parse_overrides(f"value={text}")["value"] for name, text in changes.items()}
    experiment = replace(
        experiment,
        overrides=experiment.overrides | changed,
        trials=trials or experiment.trials,
        # Runs that `compare`, `history` and their like made were planned leniently.
        lenient=run.manifest.as_written and run.manifest.purpose != "run",
    )
    with Runner(store, engine=engine, progress=progress) as runner:
        plan = runner.planner(experiment.source).with_plan(experiment, lambda plan: plan)
        _refuse_overridden(plan, changed)
        if earlier := _played_before(runner.store.runs(), run, plan.manifest):
            with contextlib.suppress(InputError):  # It cannot go on, or someone else is playing it.
                return earlier if earlier.status == "complete" else runner.resume(earlier)
        return runner.run(experiment, "what_if")


def _refuse_overridden(plan: Plan, names: Iterable[str]) -> None:
    """Raise InputError if one of the names is a table's value that reaches no cell."""
    for name in names:
        address = plan.sweep_plans[0].param_names.address(name)
        slots = (slot for each in plan.sweep_plans for cell in each.sweep_cells.slots for slot in cell)
        if address and not any(slot.source == ".".join(address) for slot in slots):
            raise InputError(
                f"{name} would change nothing: no cell uses that row, or another change or the spec "
                f"gives {address.column} its value in every cell. Clear this change, or the other."
            )


def _played_before(runs: Iterable[Run], base: Run, planned: Manifest) -> Run | None:
    """Return a what-if since `base` that has its files and seed, with the planned changes and games."""
    ours = base.manifest
    wanted = ours.spec, ours.files, ours.seed, planned.overrides, planned.trials
    for run in runs:
        theirs = run.manifest
        is_whole = not (theirs.failures or theirs.pruned)
        if theirs.purpose == "what_if" and theirs.created > ours.created and is_whole:
            if (theirs.spec, theirs.files, theirs.seed, theirs.overrides, theirs.trials) == wanted:
                return run
    return None
