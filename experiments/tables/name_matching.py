"""Matches names as people write them, whatever their letter case and spacing."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from steelyard.experiments.tables.sheet import trim


def matches(name: str, known: Iterable[str]) -> list[str]:
    """Return the known names that equal `name`, or else do so but for case, or else but for spacing."""
    known = list(known)
    for form in (str, _folded, _spaced, loose):
        wanted = form(name)
        if found := [other for other in known if form(other) == wanted]:
            return found
    return []


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", trim(name)).casefold().split())


def _spaced(name: str) -> str:
    # The hyphen of "Sword -1" is a sign, so it stays.
    return re.sub(r"(?:[ _.]|(?<=\w)-|-(?!\d))+", " ", _folded(name)).strip() or name


@lru_cache(maxsize=4096)
def loose(name: str) -> str:
    """Return the form that all spellings of a name share."""
    return re.sub(r"(?<!\d) | (?!\d)", "", _spaced(name))
