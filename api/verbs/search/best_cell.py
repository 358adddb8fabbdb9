"""Takes `best` from end to end: it races a sweep's cells, and plays the winner on a fresh seed."""

from collections.abc import Iterator

import numpy as np

from steelyard.core import wording
from steelyard.core.errors import InputError, SteelyardError, at, suggest
from steelyard.core.members import EVERY
from steelyard.core.metrics import MetricKind
from steelyard.experiments.experiment import Experiment, Variant
from steelyard.experiments.planning.plan import SweepPlan
from steelyard.results.analysis.best import Best, CellFigure, RankedCell, Standing, save_best
from steelyard.results.stats.cell_means import CellMeans
from steelyard.verbs.gates import require_complete
from steelyard.verbs.search.metric_evaluator import MetricEvaluator, check_metric, choose_sweep, finite
from steelyard.verbs.search.race import Finish, race
from steelyard.verbs.search.variants import Variants, fresh_seeds
from steelyard.workers.runner import Runner


class BestSearch:
    """One search for the best cell. Making it checks the sweep and the metric, and plays nothing."""

    def __init__(
        self, runner: Runner, experiment: Experiment, metric: str | None, sweep: str | None, lowest: bool
    ) -> None:
        variants = Variants(runner, experiment)
        self._manifest, self._progress, self._lowest = variants.plan.manifest, runner.progress, lowest
        with_a_choice = [each.name for each in self._manifest.sweeps if each.size > 1]
        sweep_plan = choose_sweep(variants, sweep, with_a_choice)
        self._sweep, self._cells = sweep_plan.sweep, sweep_plan.cells
        with at(f'{experiment.shown}: sweep "{self._sweep.name}"'):
            if self._sweep.size < 2:
                raise ValueError("it has only one cell to choose. Add an axis under [sweep.vary]")
            self._metric = metric or _usual_metric(sweep_plan)
            self._is_rate = check_metric(self._sweep, self._metric).is_rate
        self._evaluator = MetricEvaluator(variants, sweep_plan, self._metric, "best")
        self._failed: set[int] = set()
        for notice in variants.plan.notices:
            runner.progress.notice(notice)

    def find(self) -> Best:
        sweep, manifest, evaluator = self._sweep, self._manifest, self._evaluator
        finish = race(
            self._play,
            sweep.size,
            sweep.trials,
            rate=self._is_rate,
            lowest=self._lowest,
            confidence=manifest.confidence,
        )
        self._require_leader(finish)
        winner, seed = finish.leaders[0], next(fresh_seeds(manifest.seed))
        fresh = evaluator.play([self._variant(winner)], sweep.trials, seed, suffix="")
        run = evaluator.runs[-1]
        require_complete(run)
        low, high = fresh.interval(1 - manifest.confidence)
        rows = self._ranking(finish)
        result = Best(
            best=self._figure(winner, fresh.mean[0], low[0], high[0], fresh.n[0]),
            ties=[self._cells[place].labels for place in finish.leaders[1:]],
            played=evaluator.played,
            games=finish.games + sweep.trials,
            full_sweep=sweep.size * sweep.trials,
            rows=rows,
            run=run.id,
            status="incomplete" if self._failed else "complete",
            name=manifest.name,
            sweep=sweep.name,
            metric=self._metric,
            rate=fresh.rate,
            lowest=self._lowest,
            trials=sweep.trials,
            confidence=manifest.confidence,
            seed=seed,
            search_seed=manifest.seed,
            notes=[*evaluator.warnings(run), *self._notes(rows)],
        )
        save_best(run, result)
        return result

    def _variant(self, place: int) -> Variant:
        return Variant(self._cells[place].labels, self._cells[place].params)

    def _play(self, places: np.ndarray, trials: int) -> CellMeans:
        cells = list(map(self._variant, places.tolist()))
        means = self._evaluator.play(cells, trials, self._manifest.seed)
        self._failed.update(places[means.failed].tolist())
        if len(self._evaluator.runs) == 1 and (doubt := self._evaluator.unproduced()):
            self._progress.notice(f"So far: {doubt}")
        return means

    def _require_leader(self, finish: Finish) -> None:
        if doubt := self._evaluator.unproduced():
            raise InputError(doubt)
        if not finish.leaders:
            for run in self._evaluator.failed_runs:
                require_complete(run)
            raise SteelyardError(
                f'No cell has a mean of {self._metric}: it never applies, or some games give "never". '
                "Name another metric with --metric."
            )

    def _figure(self, place: int, value: float, low: float, high: float, n: float) -> CellFigure:
        cell, labels = self._sweep.first + place, self._cells[place].labels
        return CellFigure(
            cell=cell, labels=labels, value=finite(value), low=finite(low), high=finite(high), n=int(n)
        )

    def _ranking(self, finish: Finish) -> list[RankedCell]:
        standings: dict[int, Standing] = dict.fromkeys(finish.leaders, "tie")
        standings[finish.leaders[0]] = "best"
        for place in np.argsort(finish.value if self._lowest else -finish.value, kind="stable").tolist():
            if place in self._failed:
                standings.setdefault(place, "failed")
            standings.setdefault(place, "no mean" if np.isnan(finish.value[place]) else "behind")
        figures = np.array([finish.value, finish.low, finish.high, finish.n]).T.tolist()
        return [
            {**self._figure(place, *figures[place]), "standing": standing}
            for place, standing in standings.items()
        ]

    def _notes(self, rows: list[RankedCell]) -> Iterator[str]:
        if without := [wording.labelled(row["labels"]) for row in rows if row["standing"] == "no mean"]:
            yield (
                f'Left out, since {self._metric} never applies there or some games give "never": '
                f"{wording.some(without, 5, '; ')}."
            )


def _usual_metric(sweep_plan: SweepPlan) -> str:
    """Return the first banded rate, or else `win`, the first metric with a banded mean, or the only one."""
    sweep = sweep_plan.sweep
    banded = [
        band.metric
        for band in sweep_plan.spec.band
        if band.stat == "mean" and band.against != "field" and not band.metric.endswith(f"[{EVERY}]")
    ]
    rates = [metric for metric in banded if sweep.kind_of(metric) is MetricKind.BOOL]
    if "win" in sweep.metrics:
        rates.append("win")
    if found := rates or banded or (len(sweep.fields) == 1 and list(sweep.metrics)):
        return found[0]
    raise ValueError(f"say what to rank its cells by, with --metric. {suggest('', sweep.metrics)}")
