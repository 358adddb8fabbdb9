"""From the `model` of a sweep to the files that make it up, and the key that stands for them."""

import fnmatch
import hashlib
import os
import platform
import secrets
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path

from steelyard.core.code_hash import runtime_digest
from steelyard.core.errors import suggest
from steelyard.experiments.catalog import built_in_games
from steelyard.experiments.sources.imports import Imports, installed_digest
from steelyard.experiments.sources.snapshot import Snapshot, digest_of
from steelyard.experiments.sources.source import DiskSource, Source, join, parent
from steelyard.experiments.spec import EngineSpec
from steelyard.results.format.manifest import OUTSIDE_FILE, PROCESS, VARIABLE, ModelRecord
from steelyard.sims.rng import GENERATOR


@cache
def versions() -> dict[str, str]:
    """All besides a model's own files that could change a trial."""
    libraries = {name: version(name) for name in ("steelyard", "numpy", "numba")}
    return {
        **libraries,
        "python": platform.python_version(),
        "generator": GENERATOR,
        "runtime": runtime_digest(),
    }


def locate_model(written: str | EngineSpec, source: Source, folder: str) -> ModelRecord:
    """The model that a spec in `folder` names, without its files. Raises ValueError with the cure."""
    if isinstance(written, EngineSpec):
        return _locate_engine(written, source, folder)
    place, _, function = written.rpartition(":")
    if not place:
        games = built_in_games(source)
        if written not in games:
            own = f'For your own game write "{written if written.endswith(".py") else "file.py"}:function".'
            raise ValueError(f'there is no built-in model "{written}". {suggest(written, games)} {own}')
        return ModelRecord(written, module=games[written], function=written)
    if not place.endswith(".py"):
        return ModelRecord(function, folder, place, function, [folder])
    name = source.name_of(place, folder)
    if not source.is_file(name):
        near = [entry for entry in source.entries(parent(name)) or () if entry.endswith(".py")]
        raise ValueError(
            f"{source.show(name)} does not exist. Paths start at the spec. {suggest(Path(place).name, near)}"
        )
    root = parent(name)
    while root and not root.endswith("..") and source.is_file(join(root, "__init__.py")):
        root = parent(root)
    module = name.removeprefix(f"{root}/" if root else "").removesuffix(".py").removesuffix("/__init__")
    if "." in module:
        raise ValueError(f"Python cannot import {place}, because of the dot in its name. Rename it.")
    return ModelRecord(
        function,
        folder,
        module.replace("/", "."),
        function,
        list(dict.fromkeys([root, parent(name), folder])),
    )


def _locate_engine(engine: EngineSpec, source: Source, folder: str) -> ModelRecord:
    script = next((word for word in reversed(engine.command) if "." in Path(word).name), engine.command[0])
    model = ModelRecord(Path(script).stem or "engine", folder, command=engine.command, build=engine.build)
    if engine.files is None:
        if not isinstance(source, DiskSource):
            raise ValueError(
                "an engine without `files` runs in place, so only from the working tree. List its files."
            )
        model.in_place = str(source.root / folder)
    for pattern in engine.files or ():
        matches = list(_glob(source, "", source.name_of(pattern, folder).split("/")))
        if not matches:
            raise ValueError(f'files: "{pattern}" matches no file{source.where}. Paths start at the spec.')
        model.files += matches
    return model


def _glob(source: Source, folder: str, steps: list[str]) -> Iterator[str]:
    """The files that match. A folder stands for all that is in it."""
    step, rest = (steps[0], steps[1:]) if steps else ("**", [])
    if not steps and source.is_file(folder):
        yield folder
    elif not set(step) & set("*?["):
        yield from _glob(source, join(folder, step), rest)
    else:
        if step == "**" and rest:
            yield from _glob(source, folder, rest)
        for entry in source.entries(folder) or ():
            if step == "**" and (entry.endswith("/") or not rest):
                yield from _glob(source, join(folder, entry), steps if rest else [])
            elif step != "**" and (entry.rstrip("/") == step or fnmatch.fnmatchcase(entry.rstrip("/"), step)):
                yield from _glob(source, join(folder, entry), rest)


def gather(model: ModelRecord, source: Source, seen_before: Iterable[ModelRecord] = ()) -> Snapshot:
    """Take the model's files, and fill in its `files`, `code`, `outside` and `key`.

    Besides its imports it gets all that it has been seen to touch, in this run or in `seen_before` with the
    same code. So a data file is in the key, also one that was missing last time and is there now.
    """
    imports = Imports(source, model.roots)
    if model.command:
        imports.files.update(model.files)
    else:
        imports.add_module(model.module)
    identity = (model.folder, model.module, model.function, model.command, model.build)
    model.code = digest_of(identity, Snapshot.take(source, imports.files).hashes)
    model.touched = sorted(
        {*model.touched, *(t for m in seen_before if m.code == model.code for t in m.touched)}
    )
    unopened = [f"{model.folder}/"] if model.folder else []
    for name in (name for name in model.touched if not name.startswith("<")):
        folder = name.removesuffix("*").rstrip("/")
        if not imports.add_file(name) and (entries := source.entries(folder)) is not None:
            prefix = f"{folder}/" if folder else ""
            unopened += [
                prefix + entry for entry in ["", *(entries if name.endswith("*") else ())] if prefix + entry
            ]
    snapshot = Snapshot.take(source, imports.files, unopened)
    model.roots, model.files = imports.roots, list(snapshot.files)
    model.outside = {name: outside_digest(name) for name in model.touched if name.startswith("<")}
    if imports.installed:
        model.outside["<installed>"] = installed_digest(imports.installed)
    never_again = secrets.token_hex(8) if model.in_place or PROCESS in model.touched else ""
    tools = {name: value for name, value in versions().items() if name != "steelyard"}
    model.key = digest_of(
        identity, model.roots, snapshot.hashes, model.outside, tools, sys.platform, never_again
    )
    return snapshot


def outside_digest(touched: str) -> str:
    """The present state of something beyond the snapshot."""
    if touched.startswith(VARIABLE):
        return digest_of(os.environ.get(touched.removeprefix(VARIABLE)))
    path = Path(touched.removeprefix(OUTSIDE_FILE))
    try:
        return (
            digest_of(sorted(os.listdir(path)))
            if path.is_dir()
            else hashlib.sha256(path.read_bytes()).hexdigest()
        )
    except OSError:
        return ""
