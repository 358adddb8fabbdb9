"""Finds the files that make up the `model` of a sweep, and the key that stands for them."""

import os
import secrets
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from steelyard.core.errors import suggest
from steelyard.core.touched import ALL_VARIABLES, MODULE, OUTSIDE_FILE, VARIABLE
from steelyard.experiments.catalog import built_in_games
from steelyard.experiments.sources import mentions
from steelyard.experiments.sources.dependencies import PROGRAM, Dependencies, project_files, versions
from steelyard.experiments.sources.environments import interpreter_for
from steelyard.experiments.sources.imports import Imports
from steelyard.experiments.sources.interpreter import locate_python
from steelyard.experiments.sources.patterns import is_pattern, matching
from steelyard.experiments.sources.requirements import Requirements
from steelyard.experiments.sources.snapshot import Snapshot, digest_of
from steelyard.experiments.sources.source import DiskSource, Source, join, parent
from steelyard.experiments.spec import EngineSpec, FunctionSpec
from steelyard.results.format.manifest import ModelRecord


def locate_model(written: str | FunctionSpec | EngineSpec, source: Source, folder: str) -> ModelRecord:
    """Return the model that a spec in `folder` names, without its files. Raises ValueError with the cure."""
    if isinstance(written, EngineSpec):
        return _locate_engine(written, source, folder)
    if isinstance(written, str):
        return _locate_function(written, source, folder)
    model = _locate_function(written.function, source, folder)
    for pattern in written.files or ():
        _declared_files(pattern, source, folder)
    model.python = locate_python(written.python, source.root / folder) or ""
    if written.requirements:
        model.requirements = source.name_of(written.requirements, folder)
        if not source.is_file(model.requirements):
            raise ValueError(
                f"requirements: {source.show(model.requirements)} does not exist. Paths start at the spec."
            )
    return replace(model, patterns=written.files, env=sorted(set(written.env)))


def _locate_function(written: str, source: Source, folder: str) -> ModelRecord:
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
    model.env = sorted(set(engine.env))
    if engine.files is None:
        if not isinstance(source, DiskSource):
            raise ValueError(
                "an engine without `files` runs in place, so only from the working tree. List its files."
            )
        model.in_place = str(source.root / folder)
    for pattern in engine.files or ():
        model.files += _declared_files(pattern, source, folder)
    return model


def _declared_files(pattern: str, source: Source, folder: str) -> list[str]:
    if matches := matching(source, source.name_of(pattern, folder)):
        return matches
    raise ValueError(f'files: "{pattern}" matches no file{source.where}. Paths start at the spec.')


def gather(
    located: ModelRecord, source: Source, seen_before: Iterable[ModelRecord] = ()
) -> tuple[ModelRecord, Snapshot]:
    """Return the model with its `files`, `code`, `outside` and `key` filled in, and its snapshot.

    Besides its imports it gets all that it has been seen to touch, in this run or in `seen_before` with the
    same code. So a data file is in the key, also one that was missing last time and is there now.
    """
    python = interpreter_for(located, source) if located.has_own_python else None
    imports = Imports(source, located.roots, python)
    if located.command:
        imports.files.update(located.files)
    else:
        imports.add_module(located.module)
    identity = (located.folder, located.module, located.function, located.command, located.build)
    declared = (located.patterns, located.env, *([python.label, located.requirements] if python else ()))
    code = digest_of(identity, declared, Snapshot.take(source, imports.files).hashes)
    earlier = (name for model in seen_before if model.code == code for name in model.touched)
    touched = sorted({*located.touched, *earlier})

    outside_files = _add_declared(located, source, imports)
    unopened = _add_touched(touched, source, imports)
    opened = (name.removeprefix(OUTSIDE_FILE) for name in touched if name.startswith(OUTSIDE_FILE))
    outside_libraries = list(filter(mentions.is_library, opened))
    is_users_python = not located.command and not located.built_in
    if is_users_python and mentions.reads_natively(imports.packages, [*imports.files, *outside_libraries]):
        imports.files.update(filter(source.is_file, unopened))  # Native code would find them empty.
        outside_files += _add_named(located, outside_libraries, source, imports)
    unopened += [f"{located.folder}/"] if located.folder else []
    snapshot = Snapshot.take(source, imports.files, unopened)

    variables = set(located.env)
    if ALL_VARIABLES in touched:
        variables |= mentions.named_variables(snapshot.files)
    beyond = {
        *(name for name in touched if not name.startswith((MODULE, ALL_VARIABLES))),
        *(OUTSIDE_FILE + path for path in outside_files),
        *(VARIABLE + name for name in variables),
        *(PROGRAM + name for name in mentions.named_programs(located.command, source, located.folder)),
    }
    if python and located.requirements:
        dependencies = Dependencies.measure_built(sorted(beyond), python)
        snapshot = Snapshot(snapshot.files | Requirements(source, located.requirements).files)
    else:
        dependencies = Dependencies.measure(sorted(beyond), imports.installed, python)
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


def _add_declared(model: ModelRecord, source: Source, imports: Imports) -> list[str]:
    """Add a Python model's `files`. Return those that are given by absolute paths, as the game opens them."""
    paths = []
    for pattern in model.patterns or ():
        for name in _declared_files(pattern, source, model.folder):
            imports.add_file(name)
            if os.path.isabs(pattern):
                paths.append(os.path.normpath(source.root / name))
    return paths


def _add_touched(touched: list[str], source: Source, imports: Imports) -> list[str]:
    """Add the modules and files that a game was seen to look for. Return the names that it only listed."""
    for name in touched:
        if name.startswith(MODULE):
            imports.add_module(name.removeprefix(MODULE))
    unopened = []
    for name in project_files(touched):
        if imports.add_file(name):
            continue
        if is_pattern(name) and not name.endswith("*"):  # A library has said that it found no such files.
            imports.files.update(matching(source, name))
        else:
            unopened += _folder_entries(source, name)
    return unopened


def _add_named(
    model: ModelRecord, outside_libraries: list[str], source: Source, imports: Imports
) -> set[str]:
    """Add the files that the game's code and libraries name. Return those named by absolute paths."""
    named = mentions.NamedFiles(source, model.folder)
    named.outside.update(outside_libraries)
    searched: set[str] = set()
    while unsearched := {*imports.files, *filter(mentions.is_library, named.outside)} - searched:
        for name in unsearched:
            named.search(name)
        searched |= unsearched
        imports.files |= named.inside
    return named.outside


def _folder_entries(source: Source, touched: str) -> list[str]:
    """Return the names that stand for a folder that a game looked for, with its entries if it listed them."""
    folder = touched.removesuffix("*").rstrip("/")
    if (entries := source.entries(folder)) is None:
        return []
    prefix = f"{folder}/" if folder else ""
    listed = [prefix + entry for entry in entries] if touched.endswith("*") else []
    return [prefix, *listed] if prefix else listed
