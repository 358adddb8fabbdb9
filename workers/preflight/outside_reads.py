"""Says what follows when a game reads beyond its snapshot, and refuses it if results would be wrong."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from steelyard.core.errors import InputError
from steelyard.core.touched import MODULE, OUTSIDE_FILE
from steelyard.experiments.planning.plan import Plan
from steelyard.experiments.sources.dependencies import PROGRAM, Dependencies
from steelyard.experiments.sources.environments import interpreter_for
from steelyard.experiments.sources.imports import Imports
from steelyard.experiments.sources.mentions import is_library, named_project_paths
from steelyard.experiments.sources.source import Source
from steelyard.results.format.manifest import ModelRecord, SweepRecord

_MARKS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")


def notices_for(model: ModelRecord, source: Source) -> list[str]:
    dependencies = Dependencies.recorded(model)
    notices = [
        f"{model.name} reads {path}, which no snapshot can hold: other commits and other machines will not "
        "get their own copy. Open it by a path relative to the game."
        for path in dependencies.files[:3]
    ]
    if dependencies.starts_programs:
        notices.append(f"{model.name} starts other programs, so its trials are never reused.")
    notices += [
        f"{model.name} plays the installed copy of {package}, since the project's must be built first. "
        "Edits count only once you install it again."
        for package in _own_installed(model, source)
    ]
    library = next(filter(is_library, [*model.files, *dependencies.files]), None)
    if library and model.patterns is None and not model.command:
        notices.append(
            f"{model.name} runs {library}, whose reads cannot be watched. It gets the files that its code "
            "names. List any others in the model's `files`, or write `files = []` if there are none; "
            "`steelyard doctor` checks this."
        )
    return notices


def refuse_reads_of_checkout(plan: Plan, source: Source) -> None:
    """Refuse to play a commit whose game would take something from the project's folder as it is today."""
    if not source.is_commit:
        return
    for sweep in plan.manifest.sweeps:
        name = sweep.model.name
        for package in _own_installed(sweep.model, source):
            raise InputError(
                f"{name} cannot be played{source.where}: only the installed copy of {package} is built, "
                "and it is not the commit's. Install and run each version, and use `steelyard diff`."
            )
        for path in _absolute_paths(plan, sweep, source.root):
            if _is_project_file(Path(path), source):
                raise InputError(
                    f"{name} cannot be played{source.where}: it reads {path} from the project's folder, "
                    "and so would not get the commit's own. Commit that file and reach it by a relative "
                    "path, or run each version and use `steelyard diff`."
                )


def _own_installed(model: ModelRecord, source: Source) -> list[str]:
    """Return the project's own packages of which the model plays the installed copy."""
    if not Dependencies.recorded(model).packages:
        return []
    imports = Imports(source, model.roots, interpreter_for(model, source) if model.has_own_python else None)
    imported = (name.removeprefix(MODULE) for name in model.touched if name.startswith(MODULE))
    for module in (model.module, *imported):
        imports.add_module(module)
    return sorted(imports.own_installed)


def _absolute_paths(plan: Plan, sweep: SweepRecord, root: Path) -> Iterator[str]:
    """Yield the paths that a sweep's game is known to read or to be given."""
    model = sweep.model
    for tag, name in Dependencies.recorded(model).digests:
        if tag == OUTSIDE_FILE:
            yield name
        elif tag == PROGRAM:
            yield shutil.which(name) or name
    texts = [cell.params_json.encode() for cell in plan.cells_of(sweep)]
    if model.command:
        texts += [plan.snapshot.files[name] or b"" for name in model.files]
        yield from filter(os.path.isabs, model.command)
    yield from sorted(named_project_paths(root, texts))


def _is_project_file(path: Path, source: Source) -> bool:
    """Return whether the commit or the folder has this file, other than among its installed libraries."""
    path = Path(os.path.realpath(path))
    if not path.is_relative_to(source.root) or "node_modules" in path.relative_to(source.root).parts:
        return False
    folders = [folder for folder in path.parents if source.root in folder.parents]
    if any((folder / mark).exists() for folder in folders for mark in _MARKS_OF_AN_ENVIRONMENT):
        return False
    return path.exists() or source.is_file(source.name_of(path))
