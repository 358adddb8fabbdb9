"""Puts a game's exception into words."""

import random
import sys
import traceback
from pathlib import Path

from steelyard.core.code_hash import is_our_code
from steelyard.sims.rng import Rng

FAILURE_EVENT = "steelyard.failure"  # This audit event carries the text of a game's exception.


def explain(error: BaseException) -> str:
    """Describe an exception in one line, with the last place in game code that it passed."""
    place = ""
    for frame in traceback.extract_tb(error.__traceback__):
        path = Path(frame.filename)
        library = path.parent == Path(random.__file__).parent or "site-packages" in path.parts
        if path.is_absolute() and not library and not is_our_code(path):
            place = f" ({path.name}, line {frame.lineno})"
    sys.audit(FAILURE_EVENT, str(error))
    return f"{type(error).__name__}: {error}{place}{_cure(error)}"


def _cure(error: BaseException) -> str:
    owner = getattr(error, "obj", None) if isinstance(error, AttributeError) else None
    if isinstance(owner, Rng):
        return ". For the methods of random.Random or numpy.random.Generator, annotate the argument as one"
    if type(owner) is dict:
        return ". The parameters come as a dict unless the first argument is annotated with their class"
    if sys.version_info < (3, 10) and isinstance(error, TypeError) and " for |: " in str(error):
        return ". For `X | Y` in Python 3.9, start the file with `from __future__ import annotations`"
    return ""
