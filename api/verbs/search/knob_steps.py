"""Plays each cell beside copies of it with one knob moved a step, and compares them game by game."""

import contextlib
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal

from steelyard.core.errors import InputError
from steelyard.core.members import EVERY, Member, split_name
from steelyard.core.metrics import SHARE
from steelyard.core.wording import some
from steelyard.experiments.changes.knobs import Knob, Number, value_in, with_value
from steelyard.experiments.experiment import Experiment, Variant
from steelyard.experiments.planning.plan import Plan, SweepPlan
from steelyard.experiments.spec import MAX_CELLS
from steelyard.results.analysis.diff.changes import judge_pairs
from steelyard.results.analysis.diff.moments import metrics_of, with_shares_of_never
from steelyard.results.analysis.diff.rows import CellPair, DiffRow
from steelyard.results.analysis.overview import problems, rare_value_warnings, unrepeatable_warnings
from steelyard.results.analysis.tuning import Sensitivity, SensitivityRow, save_sensitivity
from steelyard.results.format.bands import FIELD, Band
from steelyard.results.runs.run import Run
from steelyard.results.stats.intervals import look_alpha
from steelyard.verbs.gates import require_complete
from steelyard.verbs.search.derived_effects import (
    FIELD_SCORE,
    OUTCOMES,
    SEAT_SHARE,
    DerivedEffects,
    bands_of,
    has_derived_figures,
    scores_picks,
    share_family,
)
from steelyard.verbs.search.knob_choice import choose_knobs
from steelyard.verbs.search.steps import Effects, KnobStep, Spot, flipped, most_flipped
from steelyard.verbs.search.variants import Variants
from steelyard.workers.runner import Runner

_SMALL_POINT = 0.01  # This is a point of a small decimal, such as a chance or a rate of growth.


def measure_steps(runner: Runner, experiment: Experiment) -> Sensitivity:
    variants = Variants(runner, experiment)
    knobs, left_out = choose_knobs(experiment, variants.plan)
    size = sum(len(knob.slots) for knob in knobs)
    if size > MAX_CELLS:
        raise InputError(f"{experiment.shown}: its knobs make {size:,} cells. Name fewer under [tune].")
    options = {
        spot: steps
        for sweep_plan in variants.plan.sweep_plans
        for spot, steps in _options(variants, sweep_plan, knobs).items()
    }
    if not options:
        raise InputError(f"{experiment.shown}: no numeric parameter can move. Name a knob under [tune].")
    first_steps = [steps[0] for steps in options.values()]
    run, effects, focus = _play(variants, knobs, first_steps)
    flat = [step.spot for step, rows in effects if not most_flipped(rows, _watched(focus[step.spot.sweep]))]
    if other_way := [step for spot in flat for step in options.get(spot, [])[1:]]:
        earlier = run  # The second run reuses its games, and then holds them all.
        run, effects, focus = _play(variants, knobs, first_steps + other_way)
        runner.store.delete(earlier.id)
    rows = _ranked(_telling_rows(effects, focus))
    result = Sensitivity(
        run=run.id,
        status=run.status,
        name=run.manifest.name,
        rows=rows,
        inert=_inert(effects),
        focus=focus,
        left_out=left_out,
        notes=_notes(variants.plan, run, knobs, effects),
        confidence=run.manifest.confidence,
    )
    save_sensitivity(run, result)
    return result


def _options(variants: Variants, sweep_plan: SweepPlan, knobs: Sequence[Knob]) -> dict[Spot, list[KnobStep]]:
    """Return the steps that the model allows for each knob and cell. The step up comes first."""
    name, steps = sweep_plan.sweep.name, []
    for knob in knobs:
        for cell, (_, params) in enumerate(sweep_plan.cells):
            if slots := knob.slots.get((name, cell)):
                for new in knob.one_step(old := value_in(params, slots[0])):
                    with contextlib.suppress(ValueError):
                        moved = with_value(sweep_plan, params, slots, new)
                        steps.append(KnobStep(Spot(name, cell, knob.name), old, new, moved))
    refused = variants.refused(sweep_plan, [step.params for step in steps])
    options = defaultdict(list)
    for place, step in enumerate(steps):
        if place not in refused:
            options[step.spot].append(step)
    return options


