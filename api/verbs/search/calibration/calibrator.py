"""Takes a calibration from end to end: it checks the input, searches, and says what was found."""

import math
from collections.abc import Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal

import numpy as np

from steelyard.core import wording
from steelyard.core.errors import InputError, SteelyardError, at, key_text
from steelyard.experiments.changes.knobs import Knob, read_knobs, refuse_overlap, without_knob_axes
from steelyard.experiments.changes.write_back import check_writable, plan_edits, write_edits
from steelyard.experiments.experiment import Experiment
from steelyard.experiments.planning.axes import NumberRange
from steelyard.experiments.spec import CalibrateSpec
from steelyard.results.analysis.calibration import CalibratedCell, Calibration, FittedKnob, save_calibration
from steelyard.results.runs.run import Run
from steelyard.results.stats.intervals import t_cutoff, wilson
from steelyard.verbs.gates import require_complete
from steelyard.verbs.search.calibration.fit import Fit
from steelyard.verbs.search.calibration.game import SweepGame
from steelyard.verbs.search.calibration.rounds import NotARate, NothingPlayable, Rounds
from steelyard.verbs.search.calibration.telemetry import Telemetry, load_telemetry
from steelyard.verbs.search.metric_evaluator import check_metric, choose_sweep, finite
from steelyard.verbs.search.variants import Variants
from steelyard.workers.runner import Runner

_MOST_KNOBS = 4
_FEWEST_TRIALS = 20
_MOST_WORST = 5


