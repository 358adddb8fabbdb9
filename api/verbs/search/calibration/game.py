"""Plays a sweep for the points that a calibration tries."""

from collections.abc import Sequence

import numpy as np

from steelyard.experiments.changes.knob_values import Number
from steelyard.experiments.changes.knobs import Knob, with_value
from steelyard.experiments.experiment import Variant
from steelyard.experiments.planning.plan import SweepPlan
from steelyard.results.stats.cell_means import CellMeans
from steelyard.verbs.search.metric_evaluator import MetricEvaluator
from steelyard.verbs.search.variants import Variants, fresh_seeds


class SweepGame:
    """A sweep as a function of some knobs. Each call plays one stored run, on a seed of its own."""

    def __init__(self, variants: Variants, sweep_plan: SweepPlan, knobs: Sequence[Knob], metric: str) -> None:
        self._variants, self._sweep_plan, self._knobs = variants, sweep_plan, knobs
        self._seeds = fresh_seeds(variants.plan.manifest.seed)
        self.evaluator = MetricEvaluator(variants, sweep_plan, metric, "calibrate")

    def values_at(self, point: np.ndarray) -> list[Number]:
        return [knob.at(index) for knob, index in zip(self._knobs, point.tolist())]

    def refused(self, points: np.ndarray) -> np.ndarray:
        refused = np.zeros(len(points), bool)
        if self._sweep_plan.info.checked:
            cells = [cell.params for cell in self._cells(points)]
            places = self._variants.refused(self._sweep_plan, cells)
            refused[[place // self._sweep_plan.sweep.size for place in places]] = True
        return refused

    def play(self, points: np.ndarray, trials: int) -> CellMeans:
        return self.evaluator.play(self._cells(points), trials, next(self._seeds))

    def _cells(self, points: np.ndarray) -> list[Variant]:
        cells = []
        for values in map(self.values_at, points):
            named = {knob.label: value for knob, value in zip(self._knobs, values)}
            for place, cell in enumerate(self._sweep_plan.cells):
                params = cell.params
                for knob, value in zip(self._knobs, values):
                    slots = knob.slots.get((self._sweep_plan.sweep.name, place), ())
                    params = with_value(self._sweep_plan, params, slots, value)
                cells.append(Variant(cell.labels | named, params))
        return cells
