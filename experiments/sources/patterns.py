"""Finds the files of a source that match a pattern, such as `data/**/*.json`."""

import fnmatch
from collections.abc import Iterator

from steelyard.experiments.sources.source import Source, join


def is_pattern(name: str) -> bool:
    return not set(name).isdisjoint("*?[")


def matching(source: Source, pattern: str) -> list[str]:
    """Return the files that match. A folder stands for all that is in it."""
    return list(_glob(source, "", pattern.split("/")))


def _glob(source: Source, folder: str, steps: list[str]) -> Iterator[str]:
    step, rest = (steps[0], steps[1:]) if steps else ("**", [])
    if not steps and source.is_file(folder):
        yield folder
    elif not is_pattern(step):
        yield from _glob(source, join(folder, step), rest)
    else:
        if step == "**" and rest:
            yield from _glob(source, folder, rest)
        for entry in source.entries(folder) or ():
            if step == "**" and (entry.endswith("/") or not rest):
                yield from _glob(source, join(folder, entry), steps if rest else [])
            elif step != "**" and (entry.rstrip("/") == step or fnmatch.fnmatchcase(entry.rstrip("/"), step)):
                yield from _glob(source, join(folder, entry), rest)
