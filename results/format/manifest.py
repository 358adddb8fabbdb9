"""A run's manifest, kept as `run.json`, says what the run is and which parts it has."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypedDict, TypeVar

from steelyard.core.members import Member, in_order, member_of
from steelyard.core.metrics import Family, FieldKind, MetricKind, as_field_kind, is_nested_in

PLAIN_FORMAT = 1  # A run keeps to this format unless it needs the next, so that earlier releases can read it.
FORMAT = 2  # This adds families, "never" and packs.
SHORT_KEY = 8  # This many characters of a key tell nearly every other key from it.
T = TypeVar("T")
_kind_named = cache(MetricKind)  # A store of thousands of runs asks for the same few again and again.

# Snapshot names start at the project's root, but for the built-in games and the shipped specs.
GAMES, SPECS = "@games", "@specs"
MAX_CLIMB = 10  # how far above the root a name may reach


@dataclass
class ModelRecord:
    """Records where a model's code lies in the snapshot. Paths are snapshot names."""

    name: str
    folder: str = ""  # its working directory
    module: str = ""  # the module of a Python model
    function: str = ""
    roots: list[str] = field(default_factory=list)  # where its imports are looked for
    command: list[str] = field(default_factory=list)  # the command that starts an external game
    build: list[str] = field(default_factory=list)
    in_place: str = ""  # the real folder of an external game that declares no files
    patterns: list[str] | None = None  # the `files` that the spec gives a Python model
    env: list[str] = field(default_factory=list)  # the variables that the spec names; nodes are sent them
    python: str = ""  # the interpreter that it names, by a name on the PATH or by an absolute path
    requirements: str = ""  # the file that lists its packages
    files: list[str] = field(default_factory=list)
    code: str = ""  # a hash of the files that its source names
    touched: list[str] = field(default_factory=list)  # what it was seen to look for, found or not
    outside: dict[str, str] = field(default_factory=dict)  # hashes of what it reads beyond the snapshot
    key: str = ""  # a hash of all that decides its results, but for parameters and seed

    @property
    def built_in(self) -> bool:
        return self.module.startswith("steelyard.sims.games.")

    @property
    def has_own_python(self) -> bool:
        """Whether it plays in another interpreter or environment than Steelyard's."""
        return bool(self.python or self.requirements)


class RowAxisRecord(TypedDict):
    """Records an axis that fills a list of rows, so that its labels can be read."""

    form: str  # choose, leave_out or add
    rows: list[str]  # all those of its table
    drawn_from: int  # If it plays a sample of its combinations, this is how many there are. Else it is 0.


