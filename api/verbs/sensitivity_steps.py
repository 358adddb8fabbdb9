"""Plays each cell beside copies of it with one knob moved a step, and compares them game by game."""

import contextlib
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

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
from steelyard.results.reports.run import problems
from steelyard.results.runs.derived import write_finding
from steelyard.results.runs.run import Run
from steelyard.results.stats.differences import CHANGES, bonferroni, judge_change
from steelyard.verbs.gates import require_complete
from steelyard.verbs.search.variants import Variants
from steelyard.workers.runner import Runner

Data = dict[str, Any]


class Step(NamedTuple):
    knob: str
    cell: int  # a place in the sweep
    old: Number
    new: Number
    params: Params


def measure_steps(runner: Runner, experiment: Experiment) -> Data:
    variants = Variants(runner, experiment)
    sweep_plans = variants.plan.sweep_plans
    knobs = read_knobs(experiment, sweep_plans) if experiment.spec.tune else every_number(sweep_plans)
    if (size := sum(len(knob.slots) for knob in knobs)) > MAX_CELLS:
        raise InputError(f"{experiment.shown}: its knobs make {size:,} cells. Name fewer under [tune].")
    steps = {sweep_plan.sweep.name: _steps(variants, sweep_plan, knobs) for sweep_plan in sweep_plans}
    if not any(steps.values()):
        raise InputError(f"{experiment.shown}: no numeric parameter can move. Name a knob under [tune].")
    cells: dict[str, list[Variant]] = {}
    pairs = []
    for sweep_plan in sweep_plans:
        mine, first = steps[sweep_plan.sweep.name], sum(map(len, cells.values()))
        bases = {cell: first + i for i, cell in enumerate(sorted({step.cell for step in mine}))}
        cells[sweep_plan.sweep.name] = [
            *(
                Variant(sweep_plan.cells[c].labels | {"change": "none"}, sweep_plan.cells[c].params)
                for c in bases
            ),
            *(
                Variant(sweep_plan.cells[s.cell].labels | {"change": f"{s.knob} = {s.new}"}, s.params)
                for s in mine
            ),
        ]
        pairs += [(sweep_plan, step, bases[step.cell], first + len(bases) + i) for i, step in enumerate(mine)]
    run = variants.play(
        cells, {sweep_plan.sweep.name: sweep_plan.sweep.trials for sweep_plan in sweep_plans}, "sensitivity"
    )
    failed = {failure.cell for failure in run.manifest.failures}
    pairs = [pair for pair in pairs if failed.isdisjoint(pair[2:])]
    if run.manifest.stopped or not pairs:
        require_complete(run)
    rows = _ranked(list(_rows(run, pairs)))
    measured, active = dict.fromkeys(row["knob"] for row in rows), {r["knob"] for r in rows if r["flipped"]}
    notes = problems(run)
    if stuck := [name for name in dict.fromkeys(knob.name for knob in knobs) if name not in measured]:
        notes.append(f"Not measured, since no step could be played: {some(stuck, 20)}.")
    result: Data = {"run": run.id, "status": run.status, "name": run.manifest.name, "rows": rows}
    result |= {"inert": [name for name in measured if name not in active], "notes": notes}
    result |= {"confidence": run.manifest.confidence}
    write_finding(run, "sensitivity", result)
    return result


def _steps(variants: Variants, sweep_plan: SweepPlan, knobs: Sequence[Knob]) -> list[Step]:
    """A step up, or where the range or the model forbids that, a step down."""
    options = []
    for knob in knobs:
        for cell, (_, params) in enumerate(sweep_plan.cells):
            if slots := knob.slots.get((sweep_plan.sweep.name, cell)):
                for new in knob.one_step(old := value_in(params, slots[0])):
                    with contextlib.suppress(ValueError):
                        options.append(
                            Step(knob.name, cell, old, new, with_value(sweep_plan, params, slots, new))
                        )
    refused = variants.refused(sweep_plan, [step.params for step in options])
    chosen: dict[tuple[str, int], Step] = {}
    for place, step in enumerate(options):
        if place not in refused:
            chosen.setdefault((step.knob, step.cell), step)
    return list(chosen.values())


def _rows(run: Run, pairs: Sequence[tuple[SweepPlan, Step, int, int]]) -> Iterator[Data]:
    paired = pair_cells(run, run, [(base, head) for *_, base, head in pairs])
    flipped = paired.up + paired.down + paired.gained + paired.lost
    found = differences(paired, bonferroni(run.manifest.confidence, int((paired.n > 0).sum())))
    verdicts = judge_change(found.low, found.high, 0, flipped == 0)
    numbers = {
        "base": paired.base,
        "head": paired.head,
        "delta": found.delta,
        "low": found.low,
        "high": found.high,
    }
    for i, m in np.argwhere(paired.n + flipped > 0).tolist():
        sweep_plan, step, *_ = pairs[i]
        size = type(step.new - step.old)(Decimal(str(step.new)) - Decimal(str(step.old)))
        yield (
            {
                "sweep": sweep_plan.sweep.name,
                "cell": pairs[i][2],
                "labels": sweep_plan.cells[step.cell].labels,
            }
            | {"knob": step.knob, "value": step.old, "step": size, "metric": paired.metrics[m]}
            | {"rate": bool(paired.rate[i, m]), "n": int(paired.n[i, m])}
            | {name: float(c[i, m]) if math.isfinite(c[i, m]) else None for name, c in numbers.items()}
            | {"flipped": int(flipped[i, m]), "verdict": CHANGES[verdicts[i, m]]}
        )


def _ranked(rows: list[Data]) -> list[Data]:
    """By sweep and metric, the largest effect first."""
    groups, seen = defaultdict(list), Counter[tuple[int, str]]()
    for row in rows:
        groups[row["sweep"], row["metric"]].append(row)
    ranked = [row for group in groups.values() for row in sorted(group, key=lambda r: -abs(r["delta"] or 0))]
    for row in ranked:
        seen[row["cell"], row["metric"]] += 1
        row["rank"] = seen[row["cell"], row["metric"]]
    return ranked