def _play(
    variants: Variants, knobs: Sequence[Knob], steps: Sequence[KnobStep]
) -> tuple[Run, Effects, dict[str, list[str]]]:
    """Play the steps beside their unchanged cells. Return what each did, unless it failed, and the focus."""
    plan, bases = variants.plan, dict[str, dict[int, int]]()
    cells: dict[str, list[Variant]] = {}
    pairs: list[tuple[KnobStep, CellPair]] = []
    number = itertools.count()
    for name, sweep_plan in variants.sweep_plans.items():
        own = [step for step in steps if step.spot.sweep == name]
        places = sorted({step.spot.cell for step in own})
        if own and scores_picks(plan, sweep_plan):
            places = list(range(len(sweep_plan.cells)))
        bases[name] = {place: next(number) for place in places}
        unchanged = (sweep_plan.cells[place] for place in places)
        cells[name] = [Variant(cell.labels | {"change": "none"}, cell.params) for cell in unchanged]
        for step in own:
            labels, base = sweep_plan.cells[step.spot.cell].labels, bases[name][step.spot.cell]
            cells[name].append(Variant(labels | {"change": f"{step.spot.knob} = {step.new}"}, step.params))
            pairs.append((step, CellPair(sweep=name, labels=labels, base_cell=base, head_cell=next(number))))
    trials = {sweep.name: sweep.trials for sweep in plan.manifest.sweeps}
    run = variants.play(cells, trials, "sensitivity")
    failed = {failure.cell for failure in run.manifest.failures}
    pairs = [
        (step, pair) for step, pair in pairs if failed.isdisjoint((pair["base_cell"], pair["head_cell"]))
    ]
    if run.manifest.stopped or not pairs:
        require_complete(run)
    by_cell: dict[int | None, list[DiffRow]] = defaultdict(list)
    parts = 1 + has_derived_figures(plan)  # The cells' metrics and the derived figures share the error.
    metrics = with_shares_of_never(metrics_of(run), run)
    for row in judge_pairs(run, run, [pair for _, pair in pairs], metrics, {}, looks=parts).rows:
        if row["n"] or flipped(row):
            by_cell[row["head_cell"]].append(row)
    derived = DerivedEffects(plan, knobs, run, bases, pairs, by_cell)
    effects = [(step, by_cell[pair["head_cell"]]) for step, pair in pairs]
    effects = derived.added_to(effects, look_alpha(run.manifest.confidence, parts))
    return run, effects, _focus(plan, run, derived, effects)


def _focus(plan: Plan, run: Run, derived: DerivedEffects, effects: Effects) -> dict[str, list[str]]:
    """Return by sweep a matchup's scores and what has a band, or else `win` or the first metric."""
    focus = {}
    for sweep in run.manifest.sweeps:
        sweep_plan = next(each for each in plan.sweep_plans if each.sweep.name == sweep.name)
        measured = {
            name
            for step, rows in effects
            if step.spot.sweep == sweep.name
            for row in rows
            for name in (row["metric"], row["family"])
        }
        scores = [derived.worst_picks.get(sweep.name, FIELD_SCORE), FIELD_SCORE, SEAT_SHARE]
        banded = [_topic(band) for band in bands_of(plan, sweep_plan) if band.stat != FIELD]
        known = measured | {*sweep.fields, *sweep.metrics}
        usual = [name for name in ("win", "winner", *sweep.fields) if name in sweep.fields]
        focus[sweep.name] = [name for name in dict.fromkeys(scores + banded) if name in known] or usual[:1]
    return focus


