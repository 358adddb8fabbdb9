"""Tells the user how work is going."""

import sys
from typing import NamedTuple

from steelyard.core.wording import duration


class Status(NamedTuple):
    """How far a run has got."""

    doing: str  # such as "compiling duel"
    done: int  # trials
    total: int
    speed: float  # games a second
    seconds_left: float | None

    @property
    def sentence(self) -> str:
        phrases = [f"{self.doing}: {self.done:,} of {self.total:,} games"]
        if self.speed:
            rounded = float(f"{self.speed:.3g}")
            decimals = 1 if self.speed < 10 else 0
            phrases.append(f"{rounded:,.{decimals}f} games/s")
        if self.seconds_left is not None:
            phrases.append(f"{duration(self.seconds_left)} left")
        return ", ".join(phrases)


class Progress:
    """Hears how work is going. This base prints notices only; the command line's draws the rest too."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def notice(self, text: str, where: str = "") -> None:
        """Say something that the user should know. It is said once, whichever commit `where` names."""
        if (gist := text.replace(where, "")) not in self._said:
            self._said.add(gist)
            self.say(text)

    def say(self, text: str) -> None:
        print(text, file=sys.stderr)

    def started(self, run: str) -> None:
        """Hear that the run is in the store, and can be followed."""

    def update(self, status: Status) -> None:
        """Hear how far the run has got. This is called several times a second."""

    def milestone(self, text: str) -> None:
        """Hear of a step, such as a finished sweep, that is worth a line only in long work."""

    def ended(self, *, is_done: bool) -> None:
        """Hear that a verb has played its last game, or has stopped short."""
