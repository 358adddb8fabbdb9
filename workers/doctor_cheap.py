"""The faults that show in a finished run's summary, at no further play."""

import numpy as np

from steelyard.results.arrays import to_numpy
from steelyard.results.run import Run


def warnings_for(run: Run) -> list[str]:
    cell, n, least, most = (to_numpy(run.measures[name]) for name in ("cell", "n", "min", "max"))
    warnings = []
    for sweep in run.manifest.sweeps:
        mine = (cell >= sweep.first) & (cell < sweep.cells.stop) & (n > 0)
        if mine.any() and n[mine].min() >= 20 and np.array_equal(least[mine], most[mine]):
            warnings.append(
                f'Warning: in sweep "{sweep.name}" every game of a cell is the same. '
                f"If {sweep.model.name} has "
                "chance in it, it ignores the seed, and the intervals mean nothing."
            )
    return warnings