@dataclass
class SweepRecord:
    """Records one sweep of a run: its model, its cells, and how many trials they play."""

    name: str
    model: ModelRecord
    params: list[dict[str, Any]]  # the fields of each `Param`, in the order of a cell's values
    metrics: dict[str, MetricKind]  # the plain metrics and the members, in the order of their rows
    axes: list[str]  # the names of its labels
    first: int  # its cells are numbered first .. first + size - 1
    size: int
    trials: int
    until: str | None = None
    precision: float | None = None
    timeout: float = 60.0
    matchup: list[str] | None = None
    compiled: bool | None = None  # None if nothing had to be played
    reason: str = ""  # why it is not compiled
    mismatch: str = (
        ""  # how its model's compiled play was seen to differ from Python's; it holds none of that
    )
    unrepeatable: str = ""  # how one trial of its model was seen to end in two ways
    fields: dict[str, FieldKind] = field(default_factory=dict)  # the plain metrics and the families
    unproduced: list[str] = field(default_factory=list)  # the members that bands name, and no game gave
    baseline: dict[str, Any] = field(default_factory=dict)  # the labels that cells are compared with
    row_axes: dict[str, RowAxisRecord] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.metrics = {name: _kind_named(kind) for name, kind in self.metrics.items()}
        self.fields = _as_kinds(self.fields or self.metrics)
        if not self.metrics:
            self.set_fields(self.fields)

    @property
    def families(self) -> dict[str, Family]:
        return {name: kind for name, kind in self.fields.items() if isinstance(kind, Family)}

    def members(self, family: str) -> list[Member]:
        """Return the members of a family, in the order of their rows."""
        found = (member_of(name, self.fields) for name in self.metrics if name.startswith(f"{family}["))
        return [member for member in found if member]

    def kind_of(self, metric: str) -> MetricKind | None:
        """Return the kind of a plain metric or of a member, also of one that no game has given yet."""
        member = member_of(metric, self.fields)
        return self.families[member.family].kind if member else self.metrics.get(metric)

    def set_fields(self, kinds: Mapping[str, FieldKind], members: Iterable[str] | None = None) -> None:
        """Set `fields`, and list in `metrics` the plain ones and `members`, by default those it has."""
        keys: dict[str, list[str]] = {}
        for name in self.metrics if members is None else members:
            if member := member_of(name, kinds):
                keys.setdefault(member.family, []).append(member.key)
        metrics: dict[str, MetricKind] = {}
        for name, kind in kinds.items():
            if isinstance(kind, Family):
                metrics |= {Member(name, key).name: kind.kind for key in in_order(keys.get(name, ()))}
            elif not is_nested_in(name, kinds):
                metrics[name] = kind
        self.fields, self.metrics = dict(kinds), metrics

    @property
    def cells(self) -> range:
        return range(self.first, self.first + self.size)

    @property
    def names(self) -> list[str]:
        return [param["name"] for param in self.params]

    @property
    def looks(self) -> list[int]:
        """The trial counts at which a cell may stop. They are fixed, so that they can share out the error."""
        if self.until is None and self.precision is None:
            return [self.trials]
        return [*(n for n in (1000 << i for i in range(40)) if n < self.trials), self.trials]

    @property
    def folder(self) -> str:
        """The name of the sweep's folder, percent-encoded so that every file system takes it."""
        safe = re.sub(r"[^\w-]", lambda m: _encode(m[0]), self.name, flags=re.ASCII)
        return _encode(safe[0]) + safe[1:] if re.fullmatch(r"(?i)con|prn|aux|nul|com\d|lpt\d", safe) else safe


def _as_kinds(kinds: Mapping[str, Any]) -> dict[str, FieldKind]:
    return {
        name: _kind_named(kind) if type(kind) is str else as_field_kind(kind) for name, kind in kinds.items()
    }


def _encode(text: str) -> str:
    return "".join(f"%{byte:02X}" for byte in text.encode())


@dataclass
class Part:
    """A Parquet file that holds trials `start` to `start + count - 1` of each cell, cell after cell."""

    name: str
    spans: list[list[int]]  # its cells, as [first, last + 1] runs
    start: int
    count: int
    kinds: dict[str, FieldKind]
    size: int
    crc32: int

    def __post_init__(self) -> None:
        self.kinds = _as_kinds(self.kinds)

    @property
    def cells(self) -> list[int]:
        return [cell for first, stop in self.spans for cell in range(first, stop)]

    @property
    def rows(self) -> int:
        return self.count * sum(stop - first for first, stop in self.spans)

    def holds(self, cell: int) -> bool:
        return any(first <= cell < stop for first, stop in self.spans)


def spans_of(cells: Iterable[int]) -> list[list[int]]:
    """Group consecutive cells into [first, last + 1] spans."""
    spans: list[list[int]] = []
    for cell in cells:
        if spans and spans[-1][1] == cell:
            spans[-1][1] += 1
        else:
            spans.append([cell, cell + 1])
    return spans


@dataclass
class Failure:
    """The trial that failed a cell, and its error."""

    cell: int
    trial: int
    message: str


@dataclass(frozen=True)
class Witness:
    """A trial that has ended in two ways under one key, and so shows a change that the key does not."""

    model: str  # the model's key
    key: str  # the cell's key
    params: str  # JSON
    seed: int
    trial: int
    result: (
        str  # how it ends in the run that records it: the JSON of its metrics, of which a failure has none
    )


