"""How work tells of itself. This base shows notices only; the command line draws the rest."""

import sys
from typing import NamedTuple


class Status(NamedTuple):
    doing: str  # such as "compiling duel"
    done: int  # trials
    total: int
    speed: float  # games a second
    seconds_left: float | None


class Progress:
    def __init__(self) -> None:
        self._said: set[str] = set()

    def notice(self, text: str, where: str = "") -> None:
        """Something that the user should know. It is said once, whichever commit `where` names in it."""
        if (gist := text.replace(where, "")) not in self._said:
            self._said.add(gist)
            self.say(text)

    def say(self, text: str) -> None:
        print(text, file=sys.stderr)

    def started(self, run: str) -> None:
        """The run is in the store, and can be followed."""

    def update(self, status: Status) -> None:
        """Called several times a second."""

    def milestone(self, text: str) -> None:
        """Worth a line only in long work, such as a finished sweep."""
