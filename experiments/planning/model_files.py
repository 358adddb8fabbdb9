"""Finds the files that make up the `model` of a sweep, and the key that stands for them."""

import fnmatch
import secrets
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from steelyard.core.errors import suggest
from steelyard.experiments.catalog import built_in_games
from steelyard.experiments.sources.dependencies import Dependencies, project_files, versions
from steelyard.experiments.sources.imports import Imports
from steelyard.experiments.sources.snapshot import Snapshot, digest_of
from steelyard.experiments.sources.source import DiskSource, Source, join, parent
from steelyard.experiments.spec import EngineSpec
from steelyard.results.format.manifest import ModelRecord


def locate_model(written: str | EngineSpec, source: Source, folder: str) -> ModelRecord:
    """Return the model that a spec in `folder` names, without its files. Raises ValueError with the cure."""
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
    """Yield the files that match a pattern's steps. A folder stands for all that is in it."""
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


def gather(
    located: ModelRecord, source: Source, seen_before: Iterable[ModelRecord] = ()
) -> tuple[ModelRecord, Snapshot]:
    """Return the model with its `files`, `code`, `outside` and `key` filled in, and its snapshot.

    Besides its imports it gets all that it has been seen to touch, in this run or in `seen_before` with the
    same code. So a data file is in the key, also one that was missing last time and is there now.
    """
    imports = Imports(source, located.roots)
    if located.command:
        imports.files.update(located.files)
    else:
        imports.add_module(located.module)
    identity = (located.folder, located.module, located.function, located.command, located.build)
    code = digest_of(identity, Snapshot.take(source, imports.files).hashes)
    earlier = (name for model in seen_before if model.code == code for name in model.touched)
    touched = sorted({*located.touched, *earlier})

    unopened = [f"{located.folder}/"] if located.folder else []
    for name in project_files(touched):
        if not imports.add_file(name):
            unopened += _folder_entries(source, name)
    snapshot = Snapshot.take(source, imports.files, unopened)

    dependencies = Dependencies.measure(touched, imports.installed)
    outside = dependencies.to_json()
    never_again = secrets.token_hex(8) if located.in_place or dependencies.starts_programs else ""
    tools = {name: value for name, value in versions().items() if name != "steelyard"}
    key = digest_of(identity, imports.roots, snapshot.hashes, outside, tools, sys.platform, never_again)
    model = replace(
        located,
        roots=imports.roots,
        files=list(snapshot.files),
        code=code,
        touched=touched,
        outside=outside,
        key=key,
    )
    return model, snapshot


def _folder_entries(source: Source, touched: str) -> list[str]:
    """Return the names that stand for a folder that a game looked for, with its entries if it listed them."""
    folder = touched.removesuffix("*").rstrip("/")
    if (entries := source.entries(folder)) is None:
        return []
    prefix = f"{folder}/" if folder else ""
    listed = [prefix + entry for entry in entries] if touched.endswith("*") else []
    return [prefix, *listed] if prefix else listed
