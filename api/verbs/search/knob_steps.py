"""Plays each cell beside copies of it with one knob moved a step, and compares them game by game."""

import contextlib
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from steelyard.core.errors import InputError
from steelyard.core.wording import some
from steelyard.experiments.changes.knobs import (
    Knob,
    Number,
    Params,
    every_number,
    read_knobs,
    value_in,
    with_value,
)
from steelyard.experiments.experiment import Experiment, Variant
from steelyard.experiments.planning.plan import SweepPlan
from steelyard.experiments.spec import MAX_CELLS
from steelyard.results.analysis.diff.pairing import differences, pair_cells
from steelyard.results.analysis.overview import problems, rare_value_warnings, unrepeatable_warnings
from steelyard.results.analysis.tuning import Sensitivity, SensitivityRow, save_sensitivity
from steelyard.results.runs.run import Run
from steelyard.results.stats.differences import CHANGES, bonferroni, judge_change
from steelyard.verbs.gates import require_complete
from steelyard.verbs.search.variants import Variants
from steelyard.workers.runner import Runner


class _KnobStep(NamedTuple):
    """One knob moved by one step in one cell, and the cell's parameters after the move."""

    knob: str
    cell: int  # This is a place in the sweep.
    old: Number
    new: Number
    params: Params


class _CellPair(NamedTuple):
    """A step, with the numbers in the run of the cells without it and with it."""

    sweep_plan: SweepPlan
    step: _KnobStep
    base: int
    head: int


def measure_steps(runner: Runner, experiment: Experiment) -> Sensitivity:
    variants = Variants(runner, experiment)
    sweep_plans = variants.plan.sweep_plans
    knobs = read_knobs(experiment, sweep_plans) if experiment.spec.tune else every_number(sweep_plans)
    size = sum(len(knob.slots) for knob in knobs)
    if size > MAX_CELLS:
        raise InputError(f"{experiment.shown}: its knobs make {size:,} cells. Name fewer under [tune].")
    cells, pairs = _lay_out(variants, knobs)
    if not pairs:
        raise InputError(f"{experiment.shown}: no numeric parameter can move. Name a knob under [tune].")
    trials = {sweep.name: sweep.trials for sweep in variants.plan.manifest.sweeps}
    run = variants.play(cells, trials, "sensitivity")
    failed = {failure.cell for failure in run.manifest.failures}
    pairs = [pair for pair in pairs if failed.isdisjoint((pair.base, pair.head))]
    if run.manifest.stopped or not pairs:
        require_complete(run)
    result = _describe(run, knobs, _ranked(_rows(run, pairs)))
    save_sensitivity(run, result)
    return result


def _lay_out(variants: Variants, knobs: Sequence[Knob]) -> tuple[dict[str, list[Variant]], list[_CellPair]]:
    """Return the cells to play in each sweep, the unchanged ones first, and the pairs to compare."""
    cells: dict[str, list[Variant]] = {}
    pairs = []
    number = itertools.count()
    for sweep_plan in variants.plan.sweep_plans:
        steps = _steps(variants, sweep_plan, knobs)
        mine = cells[sweep_plan.sweep.name] = []
        bases = {}
        for place in sorted({step.cell for step in steps}):
            cell = sweep_plan.cells[place]
            mine.append(Variant(cell.labels | {"change": "none"}, cell.params))
            bases[place] = next(number)
        for step in steps:
            labels = sweep_plan.cells[step.cell].labels | {"change": f"{step.knob} = {step.new}"}
            mine.append(Variant(labels, step.params))
            pairs.append(_CellPair(sweep_plan, step, bases[step.cell], next(number)))
    return cells, pairs


def _describe(run: Run, knobs: Sequence[Knob], rows: list[SensitivityRow]) -> Sensitivity:
    measured = dict.fromkeys(row["knob"] for row in rows)
    active = {row["knob"] for row in rows if row["flipped"]}
    notes = problems(run) + unrepeatable_warnings(run.manifest) + rare_value_warnings(run)
    if stuck := [name for name in dict.fromkeys(knob.name for knob in knobs) if name not in measured]:
        notes.append(f"Not measured, since no step could be played: {some(stuck, 20)}.")
    return Sensitivity(
        run=run.id,
        status=run.status,
        name=run.manifest.name,
        rows=rows,
        inert=[name for name in measured if name not in active],
        notes=notes,
        confidence=run.manifest.confidence,
    )


def _steps(variants: Variants, sweep_plan: SweepPlan, knobs: Sequence[Knob]) -> list[_KnobStep]:
    """Choose a step for each knob and cell: up, or down where the range or the model forbids that."""
    options = []
    for knob in knobs:
        for cell, (_, params) in enumerate(sweep_plan.cells):
            if slots := knob.slots.get((sweep_plan.sweep.name, cell)):
                for new in knob.one_step(old := value_in(params, slots[0])):
                    with contextlib.suppress(ValueError):
                        options.append(
                            _KnobStep(knob.name, cell, old, new, with_value(sweep_plan, params, slots, new))
                        )
    refused = variants.refused(sweep_plan, [step.params for step in options])
    chosen: dict[tuple[str, int], _KnobStep] = {}
    for place, step in enumerate(options):
        if place not in refused:
            chosen.setdefault((step.knob, step.cell), step)
    return list(chosen.values())


def _rows(run: Run, pairs: Sequence[_CellPair]) -> Iterator[SensitivityRow]:
    """Yield a row for each pair and metric. `_ranked` fills in the ranks."""
    paired = pair_cells(run, run, [(pair.base, pair.head) for pair in pairs])
    flipped = paired.up + paired.down + paired.gained + paired.lost
    found = differences(paired, bonferroni(run.manifest.confidence, int((paired.n > 0).sum())))
    verdicts = judge_change(found.low, found.high, 0, flipped == 0)
    for place, metric in np.argwhere(paired.n + flipped > 0).tolist():
        sweep_plan, step, base_cell, _ = pairs[place]
        index = place, metric
        yield SensitivityRow(
            sweep=sweep_plan.sweep.name,
            cell=base_cell,
            labels=sweep_plan.cells[step.cell].labels,
            knob=step.knob,
            value=step.old,
            step=_size(step),
            metric=paired.metrics[metric],
            rate=bool(paired.rate[index]),
            n=int(paired.n[index]),
            planned_trials=sweep_plan.sweep.trials,
            base=_finite(paired.base[index]),
            head=_finite(paired.head[index]),
            delta=_finite(found.delta[index]),
            low=_finite(found.low[index]),
            high=_finite(found.high[index]),
            flipped=int(flipped[index]),
            verdict=CHANGES[verdicts[index]],
            rank=0,
        )


def _size(step: _KnobStep) -> Number:
    """Subtract in decimal, so that the step from 0.2 to 0.3 is exactly 0.1."""
    number_type = type(step.new - step.old)
    return number_type(Decimal(str(step.new)) - Decimal(str(step.old)))


def _finite(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None


def _ranked(rows: Iterable[SensitivityRow]) -> list[SensitivityRow]:
    """Group the rows by sweep and metric, the largest effect first, and rank them within each cell."""
    groups = defaultdict(list)
    for row in rows:
        groups[row["sweep"], row["metric"]].append(row)
    ranked = [row for group in groups.values() for row in sorted(group, key=lambda r: -abs(r["delta"] or 0))]
    seen = Counter[tuple[int, str]]()
    for row in ranked:
        seen[row["cell"], row["metric"]] += 1
        row["rank"] = seen[row["cell"], row["metric"]]
    return ranked
