"""Decides when a run or a diff fails its command, and so what `--check` and `--strict` mean."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from steelyard.core.errors import GateFailed, InputError, SteelyardError, is_gate_failure
from steelyard.core.wording import count
from steelyard.results.runs.run import Run

if TYPE_CHECKING:
    from steelyard.results.analysis.diff.diff import Diff


__tracebackhide__ = is_gate_failure


@dataclass(frozen=True)
class Gate:
    """The flags `--check` and `--strict`. A gate that is on never passes for having checked nothing."""

    check: bool
    strict: bool

    @property
    def is_on(self) -> bool:
        return self.check or self.strict

    def refuse_detach(self, detach: bool) -> None:
        if detach and self.is_on:
            raise InputError(
                "--detach returns before there is a result. Check later: steelyard show RUN --check"
            )

    def check_run(self, run: Run) -> None:
        """If the gate is on, raise unless the run is complete and keeps to its bands."""
        if not self.is_on:
            return
        from steelyard.results.analysis.band_status import band_status

        require_complete(run)
        verdicts = band_status(run)
        if not sum(verdicts):
            raise GateFailed("Check failed: the spec has no band to check. Add a [[sweep.band]].")
        if verdicts.outside or (self.strict and verdicts.undecided):
            from steelyard.results.reports.misses import run_misses

            raise GateFailed("\n".join([f"Check failed: {verdicts.sentence}", *run_misses(run, self.strict)]))
        if unjudged := _unjudged_bands(run, self.strict):
            raise GateFailed(f"Check failed: {' '.join(unjudged)}")
        if self.strict and (failures := _unrepeatable_models(run)):
            raise GateFailed(f"Check failed: {', '.join(failures)}.")

    def check_diff(self, diff: "Diff") -> None:
        """If the gate is on, raise if a result changed or is outside its band."""
        if self.is_on and (failures := gate_failures(diff, self.strict)):
            from steelyard.results.reports.misses import diff_misses

            headline = f"Check failed: {', '.join(failures)}."
            raise GateFailed("\n".join([headline, *diff_misses(diff, self.strict)]))


def gate_failures(diff: "Diff", strict: bool) -> list[str]:
    """Return the reasons why a diff fails `--check`. There are none if it passes."""
    from steelyard.results.analysis.diff.diff import OUTSIDE

    band_verdicts = [band["head_verdict"] for band in diff.bands if not band["accepted"]]
    verdicts = [row["verdict"] for row in diff.rows]
    counts = {
        "changed": verdicts.count("changed"),
        "outside a band": sum(verdict in OUTSIDE for verdict in band_verdicts),
        "undecided": verdicts.count("undecided") + band_verdicts.count("undecided") if strict else 0,
    }
    failures = [f"{count(n, 'result')} {what}" for what, n in counts.items() if n]
    if not any(row["n"] and row["low"] is not None for row in diff.rows):
        failures.append("no metric has enough games on both sides, so nothing was compared")
    failures += [sentence.removesuffix(".") for sentence in _unjudged_bands(diff.head, strict)]
    return failures + (_unrepeatable_models(diff.base, diff.head) if strict else [])


def _unjudged_bands(run: Run, strict: bool) -> list[str]:
    """Describe the bands that have no figure, since no game produced their member.

    A name that no game gave does have one, which is 0. It may be misspelt, so it fails only if `strict`.
    """
    from steelyard.results.analysis.unproduced import unproduced_bands

    return [band.sentence for band in unproduced_bands(run.manifest) if strict or not band.is_zero]


def _unrepeatable_models(*runs: Run) -> list[str]:
    names = dict.fromkeys(sweep.model.name for run in runs for sweep in run.manifest.unrepeatable)
    return [f"{name} does not repeat" for name in names]


def require_complete(run: Run) -> None:
    from steelyard.results.analysis.overview import problems

    if run.status != "complete":
        raise SteelyardError("\n".join([f"Run {run.id} is {run.status}.", *problems(run)]))
