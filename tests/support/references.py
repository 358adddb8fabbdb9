"""Holds a built-in game to reference values, through the ordinary `run` path."""

import math
from decimal import Decimal

import tomlkit

import steelyard


class Case:
    """One setting and the means expected of it.

    A mean is an exact number, a pair (simulated mean, its standard error), or a string such as "10.85":
    exact, but rounded to those digits.
    """

    def __init__(self, settings, trials, **expected):
        self.settings, self.trials, self.expected = settings, trials, expected


def play(folder, model, cases, seed=1):
    """Play each case as a sweep named by its number. The run's store is `folder / "store"`."""
    sweeps = [
        {"name": str(number), "model": model, "trials": case.trials, "set": case.settings}
        for number, case in enumerate(cases)
    ]
    spec = folder / f"{model.partition('.')[0]}-references.toml"
    spec.write_text(tomlkit.dumps({"seed": seed, "sweep": sweeps}), "utf-8")
    return steelyard.run(spec, store=folder / "store", engine="local", workers=1)


def check_references(folder, model, cases, seed=1):
    """Every expected mean must lie within 4 combined standard errors."""
    rows = play(folder, model, cases, seed).summary.to_pylist()
    means = {(row["sweep"], row["metric"]): row for row in rows if row["stat"] == "mean"}
    misses = []
    for number, case in enumerate(cases):
        assert case.expected
        for metric, expected in case.expected.items():
            row = means[str(number), metric]
            assert row["n"] > 0, f"{model} {case.settings}: no {metric} was played"
            truth, tolerance = _tolerance(expected, row)
            if not abs(row["mean"] - truth) <= tolerance:
                misses.append(f"{case.settings}: {metric} is {row['mean']}, not {truth} +- {tolerance:.2g}")
    assert not misses, "\n".join(misses)


def _tolerance(expected, row):
    truth, error = expected if isinstance(expected, tuple) else (expected, 0.0)
    rounding = 0.5 * 10.0 ** Decimal(truth).as_tuple().exponent if isinstance(truth, str) else 0.0
    truth = float(truth)
    variance = (row["sd"] or 0.0) ** 2
    if row["kind"] == "bool":  # a rare outcome may not have shown at all
        variance = max(variance, truth * (1 - truth))
    return truth, 4 * math.sqrt(variance / row["n"] + error**2) + rounding + 1e-9 * max(1, abs(truth))