class Calibrator:
    """One calibration. Making it checks the knobs and the observations, and plays nothing."""

    def __init__(
        self, runner: Runner, written: Experiment, keys: CalibrateSpec, sweep: str | None, write: bool
    ) -> None:
        if write:
            check_writable(written)
        self._written, self._keys, self._write = written, keys, write
        experiment, self._varied = without_knob_axes(
            written, Variants(runner, written).plan.sweep_plans, fitted=True
        )
        variants = Variants(runner, experiment)
        self._plan = variants.plan
        self._knobs = read_knobs(experiment, self._plan.sweep_plans, fitted=True)
        sweep_plan = choose_sweep(variants, sweep, self._suited_sweeps())
        self._sweep, self._cells = sweep_plan.sweep, sweep_plan.cells
        with at(f"{written.shown}: calibrate"):
            self._check_knobs()
        with at(f"{written.shown}: calibrate, metric"):
            kind = check_metric(self._sweep, keys.metric)
        self._telemetry = Telemetry(written, keys, sweep_plan, kind)
        self._observed = self._telemetry.observed
        for notice in [*self._plan.notices, *self._telemetry.table.notes]:
            runner.progress.notice(notice)
        self._game = SweepGame(variants, sweep_plan, self._knobs, keys.metric)
        sizes = [knob.size for knob in self._knobs]
        self._rounds = Rounds(self._game, sizes, self._observed, self._plan.manifest.confidence)

    def calibrate(self) -> Calibration:
        fit = self._search()
        run = max(reversed(self._game.evaluator.runs), key=lambda run: run.manifest.sweeps[0].trials)
        result = self._describe(fit, run)
        moves = [(knob, result.fit[knob.name]["value"]) for knob in self._knobs]
        edits = plan_edits(self._written, self._plan, moves, self._varied)
        result.edits = [edit | {"written": False} for edit in edits.made]  # Nothing is written yet.
        try:
            if self._write and result.fits:
                write_edits(self._written, self._plan, edits)
                result.edits = edits.made
        except SteelyardError as error:
            answer = ", ".join(f"{knob.name} = {value}" for knob, value in moves)
            raise SteelyardError(f"{error}\nThe answer was: {answer}") from None
        finally:
            save_calibration(run, result)
        return result

    def _suited_sweeps(self) -> list[str]:
        """Return the sweeps that every knob feeds or, of those, the ones whose axes the table names."""
        table = load_telemetry(self._written, self._keys)
        fed = [
            each.sweep
            for each in self._plan.sweep_plans
            if all(_feeds(knob, each.sweep.name) for knob in self._knobs)
        ]
        named = [sweep for sweep in fed if sweep.axes and all(map(table.find_column, sweep.axes))]
        most_axes = max((len(sweep.axes) for sweep in named), default=0)
        return [sweep.name for sweep in [each for each in named if len(each.axes) == most_axes] or fed]

    def _check_knobs(self) -> None:
        if not 1 <= len(self._knobs) <= _MOST_KNOBS:
            raise ValueError(
                f"fit names {wording.count(len(self._knobs), 'knob')}. Name one to {_MOST_KNOBS}, "
                "as in: fit = { skill = { from = 0.0, to = 1.0 } }"
            )
        refuse_overlap(self._knobs)
        for knob in self._knobs:
            if not _feeds(knob, self._sweep.name):
                raise ValueError(
                    f'{key_text(knob.name)} changes nothing in the sweep "{self._sweep.name}". Remove it'
                )
            if knob.size < 2:
                raise ValueError(f"{key_text(knob.name)} has only one value to choose. Widen its range")
        if self._sweep.trials < _FEWEST_TRIALS:
            raise ValueError(f"it needs at least {_FEWEST_TRIALS} games a cell. Raise trials")

    def _search(self) -> Fit:
        evaluator, metric = self._game.evaluator, self._keys.metric
        try:
            fit = self._rounds.run(self._sweep.trials)
        except NotARate:
            raise self._telemetry.lacks_sd() from None
        except NothingPlayable:
            for run in evaluator.failed_runs:
                require_complete(run)
            if doubt := evaluator.runs and evaluator.unproduced():
                raise InputError(doubt) from None
            why = (
                f'an observed cell has no mean of {metric}, which does not apply there or is "never"'
                if evaluator.runs
                else "the model's check refuses a cell"
            )
            raise InputError(
                f"{self._written.shown}: calibrate: at every value tried, {why}. Change the ranges."
            ) from None
        if doubt := evaluator.unproduced():
            raise InputError(doubt)
        return fit

    def _describe(self, fit: Fit, run: Run) -> Calibration:
        evaluator, manifest, rows = self._game.evaluator, self._plan.manifest, self._rows(fit)
        low, high = fit.interval
        # Where all the allowed values give the very same games, the lowest is the natural one to name.
        best = low if len(self._knobs) == 1 and self._rounds.plays_alike(low, high) else fit.best
        figures = zip(self._knobs, *map(self._game.values_at, (best, low, high)))
        misses = [
            abs(row["held_out"] - row["observed"])
            for row in rows
            if row["held_out"] is not None and row["observed"] is not None
        ]
        groups = fit.inseparable(self._rounds.whole)
        return Calibration(
            fits=fit.fits,
            fit={knob.name: _rounded(knob, *own) for knob, *own in figures},
            rows=rows,
            p_value=fit.test.p_value,
            worst=[] if fit.fits else [row["labels"] for row in _worst(rows)],
            inseparable=[[self._knobs[place].name for place in group] for group in groups],
            held_out_error=float(np.mean(misses)) if misses else None,
            run=run.id,
            status="incomplete" if evaluator.failed_runs else "complete",
            played=evaluator.played,
            name=manifest.name,
            sweep=self._sweep.name,
            metric=self._keys.metric,
            rate=self._observed.rate,
            confidence=manifest.confidence,
            edits=[],
            notes=[*evaluator.warnings(run), *self._notes(fit, groups)],
        )

    def _rows(self, fit: Fit) -> list[CalibratedCell]:
        observed, alpha = self._observed, 1 - self._plan.manifest.confidence
        if observed.sd is None:
            ends = wilson(observed.value, observed.games, alpha)
        else:
            reach = t_cutoff(alpha, observed.games - 1) * observed.sd / np.sqrt(observed.games)
            ends = observed.value - reach, observed.value + reach
        seen = np.full((5, self._sweep.size), np.nan)
        seen[:, observed.cells] = observed.value, observed.games, *ends, fit.residuals
        rows = []
        for place, figures in enumerate(np.vstack([seen, fit.predictions()]).T):
            value, games, value_low, value_high, residual, predicted, low, high, held_out = map(
                finite, figures
            )
            rows.append(
                CalibratedCell(
                    cell=self._sweep.first + place,
                    labels=self._cells[place].labels,
                    observed=value,
                    predicted=predicted,
                    low=low,
                    high=high,
                    held_out=held_out,
                    games=None if games is None else int(games),
                    observed_low=value_low,
                    observed_high=value_high,
                    residual=residual,
                )
            )
        return rows

    def _notes(self, fit: Fit, inseparable: list[list[int]]) -> Iterator[str]:
        for place, knob in enumerate(self._knobs):
            if not any(place in group for group in inseparable):
                low, high = (end[place] for end in fit.interval)
                yield from _notes_on_knob(knob, fit.best[place], low, high, fit.fits)
        if len(self._observed.cells) <= len(self._knobs):
            yield "With no more observed cells than knobs, none is held out, and a fit proves little."
        if fit.simulation_share > 0.5:
            yield "The simulation's luck outweighs the players', so more --trials would narrow the intervals."
        if labels := self._varied[self._sweep.name]:
            yield f"The fitted values replaced the axis {', '.join(labels)}."
        if self._written.overrides:
            yield f"It holds with --set {', '.join(self._written.overrides)}, which --write does not save."
        if self._write and not fit.fits:
            yield "Nothing was written, since the values do not explain the observations."


