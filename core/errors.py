"""These errors reach the user as a plain message, without a traceback."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any


class SteelyardError(Exception):
    """Work could not be finished. What was finished is kept."""

    exit_code = 3

    def _render_traceback_(self) -> list[str]:
        """Give IPython and notebooks the message alone."""
        return f"{type(self).__name__}: {self}".splitlines()


class InputError(SteelyardError, ValueError):
    """The input was refused before any work. The message names the file, the place and the cure."""

    exit_code = 2


class MissingModule(InputError):
    """A game imports a module that is not there. The cure depends on where it played, and is added later."""


class GateFailed(SteelyardError):
    """The work was done, and its result is not the one that was asked for."""

    exit_code = 1


def is_gate_failure(raised: Any) -> bool:
    """Tell pytest, as a module's `__tracebackhide__`, to show a failed gate at the user's own line."""
    return raised is not None and isinstance(raised.value, GateFailed)


def suggest(word: object, known: Iterable[object]) -> str:
    """Return the cure for an unknown name: its nearest match, or else the names to choose from."""
    from difflib import get_close_matches

    names = {str(name).casefold(): str(name) for name in known}
    if close := get_close_matches(str(word).casefold(), names, n=1):
        return f'Did you mean "{names[close[0]]}"?'
    if not names:
        return "There are none."
    shown = list(names.values())
    more = f" and {len(shown) - 30} more" if len(shown) > 30 else ""
    return f"Choose from: {', '.join(shown[:30])}{more}."


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put `place` before the message of a ValueError."""
    try:
        yield
    except ValueError as error:
        cls = type(error) if isinstance(error, InputError) else InputError
        raise cls(f"{place}: {error}") from None


def key_text(name: str) -> str:
    """Write a name as a TOML key, in quotes if it needs them."""
    return name if re.fullmatch(r"[\w-]+", name) else json.dumps(name, ensure_ascii=False)


class TrialError(Exception):
    """One trial could not be played. It fails its cell; it never counts as a result."""

    def __init__(self, trial: int, message: str, hung: bool = False) -> None:
        super().__init__(message)
        self.trial = trial
        self.hung = hung  # An outside engine gave no reply in time.
