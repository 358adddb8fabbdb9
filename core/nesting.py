"""Refuses nested data that is too deep or too large to walk through."""

from typing import Any

from steelyard.core.errors import InputError

MAX_DEPTH = 100
_MAX_VALUES = 1_000_000


def too_deep(file: str) -> InputError:
    return InputError(f"{file} is nested more than {MAX_DEPTH} levels deep. Flatten it.")


def check_nesting(document: Any, file: str, file_size: int) -> None:
    """Raise InputError if the lists and dicts of a parsed file pass a limit.

    A file can have more values than bytes only where its parts refer to each other, as YAML's aliases do.
    """
    most = max(_MAX_VALUES, file_size)
    level: list[Any] = [[document]]
    values = 0
    for _ in range(MAX_DEPTH + 1):
        values += sum(map(len, level))
        if values > most:
            raise InputError(f"{file} has references that multiply to over {most:,} values. Use fewer.")
        members = (each.values() if isinstance(each, dict) else each for each in level)
        level = [member for each in members for member in each if isinstance(member, (dict, list))]
    if level:
        raise too_deep(file)