def _feeds(knob: Knob, sweep: str) -> bool:
    return any(name == sweep for name, _ in knob.slots)


def _notes_on_knob(knob: Knob, best: int, low: int, high: int, fits: bool) -> Iterator[str]:
    last = knob.size - 1
    if low == 0 and high == last:
        yield f"The observations do not narrow {knob.name} down: its whole range is allowed."
    elif end := "lower" if low == 0 else "upper" if high == last else "":
        value, limit = (knob.at(0), knob.param.low) if low == 0 else (knob.at(last), knob.param.high)
        what = "likeliest value is" if best in (0, last) else "interval is cut off"
        cure = "" if value == limit else " If the game allows it, widen the range."
        yield f"For {knob.name}, the {what} at the {end} end of its range, {value}.{cure}"
    elif low == high and not fits:
        yield f"The best value of {knob.name} may lie between two of its steps."
    if isinstance(knob.values, NumberRange) and knob.values.whole and knob.param.kind == "any" and last < 10:
        yield f"Only whole numbers were tried for {knob.name}. For decimals, write its ends as in 0.0."


def _worst(rows: list[CalibratedCell]) -> list[CalibratedCell]:
    """Return the largest of the misses that luck does not explain, or else the one that it explains least."""

    def miss(row: CalibratedCell) -> float:
        return abs((row["observed"] or 0) - (row["predicted"] or 0))

    rows = sorted(rows, key=lambda row: -abs(row["residual"] or 0))
    clear = sorted(
        [row for row in rows if abs(row["residual"] or 0) >= 2] or rows[:1], key=miss, reverse=True
    )
    return [row for row in clear[:_MOST_WORST] if 2 * miss(row) >= miss(clear[0])]


def _rounded(knob: Knob, value: float, low: float, high: float) -> FittedKnob:
    """Round the figures of a knob with very fine steps to about a hundredth of its interval."""
    if low == high or not isinstance(knob.values, NumberRange) or knob.values.whole:
        return FittedKnob(value=value, low=low, high=high)
    unit = Decimal(1).scaleb(math.floor(math.log10((high - low) / 20)))
    if (
        unit % knob.values.step or knob.values.first % knob.values.step
    ):  # Rounding would leave its legal values.
        return FittedKnob(value=value, low=low, high=high)

    def rounded(number: float, way: str) -> float:
        return min(max(float(Decimal(str(number)).quantize(unit, way)), knob.at(0)), knob.at(knob.size - 1))

    return FittedKnob(
        value=rounded(value, ROUND_HALF_EVEN),
        low=rounded(low, ROUND_FLOOR),
        high=rounded(high, ROUND_CEILING),
    )
