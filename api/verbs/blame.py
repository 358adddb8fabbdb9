"""Find which edit moved a result, by playing the head again with each edit taken back alone."""

import contextlib
from collections.abc import Sequence

from steelyard.core.errors import InputError
from steelyard.experiments.changes.edits import CODE, Edit, find_edits
from steelyard.experiments.changes.stored import StoredExperiment
from steelyard.results.analysis.diff.blame import Suspect, blamed_rows, share_out
from steelyard.results.analysis.diff.diff import Diff
from steelyard.results.analysis.diff.rows import BlameRow
from steelyard.results.runs.run import Run
from steelyard.workers.runner import Runner
from steelyard.workers.scheduling.recheck import OUTSIDE_CHANGE, recheck
from steelyard.workers.scheduling.scheduler import Stopped


def assign_blame(runner: Runner, found: Diff) -> list[BlameRow]:
    """Return each edit's share of each change. The runs that are played to find it are not kept."""
    if found.base.manifest.seed != found.head.manifest.seed:
        raise InputError("--blame needs two runs with one seed. Play one of them again with --seed.")
    if not blamed_rows(found):
        if unpaired := [row["sweep"] for row in found.by_size() if not row["paired"]]:
            raise InputError(
                f'--blame needs games that repeat, and those of sweep "{unpaired[0]}" do not. '
                "Find out why with: steelyard doctor"
            )
        return []
    _require_unchanged(runner, found.head)
    groups: dict[str, list[Edit]] = {}
    for edit in find_edits(StoredExperiment(found.base), StoredExperiment(found.head)):
        if edit.revert:
            groups.setdefault(edit.together or edit.text, []).append(edit)
    with contextlib.ExitStack() as cleanup:
        suspects = []
        for number, edits in enumerate(groups.values(), 1):
            title = _title(edits)
            runner.progress.milestone(f"Edit {number} of {len(groups)}, taken back: {title}")
            try:
                run = _play_without(runner, edits[0], cleanup)
                suspects.append(Suspect(title, run))
            except InputError as error:
                suspects.append(Suspect(title, None, str(error)))
        return share_out(found, suspects)


def _require_unchanged(runner: Runner, head: Run) -> None:
    """Refuse if the head plays otherwise now, since each edit would be blamed for that too."""
    if head.id in runner.context.confirmed:
        return
    for model, evidence, repeats in recheck(runner.engines, head):
        cure = f"{OUTSIDE_CHANGE} Play both runs again." if repeats else "Find out why with: steelyard doctor"
        raise InputError(f"--blame: {model.name} no longer plays as in run {head.id}: {evidence}. {cure}")


def _play_without(runner: Runner, edit: Edit, cleanup: contextlib.ExitStack) -> Run:
    assert edit.revert
    run = runner.run(edit.revert(), "blame")
    cleanup.callback(runner.store.delete, run.id)
    if run.manifest.stopped:
        raise Stopped(f"--blame stopped: {run.manifest.stopped.rstrip('.')}. The two compared runs are kept.")
    return run


def _title(edits: Sequence[Edit]) -> str:
    if edits[0].together == CODE:
        names = ", ".join(edit.name for edit in edits[:4])
        return f"code ({names}, ...)" if len(edits) > 4 else f"code ({names})"
    return edits[0].text if len(edits) == 1 else f"{edits[0].together} changed"