@dataclass
class Manifest:
    """The contents of `run.json`."""

    name: str  # the spec's name
    spec: str  # the spec's path in the snapshot
    seed: int
    confidence: float
    sweeps: list[SweepRecord]
    files: dict[str, str]  # the snapshot: name -> SHA-256
    versions: dict[str, str]
    format: int = PLAIN_FORMAT
    created: str = ""  # ISO 8601, UTC
    purpose: str = "run"  # the verb that asked for it
    project: str = ""  # the folder that snapshot names start from
    commit: str | None = None
    branch: str | None = None
    dirty: bool = False
    overrides: dict[str, Any] = field(default_factory=dict)  # the values given with --set
    trials: int | None = None  # the number given with --trials
    python: str | None = None  # the interpreter given with --python
    margin: dict[str, float] = field(default_factory=dict)
    has_knobs: bool = False  # its spec has a [tune] table
    notices: list[str] = field(default_factory=list)  # what was skipped or ignored in its tables and bands
    reuse: bool = True  # it may take trials from other runs
    reusable: bool = True  # other runs may take trials from it
    witnesses: list[Witness] = field(default_factory=list)
    not_reused: list[str] = field(default_factory=list)  # why it refused trials that had the right key
    job_notices: list[str] = field(default_factory=list)  # what its driver on a cluster had to tell the user
    status: str = "running"
    stopped: str = ""  # why it is incomplete, where no failure says so
    lacks: list[str] = field(default_factory=list)  # what a game looked for late, and the project may have
    engine: str = "local"
    planned: int = 0  # how many trials it plays if no cell stops early
    played: int = 0
    reused: int = 0
    seconds: float = 0.0
    verdicts: dict[str, int] = field(default_factory=dict)  # how many summary rows have each verdict
    failures: list[Failure] = field(default_factory=list)
    packs: list[str] = field(default_factory=list)  # These hold the files that snapshot.zip does not.
    short_keys: str = ""  # the start of each cell's key, unless there are many cells
    pruned: bool = False  # The files of its parts have been removed.
    parts: list[Part] = field(default_factory=list)

    @property
    def size(self) -> int:
        """The number of cells in the run."""
        return sum(sweep.size for sweep in self.sweeps)

    @property
    def has_many_sweeps(self) -> bool:
        """Whether it has too many sweeps for a terminal to show each in detail."""
        return len(self.sweeps) > 4

    @property
    def as_written(self) -> bool:
        """Whether it played a spec as it stood at some time, and not a variation that a verb made up."""
        return self.purpose in ("run", "compare", "history", "bisect")

    @property
    def unrepeatable(self) -> list[SweepRecord]:
        """The sweeps whose games were seen not to repeat."""
        return [sweep for sweep in self.sweeps if sweep.unrepeatable]

    def sweep_of(self, cell: int) -> SweepRecord:
        return self.sweeps[bisect_right(self.sweeps, cell, key=lambda sweep: sweep.first) - 1]

    def to_bytes(self) -> bytes:
        lines = (f" {json.dumps(k)}: {json.dumps(v, default=vars)}" for k, v in vars(self).items())
        return ("{\n" + ",\n".join(lines) + "\n}\n").encode()

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Manifest":
        manifest = from_fields(cls, data)
        manifest.sweeps = [
            from_fields(SweepRecord, {**s, "model": from_fields(ModelRecord, s["model"])})
            for s in data["sweeps"]
        ]
        manifest.parts = [from_fields(Part, part) for part in data["parts"]]
        manifest.failures = [from_fields(Failure, failure) for failure in data["failures"]]
        manifest.witnesses = [from_fields(Witness, witness) for witness in data.get("witnesses", ())]
        return manifest


def from_fields(cls: type[T], data: dict[str, Any]) -> T:
    """Build a dataclass from JSON, skipping unknown fields so that a later release can add some."""
    known = cls.__dataclass_fields__.keys()  # type: ignore[attr-defined]
    return cls(**(data if data.keys() <= known else {name: data[name] for name in known & data.keys()}))
