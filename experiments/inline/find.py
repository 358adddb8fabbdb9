"""Finds the files of a spec however it is given: by a path, as a dict, or as a function with some keys."""

import os
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from steelyard.core.errors import InputError
from steelyard.experiments.catalog import find_spec, open_project
from steelyard.experiments.inline.arguments import SpecLike
from steelyard.experiments.sources.source import Source, parent
from steelyard.experiments.spec_parser import parse_spec


def find_any_spec(
    spec: SpecLike,
    ref: str | None,
    keys: Mapping[str, Any],
    *,
    across_commits: bool = False,
    own_python: bool = False,
) -> tuple[Source, str]:
    """Return the source and the name of a spec. Paths in one that has no file start at the working folder."""
    if isinstance(spec, str | os.PathLike) and not keys:
        return find_spec(spec, ref)
    from steelyard.experiments.inline.spec_files import SpecFiles, with_keys

    written: Mapping[str, Any]
    if isinstance(spec, str | os.PathLike):
        source, file = find_spec(spec, ref)
        folder, parsed = parent(file), parse_spec(source.read(file) or b"", source.show(file))
        written = {"name": PurePosixPath(file).stem} | parsed.model_dump(exclude_unset=True, by_alias=True)
    elif isinstance(spec, Mapping) or callable(spec):
        source = open_project(Path.cwd(), ref)
        folder = source.name_of(Path.cwd())
        written = spec if isinstance(spec, Mapping) else {"sweep": [{"model": spec}]}
    else:
        raise InputError(f"Give a spec's path, a dict shaped like a spec, or a function, not {spec!r:.60}.")
    files = SpecFiles(source, folder, across_commits or ref is not None, own_python)
    return files.write(with_keys(written, keys))
