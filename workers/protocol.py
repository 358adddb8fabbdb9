"""What passes between a driver and the child processes that run game code."""

from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from steelyard.core.errors import SteelyardError
from steelyard.results.format.manifest import ModelRecord

Result = TypeVar("Result", covariant=True)
Value = TypeVar("Value")

END_OF_JOB = b"\0end of job\0"  # A child writes this to its stderr, after all that the job printed.
OFFER_REQUIREMENTS = (
    'Or list the game\'s packages in a file, and give the model `requirements = "requirements.txt"`: '
    "every machine then installs them by itself."
)


class Job(Protocol[Result]):
    """Work for a child process. Each job is a frozen dataclass in `jobs/`, and travels pickled."""

    @property
    def model(self) -> ModelRecord:
        """The model whose code the job needs."""

    @property
    def timeout(self) -> float:
        """The seconds that each trial of the job may take."""

    def run(self, loader: Any) -> Result:
        """Do the work, inside the child. `loader` is the child's `GameLoader`."""


class Crash(NamedTuple):
    """The child died, or was ended for hanging. `cell` and `trial` are -1 where it was in none."""

    cell: int
    trial: int
    message: str
    hung: bool = False


class Lost(NamedTuple):
    """The job's Ray worker or node went away, and with it all knowledge of the trial in hand."""

    why: str
    out_of_memory: bool = False  # Ray ended the worker to save its node.


class Unfit(SteelyardError):
    """A node cannot play the run, or would not play it as the others do."""


@dataclass
class Reply(Generic[Value]):
    """How a job ended: with a value, an error, a crash, or the loss of its worker."""

    value: Value | None = None
    error: Exception | None = None
    crash: Crash | None = None
    lost: Lost | None = None
    touched: list[str] = field(default_factory=list)  # what the game looked for that its model does not list
    output: bytes = b""  # what the game printed
