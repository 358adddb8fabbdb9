"""Gives a model its own Python, and builds an environment from its requirements, once on each machine."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from steelyard.core.cache import use_entry
from steelyard.core.errors import InputError
from steelyard.core.files import cache_folder
from steelyard.experiments.sources.dependencies import Dependencies
from steelyard.experiments.sources.interpreter import Interpreter
from steelyard.experiments.sources.requirements import Line, Requirements
from steelyard.experiments.sources.snapshot import Snapshot, digest_of
from steelyard.experiments.sources.source import MAX_CLIMB, Source
from steelyard.results.format.manifest import ModelRecord

_FINISHED = "finished"  # An environment without this file is being built, or its builder was killed.
_TAIL_CHARACTERS = 1500


def interpreter_for(
    model: ModelRecord, source: Source, on_build: Callable[[str], None] = lambda notice: None
) -> Interpreter:
    """Return the Python of a model that has its own. `on_build` hears if packages must be installed first.

    A model that has been planned gets the versions that it had then, whatever has been released since.
    """
    base = Interpreter.find(model.python or sys.executable)
    if not model.requirements:
        return base
    requirements = Requirements(source, model.requirements)
    recorded = Dependencies.recorded(model).distributions
    folder = _folder_for(base, requirements, {})
    if recorded and not (_is_finished(folder) and _python_in(folder).installed() == recorded):
        folder = _folder_for(base, requirements, recorded)
    if not _is_finished(folder):
        from filelock import FileLock

        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not _is_finished(folder):
                on_build(f"Installing {source.show(model.requirements)} for {base.label}, once.")
                _build(folder, base, requirements, recorded, model.requirements + source.where)
    return _python_in(folder)


def _folder_for(base: Interpreter, requirements: Requirements, pins: Mapping[str, str]) -> Path:
    python = os.path.realpath(base.executable), base.label
    key = digest_of(python, Snapshot(requirements.files).hashes, pins)
    folder = cache_folder() / "environments" / key[:20]
    use_entry(folder)
    return folder


def _is_finished(folder: Path) -> bool:
    return (folder / _FINISHED).exists()


def _python_in(folder: Path) -> Interpreter:
    return Interpreter.find(str(folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")))


def _build(
    folder: Path, base: Interpreter, requirements: Requirements, pins: Mapping[str, str], shown: str
) -> None:
    """Have uv make the environment. It is given a copy of the local files, which may be a commit's."""
    shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix="steelyard-requirements-") as work:
        root = Path(work).joinpath(*"_" * MAX_CLIMB)
        for name, data in requirements.files.items():
            path = Path(os.path.normpath(root / name))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        pinned = [Line(f"{name}=={version}") for name, version in pins.items()]
        _write_lines(Path(work, "requirements.txt"), requirements.lines, root)
        _write_lines(Path(work, "constraints.txt"), requirements.constraints + pinned, root)
        install = [
            "pip",
            "install",
            "--python",
            str(folder),
            "-r",
            "requirements.txt",
            "-c",
            "constraints.txt",
        ]
        for command in (["venv", "--no-project", "--python", base.executable, str(folder)], install):
            if complaint := _run_uv(command, work):
                shutil.rmtree(folder, ignore_errors=True)
                complaint = complaint.replace(f"{root.as_uri()}/", "").replace(f"{root}{os.sep}", "")
                raise InputError(
                    f"{shown} cannot be installed for {base.label}. uv says:\n{complaint[-_TAIL_CHARACTERS:]}"
                )
    (folder / _FINISHED).touch()


def _write_lines(file: Path, lines: list[Line], root: Path) -> None:
    texts = []
    for before, name, after in lines:
        path = Path(os.path.normpath(root / name))
        texts.append(before + (path.as_uri() if name else "") + after)
    file.write_text("\n".join(texts) + "\n", encoding="utf-8")


def _run_uv(arguments: list[str], folder: str) -> str:
    """Run uv, and return its complaint if it fails."""
    from uv import find_uv_bin

    command = [find_uv_bin(), *arguments, "--quiet", "--no-python-downloads", "--color", "never"]
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    said = done.stderr.decode(errors="replace").strip()
    return (said or f"Nothing, with exit code {done.returncode}.") if done.returncode else ""
