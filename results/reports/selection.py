"""The part of a run that a report shows, as `--sweep` and `--metric` choose it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from steelyard.core.errors import InputError, suggest
from steelyard.core.members import EVERY, member_of
from steelyard.results.analysis.families import listed_rows
from steelyard.results.format.arrow import text_codes, to_numpy
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.runs.run import Run


class Selection:
    """Some sweeps and metrics of a run. Naming none of a kind selects them all."""

    def __init__(self, run: Run, sweeps: Sequence[str] = (), metrics: Sequence[str] = ()) -> None:
        by_name = {sweep.name: sweep for sweep in run.manifest.sweeps}
        for name in sweeps:
            if name not in by_name:
                raise InputError(f'--sweep: run {run.id} has no sweep "{name}". {suggest(name, by_name)}')
        self.run, self.names_sweeps = run, bool(sweeps)
        self.sweeps = [by_name[name] for name in dict.fromkeys(sweeps or by_name)]
        check_metrics(metrics, self.sweeps)
        self.metrics = [name.removesuffix(f"[{EVERY}]") for name in metrics]
        if metrics:
            self.sweeps = [each for each in self.sweeps if any(_may_have(each, name) for name in metrics)]

    @property
    def is_whole(self) -> bool:
        return not (self.names_sweeps or self.metrics)

    @cached_property
    def listed(self) -> np.ndarray:
        """For each summary row, whether it is shown as a metric of its own, and not only in its family."""
        return self._is_named("metric") if self.metrics else listed_rows(self.run)

    def places(self, sweep: SweepRecord) -> np.ndarray:
        """Return the places in the summary of all of a sweep's rows."""
        return np.arange(*np.searchsorted(self._cells, [sweep.first, sweep.cells.stop]).tolist())

    def kept_places(self) -> np.ndarray | None:
        """Return the places in the summary of the selected rows, or None if they all are."""
        if self.is_whole:
            return None
        places = np.concatenate([self.places(sweep) for sweep in self.sweeps])
        if self.metrics:
            places = places[(self._is_named("metric") | self._is_named("family"))[places]]
        return places

    def has_family(self, name: str) -> bool:
        return not self.metrics or name in self.metrics

    def unproduced(self) -> list[str]:
        """Say which of the members that were asked for no game gave."""
        known = list(dict.fromkeys(name for each in self.sweeps for name in (*each.metrics, *each.fields)))
        missing = [name for name in self.metrics if name not in known]
        return [f'No game gave "{name}". {suggest(name, known)}' for name in missing]

    @cached_property
    def _cells(self) -> np.ndarray:
        return to_numpy(self.run.measures["cell"])

    def _is_named(self, column: str) -> np.ndarray:
        names, codes = text_codes(self.run.measures[column])
        return np.isin(codes, [code for code, name in enumerate(names) if name in self.metrics])


def check_metrics(metrics: Sequence[str], sweeps: Sequence[SweepRecord]) -> None:
    """Refuse a name that is no metric, family or member in any of the sweeps."""
    for name in metrics:
        if not any(_may_have(sweep, name) for sweep in sweeps):
            known = dict.fromkeys(field for sweep in sweeps for field in sweep.fields)
            raise InputError(f'--metric: there is no metric "{name}". {suggest(name, known)}')


def _may_have(sweep: SweepRecord, name: str) -> bool:
    """Tell whether a sweep can have a metric. One in which no game has ended yet may have any."""
    return not sweep.fields or name in sweep.fields or member_of(name, sweep.fields) is not None
