"""Orders the stored runs of one spec along its commits. No game code runs."""

import re
from collections.abc import Sequence
from pathlib import Path

from steelyard.experiments.sources.git import git_hint
from steelyard.results.analysis.history import stored_history
from steelyard.results.runs.run import Run

_MOST_TIPS = 400


def comparable_runs(runs: Sequence[Run], anchor: Run) -> list[Run]:
    """Return the runs with the anchor's spec and `--set`, in the order in which they were played."""
    history = stored_history(runs, anchor.manifest.name)
    alike = [run for run in history if run.manifest.overrides == anchor.manifest.overrides]
    return alike or history


def commit_subjects(folder: Path, commits: Sequence[str]) -> dict[str, str]:
    """Return the subject of each commit that the repository at `folder` has, ancestors first."""
    wanted = {commit for commit in commits if re.fullmatch("[0-9a-f]{40,64}", commit)}
    options = ("--ignore-missing", "--date-order", "--reverse", "--pretty=oneline")
    # A command line holds only so many commits. The walk from the last ones passes most of the others.
    tips = [commit for commit in dict.fromkeys(commits) if commit in wanted][-_MOST_TIPS:]
    listed = git_hint(folder, "rev-list", *options, *tips) if tips else ""
    lines = (line.partition(" ") for line in listed.split("\n"))
    return {commit: subject for commit, _, subject in lines if commit in wanted}


def along_commits(runs: Sequence[Run], subjects: dict[str, str]) -> list[Run]:
    """Sort the runs in the order of their commits, which is not the order in which `bisect` plays.

    A run of an unknown commit keeps its place.
    """
    places = {commit: place for place, commit in enumerate(subjects)}
    known = [run for run in runs if run.manifest.commit in places]
    ordered = iter(sorted(known, key=lambda run: (places[run.manifest.commit or ""], run.manifest.dirty)))
    return [next(ordered) if run.manifest.commit in places else run for run in runs]
