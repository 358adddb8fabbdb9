"""Says which stored runs belong to one spec, and orders them along its commits. No game code runs."""

import copy
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa
import streamlit as st

from steelyard.core import wording
from steelyard.experiments.sources.git import git_hint
from steelyard.results.analysis.history import stored_history
from steelyard.results.format.manifest import SPECS
from steelyard.results.runs.run import Run

_MOST_TIPS = 400


def spec_titles(runs: Sequence[Run]) -> dict[str, str]:
    """Return by run's id a title that only the runs of one spec share: its name or, if needed, its path."""
    # The clones of a repository hold the same specs, so only a folder outside git tells specs apart.
    clones = {run.manifest.project for run in runs if run.manifest.commit}
    specs = {}
    for run in runs:
        manifest = run.manifest
        anywhere = manifest.project in clones or manifest.spec.startswith(f"{SPECS}/")
        specs[run.id] = manifest.name, "" if anywhere else manifest.project, manifest.spec
    namesakes = defaultdict(list)
    for spec in set(specs.values()):
        namesakes[spec[0]].append(spec)
    titles: dict[tuple[str, str, str], str] = {}
    for name, alike in namesakes.items():
        paths = _telling_ends([PurePosixPath(folder, file) for _, folder, file in alike])
        titles |= {spec: f"{name} ({path})" if len(alike) > 1 else name for spec, path in zip(alike, paths)}
    return {run: titles[spec] for run, spec in specs.items()}


def _telling_ends(paths: Sequence[PurePosixPath]) -> list[str]:
    """Return as few of each path's last parts as tell the paths apart."""
    for parts in range(1, max(len(path.parts) for path in paths) + 1):
        ends = [str(PurePosixPath(*path.parts[-parts:])) for path in paths]
        if len(set(ends)) == len(ends):
            break
    return ends


def of_same_spec(runs: Sequence[Run], one: Run) -> list[Run]:
    titles = spec_titles([one, *runs])
    return [run for run in runs if titles[run.id] == titles[one.id]]


def set_text(overrides: Mapping[str, Any]) -> str:
    """Return `--set` as it is written in a command. Equal values give equal text."""
    return " ".join(f"--set {name}={wording.label(overrides[name])}" for name in sorted(overrides))


def _contents(run: Run) -> object:
    """Return what is equal for two runs of the same files."""
    return run.manifest.files, [sweep.model.outside for sweep in run.manifest.sweeps]


def differ_by_chance(one: Run, other: Run) -> bool:
    """Return whether two runs played the same files on other seeds."""
    return _contents(one) == _contents(other) and one.manifest.seed != other.manifest.seed


def under_later_names(base: Run, head: Run) -> Run:
    """Return the base with its cells in the head's sweeps, where a sweep has only been renamed.

    A sweep that only the base has is taken for one that only the head has, if they have one game and axes.
    """
    old, new = (
        {sweep.name: (sweep.model.name, set(sweep.axes)) for sweep in run.manifest.sweeps}
        for run in (base, head)
    )
    renamed: dict[str, str] = {}
    for name in (name for name in old if name not in new):
        heirs = (each for each in new if new[each] == old[name] and each not in (*old, *renamed.values()))
        renamed[name] = next(heirs, name)
    if base.manifest.name != head.manifest.name or all(name == heir for name, heir in renamed.items()):
        return base
    run, names = copy.copy(base), [renamed.get(name, name) for name in base.cells["sweep"].to_pylist()]
    run.cells = base.cells.set_column(base.cells.column_names.index("sweep"), "sweep", pa.array(names))
    return run


def default_base(runs: Sequence[Run], head: Run) -> Run | None:
    """Return the last run before `head` that is like for like and differs from it.

    It has the same spec and `--set`, and if possible the same seed. A head with `--set` that has no such
    run gets the last one without `--set`.
    """
    earlier = [
        run
        for run in of_same_spec(runs, head)
        if run.manifest.created < head.manifest.created
        and run.manifest.as_written
        and run.status == "complete"
    ]
    commits = list(commit_subjects([head, *earlier]))
    later = commits[commits.index(head.manifest.commit) + 1 :] if head.manifest.commit in commits else []
    earlier = [run for run in earlier if run.manifest.commit not in later]
    alike = [
        run
        for run in earlier
        if run.manifest.overrides == head.manifest.overrides and _contents(run) != _contents(head)
    ]
    if head.manifest.overrides and not (alike and head.manifest.as_written):
        alike = [run for run in earlier if not run.manifest.overrides]
        alike = [run for run in alike if _contents(run) == _contents(head)] or alike
    if not alike:
        return None
    version = [run for run in alike if _contents(run) == _contents(alike[0])]
    return next((run for run in version if run.manifest.seed == head.manifest.seed), alike[0])


def one_run_a_version(runs: Sequence[Run]) -> list[Run]:
    """Return a run for each version among runs of one spec and `--set`, in the order of their commits.

    Where a version has several seeds, this takes the seed that most versions have, so that they pair.
    """
    history = stored_history(runs, runs[0].manifest.name)
    seeds = Counter(run.manifest.seed for run in history)
    ranked = sorted(history, key=lambda run: (seeds[run.manifest.seed], -run.manifest.seed))
    chosen = {repr((run.manifest.commit, run.manifest.files)): run.id for run in ranked}
    kept = set(chosen.values())
    return _along_commits([run for run in history if run.id in kept])


def _along_commits(runs: Sequence[Run]) -> list[Run]:
    """Sort the runs in the order of their commits, which is not the order in which `bisect` plays.

    A run of an unknown commit keeps its place.
    """
    places = {commit: place for place, commit in enumerate(commit_subjects(runs))}
    known = [run for run in runs if run.manifest.commit in places]
    ordered = iter(sorted(known, key=lambda run: (places[run.manifest.commit or ""], run.manifest.dirty)))
    return [next(ordered) if run.manifest.commit in places else run for run in runs]


def commit_subjects(runs: Sequence[Run]) -> dict[str, str]:
    """Return the subject of each of the runs' commits that the repository here has, ancestors first."""
    oldest_first = sorted(runs, key=lambda run: run.manifest.created)
    return _subjects(Path.cwd(), tuple(dict.fromkeys(run.manifest.commit or "" for run in oldest_first)))


@st.cache_data(max_entries=16, ttl=300, show_spinner=False)
def _subjects(folder: Path, commits: tuple[str, ...]) -> dict[str, str]:
    wanted = {commit for commit in commits if re.fullmatch("[0-9a-f]{40,64}", commit)}
    options = ("--ignore-missing", "--date-order", "--reverse", "--pretty=oneline")
    # A command line holds only so many commits. The walk from the last ones passes most of the others.
    tips = [commit for commit in commits if commit in wanted][-_MOST_TIPS:]
    listed = git_hint(folder, "rev-list", *options, *tips) if tips else ""
    lines = (line.partition(" ") for line in listed.split("\n"))
    return {commit: subject for commit, _, subject in lines if commit in wanted}