def _topic(band: Band) -> str:
    """Return the name that rows give to what a band judges, or to all of it if that is a whole family."""
    member = split_name(band.metric)
    name = Member(share_family(member.family), member.key).name if member and band.stat == SHARE else None
    return (name or band.metric).removesuffix(f"[{EVERY}]")


def _watched(topics: Sequence[str]) -> list[str]:
    """Return the metrics in which a step must change a game, in one cell, to move any of these topics."""
    return [*topics, *OUTCOMES] if SEAT_SHARE in topics else list(topics)


def _telling_rows(effects: Effects, focus: dict[str, list[str]]) -> list[SensitivityRow]:
    """Return the rows of one step for each knob and cell: the first, unless only the other does anything."""
    by_spot: dict[Spot, Effects] = defaultdict(list)
    for step, rows in effects:
        by_spot[step.spot].append((step, rows))
    found = []
    for spot, ((step, rows), *other_way) in by_spot.items():
        is_one_way = False
        for other_step, other_rows in other_way:
            sure = [row for row in other_rows if row["verdict"] == "changed"]
            is_flat = not most_flipped(rows)
            is_one_way = most_flipped(sure, None if is_flat else _watched(focus[spot.sweep])) > 0
            if is_one_way or (is_flat and most_flipped(other_rows)):
                step, rows = other_step, other_rows
        found += [_row(step, row, is_one_way) for row in rows]
    return found


def _row(step: KnobStep, row: DiffRow, one_way: bool) -> SensitivityRow:
    """Describe what a step did to one metric. `_ranked` fills in the rank."""
    size = _size(step)
    point = _SMALL_POINT if abs(size) < 1 and abs(step.old) < 10 else 1
    effects = row["delta"], row["low"], row["high"]
    per_point = [None if effect is None else effect * point / size for effect in effects]
    low, high = per_point[1:] if size > 0 else per_point[:0:-1]
    return SensitivityRow(
        sweep=row["sweep"],
        cell=row["base_cell"] or 0,
        labels=row["labels"],
        knob=step.spot.knob,
        value=step.old,
        step=size,
        metric=row["metric"],
        rate=row["rate"],
        n=row["n"] or 0,
        planned_trials=row["planned_trials"],
        base=row["base"],
        head=row["head"],
        delta=row["delta"],
        low=row["low"],
        high=row["high"],
        flipped=flipped(row),
        verdict=row["verdict"],
        rank=0,
        point=point,
        per_point=per_point[0],
        per_point_low=low,
        per_point_high=high,
        one_way=one_way,
        family=row["family"],
        key=row["key"],
        shape=row["shape"],
    )


def _size(step: KnobStep) -> Number:
    """Subtract in decimal, so that the step from 0.2 to 0.3 is exactly 0.1."""
    number_type = type(step.new - step.old)
    return number_type(Decimal(str(step.new)) - Decimal(str(step.old)))


def _inert(effects: Effects) -> list[str]:
    active = {step.spot.knob for step, rows in effects if most_flipped(rows)}
    return list(dict.fromkeys(step.spot.knob for step, _ in effects if step.spot.knob not in active))


def _notes(plan: Plan, run: Run, knobs: Sequence[Knob], effects: Effects) -> list[str]:
    matchups = {each.sweep.name for each in plan.sweep_plans if scores_picks(plan, each)}
    measured = {step.spot.knob for step, _ in effects}
    notes = problems(run) + unrepeatable_warnings(run.manifest) + rare_value_warnings(run)
    if stuck := [knob.name for knob in knobs if knob.name not in measured]:
        notes.append(f"Not measured, since no step could be played: {some(stuck, 20)}.")
    scored = {step.spot.knob for step, rows in effects if any(row["family"] == SEAT_SHARE for row in rows)}
    in_matchups = dict.fromkeys(step.spot.knob for step, _ in effects if step.spot.sweep in matchups)
    if apart := [knob for knob in in_matchups if knob not in scored]:
        notes.append(
            "Measured in single cells but not on the scores, since no one step could be played in all "
            f"their cells: {some(apart, 20)}."
        )
    return notes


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
