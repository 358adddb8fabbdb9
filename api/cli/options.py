"""The arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

SpecName = Annotated[str, Argument(metavar="SPEC", help="A spec's path, or a shipped spec's name.")]
RunName = Annotated[
    str,
    Argument(metavar="RUN", help="A run's id or its start, `latest`, or a spec."),
]

StorePath = Annotated[
    str | None,
    Option("--store", metavar="PATH_OR_URI", help="Default: STEELYARD_STORE, or the nearest .steelyard."),
]
Format = Annotated[
    str | None,
    Option("--format", metavar="FORMAT", help="table (the default), json, csv, markdown, html or xlsx."),
]
Out = Annotated[Path | None, Option("--out", metavar="FILE", help="Write the result to this file.")]

Metrics = Annotated[
    list[str] | None,
    Option("--metric", metavar="NAME", help="Show only this metric, family or member. May be repeated."),
]

Trials = Annotated[int | None, Option("--trials", metavar="N", help="Games a cell, in place of the spec's.")]
Seed = Annotated[int | None, Option("--seed", metavar="N", help="In place of the spec's seed.")]
Set = Annotated[
    list[str] | None, Option("--set", metavar="K=V", help="Change a value or an axis. May be repeated.")
]
Python = Annotated[
    str | None,
    Option("--python", metavar="PYTHON", help="Play Python games in this interpreter, such as pypy3."),
]
Workers = Annotated[int | None, Option("--workers", metavar="N", help="Default: every core.")]
EngineName = Annotated[
    str, Option("--engine", metavar="auto|local|ray", help="auto starts Ray for long runs only.")
]
Address = Annotated[str | None, Option("--address", metavar="URL", help="Play on this Ray cluster.")]
Detach = Annotated[bool, Option("--detach", help="Leave the run to the cluster, and print its id.")]
NoReuse = Annotated[bool, Option("--no-reuse", help="Play again what the store already has.")]
Check = Annotated[bool, Option("--check", help="Exit 1 on a verdict of below, above or changed.")]
Strict = Annotated[bool, Option("--strict", help="With --check, fail on undecided too.")]
Margin = Annotated[
    list[str] | None,
    Option("--margin", metavar="METRIC=X", help="A change this small counts as the same. May be repeated."),
]
Blame = Annotated[bool, Option("--blame", help="Play with each edit taken back alone, to find its share.")]
