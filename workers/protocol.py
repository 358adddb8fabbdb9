"""What passes between a driver and the child processes that run game code."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from steelyard.core.errors import SteelyardError

END_OF_JOB = b"\0end of job\0"  # on the child's stderr, after all that the job printed


class Job(NamedTuple):
    """Call `function(loader, model, *arguments)` in a child. `function` is written "module:name"."""

    function: str
    model: Any  # a manifest's Model
    arguments: tuple[Any, ...] = ()
    timeout: float = 60.0  # for each trial that it plays


class Crash(NamedTuple):
    """The child died, or was ended for hanging. `cell` and `trial` are -1 where it was in none."""

    cell: int
    trial: int
    message: str
    hung: bool = False


class Lost(NamedTuple):
    """The job's Ray worker or node went away, and with it all knowledge of the trial in hand."""

    why: str
    out_of_memory: bool = False  # Ray ended the worker to save its node


class Unfit(SteelyardError):
    """A node cannot play the run, or would not play it as the others do."""


@dataclass
class Reply:
    value: Any = None
    error: Exception | None = None
    crash: Crash | None = None
    lost: Lost | None = None
    touched: list[str] = field(default_factory=list)  # what the game looked for that its model does not list
    output: bytes = b""  # what it printed
