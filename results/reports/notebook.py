"""Gives each result of the Python API its report, as a notebook shows it or as a DataFrame."""

from dataclasses import replace
from typing import TYPE_CHECKING, cast

from steelyard.results.analysis.answers import Game, History, KnobEffects
from steelyard.results.analysis.best import Best
from steelyard.results.analysis.calibration import Calibration
from steelyard.results.analysis.diff.diff import Diff
from steelyard.results.analysis.tuning import Sensitivity, Tuning
from steelyard.results.format.shown import Shown
from steelyard.results.reports.changes.diff import diff_report
from steelyard.results.reports.changes.history import history_report
from steelyard.results.reports.document import Report
from steelyard.results.reports.prune import Pruned, prune_report
from steelyard.results.reports.replay import ReplayedGame, game_report
from steelyard.results.reports.run import rich_run_blocks, run_report
from steelyard.results.reports.search.best import best_report
from steelyard.results.reports.search.calibration import calibration_report
from steelyard.results.reports.search.sensitivity import sensitivity_report
from steelyard.results.reports.search.tune import tune_report
from steelyard.results.reports.selection import Selection
from steelyard.results.runs.run import Run

if TYPE_CHECKING:
    import pandas as pd

_MOST_FIGURES = 2_000  # A notebook keeps its outputs, and grows slow with more.
_NUMBERS = (
    "mean",
    "sd",
    "min",
    "max",
    "value",
    "base",
    "head",
    "delta",
    "low",
    "high",
    "band_low",
    "band_high",
)


def as_html(result: Shown) -> str:
    from steelyard.results.reports.formats.html import render_fragment

    report = _report_of(result)
    if isinstance(result, Run):
        selection = Selection(result, metrics=result.shown_metrics)
        report = run_report(result, metrics=result.shown_metrics)
        report = replace(report, rich_blocks=lambda: rich_run_blocks(selection, _MOST_FIGURES))
    return render_fragment(report)


def as_frame(result: Shown) -> "pd.DataFrame":
    import pandas as pd

    frame = pd.DataFrame(_report_of(result).rows())
    empty = [name for name in _NUMBERS if name in frame and frame[name].isna().all()]
    return frame.astype(dict.fromkeys(empty, float))


def _report_of(result: Shown) -> Report:
    match result:
        case Run():
            return run_report(result)
        case Diff():
            return diff_report(result)
        case Tuning():
            return tune_report(result)
        case Best():
            return best_report(result)
        case Calibration():
            return calibration_report(result)
        case Pruned():
            return prune_report(result)
        case KnobEffects():
            return sensitivity_report(cast(Sensitivity, result))
        case History():
            return history_report(result)
        case Game():
            return game_report(cast(ReplayedGame, result))
    raise TypeError(f"{type(result).__name__} has no report.")
