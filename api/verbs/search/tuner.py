"""Takes a tuning from end to end: it searches, confirms on fresh seeds, and says what was found."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from steelyard.core import wording
from steelyard.core.errors import InputError, SteelyardError, at, key_text
from steelyard.experiments.changes.knobs import (
    Knob,
    Number,
    read_knobs,
    refuse_overlap,
    value_in,
    without_knob_axes,
)
from steelyard.experiments.changes.write_back import PendingWrites, check_writable, plan_edits, write_edits
from steelyard.experiments.experiment import Experiment
from steelyard.experiments.planning.axes import NumberRange
from steelyard.results.analysis.overview import problems, rare_value_warnings, unrepeatable_warnings
from steelyard.results.analysis.tuning import CurvePoint, TunedBand, TunedKnob, Tuning, save_tuning
from steelyard.results.analysis.unproduced import unproduced_warnings
from steelyard.results.runs.run import Run
from steelyard.verbs.gates import require_complete
from steelyard.verbs.search.evaluator import Evaluator
from steelyard.verbs.search.objective import Candidate, may_hold, overall
from steelyard.verbs.search.strategy import Search
from steelyard.verbs.search.variants import Variants, fresh_seeds
from steelyard.workers.runner import Runner

_FINALISTS = 3  # This many answers may be tried on fresh seeds.
_PATIENCE = 64  # A close call gets up to this many times the spec's trials.
_MOST_GAMES = 8_000_000  # It gets no more than this many games a cell.
_MOST_CONFLICTS = 20


class Tuner:
    """One tuning. Making it checks the knobs and the bands, and plays nothing."""

    def __init__(self, runner: Runner, written: Experiment, write: bool) -> None:
        if write:
            check_writable(written)
        self._runner, self._written, self._write = runner, written, write
        self._experiment, self._varied = without_knob_axes(
            written, Variants(runner, written).plan.sweep_plans
        )
        self._variants = Variants(runner, self._experiment)
        self._plan = self._variants.plan
        self._knobs = read_knobs(self._experiment, self._plan.sweep_plans)
        with at(f"{written.shown}: tune"):
            refuse_overlap(self._knobs)
        self._evaluator = Evaluator(self._variants, self._knobs)
        if not self._evaluator.targets:
            raise InputError(
                f"{written.shown} has no band to tune for. Add a [[sweep.band]] whose `where` names no knob."
            )
        self._search = Search(self._evaluator, tuple(map(self._current, self._knobs)))
        self._seeds = fresh_seeds(self._plan.manifest.seed)

    def tune(self) -> Tuning:
        self._search.run(self._plan.manifest.seed)
        candidate, run, found = self._choose()
        moved = self._moves(candidate)
        edits = plan_edits(self._written, self._plan, moved, self._varied) if found else PendingWrites()
        result = self._describe(candidate, run, found, {knob.name: value for knob, value in moved})
        result.edits = [edit | {"written": False} for edit in edits.made]  # Nothing is written yet.
        try:
            if self._write:
                write_edits(self._written, self._plan, edits)
                result.edits = edits.made
        except SteelyardError as error:
            answer = ", ".join(f"{name} = {value}" for name, value in result.changes.items())
            raise SteelyardError(f"{error}\nThe answer was: {answer}") from None
        finally:
            save_tuning(run, result)
        return result

    def _moves(self, candidate: Candidate) -> list[tuple[Knob, Number]]:
        """Return the knobs that a candidate moves, each with its new value."""
        values = zip(self._knobs, candidate, self._search.current)
        return [(knob, new) for knob, new, old in values if new != old]

    def _current(self, knob: Knob) -> Number:
        """Return the one value that a knob has now in all its cells."""
        values, sources = set(), set()
        for (sweep, cell), slots in knob.slots.items():
            values |= {value_in(self._variants.sweep_plans[sweep].cells[cell].params, slot) for slot in slots}
            sources |= {slot.source for slot in slots if slot.source and slot.source != knob.label}
        if len(values) > 1:
            cure = f'Name one value of a table, such as "{min(sources)}"' if sources else "Give it one in all"
            raise InputError(
                f"{self._written.shown}: tune {key_text(knob.name)}: its value differs from cell to cell "
                f"({', '.join(map(str, sorted(values)[:5]))}), so no one number can be moved. {cure}."
            )
        return values.pop()

    def _choose(self) -> tuple[Candidate, Run, bool]:
        """Return the answer or else the nearest miss, its run on fresh seeds, and whether it holds."""
        evaluator, search = self._evaluator, self._search
        for candidate in search.answers()[:_FINALISTS] or [min(evaluator.tried, key=search.rank)]:
            run = self._confirm(candidate, patient=False)
            if evaluator.verdict(candidate) == "inside":
                if self._verdict_in(run) == "undecided":
                    run = self._confirm(candidate, patient=True)
                if self._verdict_in(run) == "inside":
                    return candidate, run, True
                evaluator.refuted.add(candidate)
        return candidate, run, False

    def _verdict_in(self, run: Run) -> str:
        return overall(reading for _, reading in self._evaluator.read_confirmation(run))

    def _confirm(self, candidate: Candidate, patient: bool) -> Run:
        """Play the whole spec on a fresh seed, with the knobs given as by --set."""
        experiment = self._patient_experiment() if patient else self._experiment
        overrides = experiment.overrides | {knob.label: value for knob, value in self._moves(candidate)}
        run = self._runner.run(replace(experiment, overrides=overrides, seed=next(self._seeds)), "tune")
        require_complete(run)
        return run

    def _patient_experiment(self) -> Experiment:
        """Return the experiment with many more trials, each cell stopping once its verdicts are decided."""
        sweeps = []
        for written, planned in zip(self._experiment.spec.sweep, self._plan.manifest.sweeps):
            trials = max(planned.trials, min(planned.trials * _PATIENCE, _MOST_GAMES))
            sweeps.append(
                written.model_copy(update={"until": "decided", "precision": None, "trials": trials})
            )
        spec = self._experiment.spec.model_copy(update={"sweep": sweeps, "precision": None})
        return replace(self._experiment, spec=spec, trials=None)

    def _describe(self, candidate: Candidate, run: Run, found: bool, moved: dict[str, float]) -> Tuning:
        evaluator, search, single = self._evaluator, self._search, len(self._knobs) == 1
        stretches = search.stretches() if single and found else []
        return Tuning(
            found=found,
            changes=moved if found else {},
            safe={k.name: [s[0], s[-1]] for k in self._knobs for s in stretches if candidate[0] in s},
            rows=[row for row in run.rows() if row["band"]],
            run=run.id,
            name=run.manifest.name,
            confidence=run.manifest.confidence,
            seed=run.manifest.seed,
            search_seed=self._plan.manifest.seed,
            candidates=len(evaluator.tried),
            reason="" if found else self._reason(candidate),
            nearest={} if found else moved,
            knobs=list(map(_describe_knob, self._knobs, search.current, candidate)),
            bands=self._bands(run),
            curve=self._curve() if single else [],
            conflicts=[] if found else self._conflicts(),
            edits=[],
            notes=[
                *unrepeatable_warnings(run.manifest),
                *unproduced_warnings(run.manifest),
                *rare_value_warnings(run),
                *self._notes(candidate, stretches),
            ],
        )

    def _bands(self, run: Run) -> list[TunedBand]:
        before = self._evaluator.readings(self._search.current)
        after = self._evaluator.read_confirmation(run)
        return [
            {
                "sweep": target.sweep,
                "labels": target.labels,
                "metric": target.band.metric,
                "stat": target.band.stat,
                "rate": target.is_rate,
                "band": [target.band.low, target.band.high],
                "before": old["value"],
                "before_never": old.get("never", 0.0),
                "worst": "" if metric == target.band.metric else metric,
                **new,
            }
            for target, old, (metric, new) in zip(self._evaluator.targets, before, after)
        ]

    def _curve(self) -> list[CurvePoint]:
        evaluator = self._evaluator
        return [
            CurvePoint(value=tried[0], verdict=evaluator.verdict(tried), bands=evaluator.readings(tried))
            for tried in sorted(evaluator.tried)
        ]

    def _reason(self, nearest: Candidate) -> str:
        for target, reading in zip(self._evaluator.targets, self._evaluator.readings(nearest)):
            if reading["verdict"] == "undecided" and not reading["n"]:
                return f"no game of the nearest candidate has a value for {target.band.metric}"
        if self._evaluator.verdict(nearest) in ("undecided", "unconfirmed"):
            return "the nearest candidate is too close to a band's edge to call. Raise --trials, or widen it"
        tried = f"none of the {len(self._evaluator.tried):,} candidates tried"
        whole = len(self._knobs) == 1 and len(self._evaluator.tried) >= self._knobs[0].size
        return f"{'no legal value' if whole else tried} puts every band inside"

    def _conflicts(self) -> list[list[int]]:
        """List the bands that no candidate met, and the pairs that none met together.

        If there are neither, all the bands that some candidate missed make one group.
        """
        evaluator = self._evaluator
        table = [evaluator.readings(candidate) for candidate in evaluator.tried]
        if any(map(may_hold, table)):
            return []
        knobs = evaluator.knobs_of
        met = [frozenset(c for c, row in enumerate(table) if may_hold([row[i]])) for i in range(len(knobs))]
        contested = [i for i, where in enumerate(met) if 0 < len(where) < len(table)]
        found = [[i] for i, where in enumerate(met) if not where]
        found += [
            [i, j]
            for i, j in itertools.combinations(contested, 2)
            if knobs[i] & knobs[j] and not met[i] & met[j]
        ]
        return found[:_MOST_CONFLICTS] or [contested]

    def _notes(self, candidate: Candidate, stretches: list[list[Number]]) -> Iterator[str]:
        evaluator, knob = self._evaluator, self._knobs[0]
        for sweep, labels in self._varied.items():
            if labels:
                yield f'In the sweep "{sweep}", the tuned value replaced the axis {", ".join(labels)}.'
        for each in self._knobs:
            if isinstance(each.values, NumberRange) and each.values.notice:
                yield f"{each.name}: {each.values.notice}."
        if fixed := [
            each.name for each in self._knobs if each.size == 1 and not isinstance(each.values, list)
        ]:
            yield f"These have only one legal value: {wording.some(fixed, 8)}."
        sweeps = zip(self._written.spec.sweep, self._experiment.spec.sweep)
        if dropped := sum(len(written.band) - len(played.band) for written, played in sweeps):
            yield f"Bands whose `where` or baseline names a knob were left out: {dropped}."
        if others := [f"{s[0]} to {s[-1]}" for s in stretches if candidate[0] not in s]:
            yield f"Also inside, but not next to the safe range: {wording.some(others, 5)}."
        close = [tried[0] for tried in sorted(evaluator.tried) if evaluator.verdict(tried) == "undecided"]
        if stretches and close:
            yield f"Too close to a band's edge to call: {wording.some(close, 8)}."
        if stretches and any(knob.place(s[-1]) - knob.place(s[0]) >= len(s) for s in stretches):
            yield "Not every value within the safe range was played."
        if self._written.overrides:
            yield f"It holds with --set {', '.join(self._written.overrides)}, which --write does not save."
        if evaluator.failed_run:
            yield f"Candidates whose games failed were ruled out. {problems(evaluator.failed_run)[0]}"


def _describe_knob(knob: Knob, current: Number, value: Number) -> TunedKnob:
    step = knob.plain(knob.values.stride) if isinstance(knob.values, NumberRange) else None
    return {
        "knob": knob.name,
        "current": current,
        "value": value,
        "from": knob.at(0),
        "to": knob.at(knob.size - 1),
        "step": step,
    }
