"""Loads an experiment: a spec, with where it came from and what the command line adds to it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from steelyard.core.errors import InputError
from steelyard.experiments.inline.arguments import SpecLike
from steelyard.experiments.inline.find import find_any_spec
from steelyard.experiments.inline.plain_values import plain
from steelyard.experiments.sources.interpreter import locate_python
from steelyard.experiments.sources.source import Source, parent
from steelyard.experiments.spec import MAX_TRIALS, Spec, SweepSpec
from steelyard.experiments.spec_parser import parse_spec
from steelyard.experiments.tables import Request, Table, fillable_params, load_table
from steelyard.experiments.tables.contents import Contents
from steelyard.experiments.tables.request import linked_params
from steelyard.results.format.bands import Band
from steelyard.sims.params import Param

Overrides = Mapping[str, Any] | Iterable[str] | str | None


class Unparsed(str):
    """The value of a `--set` as it was typed. Planning reads it, once it knows the parameter."""


class Variant(NamedTuple):
    """A cell as `tune` or `sensitivity` altered it."""

    labels: dict[str, Any]
    params: dict[str, Any]
    bands: tuple[Band, ...] = ()


@dataclass(frozen=True)
class Experiment:
    """All that decides a run. Make an altered copy with `dataclasses.replace`.

    `overrides`, `trials` and `seed` come from `--set`, `--trials` and `--seed`. `variants` gives, by sweep,
    cells that are played in full in place of the sweep's own.
    """

    source: Source
    file: str  # This is the spec's name in the source.
    spec: Spec
    overrides: dict[str, Any] = field(default_factory=dict)
    trials: int | None = None
    seed: int | None = None
    lenient: bool = False  # If so, bands and overrides that do not fit are left out and not refused.
    variants: Mapping[str, Sequence[Variant]] | None = None
    table_contents: Mapping[str, Contents] = field(default_factory=dict)  # These stand in for their files.
    python: str | None = None  # It comes from `--python`, and is a name on the PATH or an absolute path.

    def __post_init__(self) -> None:
        if self.trials is not None and not (type(self.trials) is int and 1 <= self.trials <= MAX_TRIALS):
            raise InputError(f"--trials {self.trials}: give a whole number from 1 to {MAX_TRIALS:,}.")
        if self.seed is not None and not (type(self.seed) is int and -(2**63) <= self.seed < 2**63):
            raise InputError(f"--seed {self.seed}: give a whole number of at most 18 digits.")

    @classmethod
    def load(
        cls,
        spec: SpecLike,
        *,
        ref: str | None = None,
        set: Overrides = None,
        trials: int | None = None,
        seed: int | None = None,
        python: str | os.PathLike[str] | None = None,
        keys: Mapping[str, Any] | None = None,
        across_commits: bool = False,
    ) -> "Experiment":
        """Load a spec, with `keys` put into it. Set `across_commits` if other commits are to play it too."""
        source, file = find_any_spec(
            spec, ref, keys or {}, across_commits=across_commits, own_python=bool(python)
        )
        return cls(
            source,
            file,
            read_spec(source, file),
            parse_overrides(set),
            plain(trials),
            plain(seed),
            python=locate_python(python),
        )

    @property
    def name(self) -> str:
        return self.spec.name or PurePosixPath(self.file).stem

    @property
    def folder(self) -> str:
        return parent(self.file)

    @property
    def shown(self) -> str:
        """The spec's file as messages name it."""
        return self.source.show(self.file)

    def load_table(self, name: str, sweeps: Iterable[tuple[SweepSpec, Iterable[Param]]]) -> Table:
        """Read a table of the spec, for these sweeps and the parameters of their models."""
        table = self.spec.table_specs[name]
        if name in self.table_contents:
            stand_in = Table.of_contents(name, table.path, self.table_contents[name])
            stand_in.links = table.links
            return stand_in
        sweeps = list(sweeps)
        params = fillable_params(name, sweeps, self.overrides)
        for other, linking in self.spec.table_specs.items():
            for column in (column for column, target in linking.links.items() if target == name):
                params |= linked_params(column, fillable_params(other, sweeps, self.overrides))
        return load_table(Request(name, table, params), self.source, self.folder)


def read_spec(source: Source, file: str) -> Spec:
    data = source.read(file)
    if data is None:
        raise InputError(f"{source.show(file)} does not exist.")
    return parse_spec(data, source.show(file))


def parse_overrides(written: Overrides) -> dict[str, Any]:
    """Read `--set` from a dict, or from "name=value" texts, whose values stay `Unparsed`."""
    if isinstance(written, Mapping):
        return {name: plain(value) for name, value in written.items()}
    overrides = {}
    for text in [written] if isinstance(written, str) else written or ():
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals and value):
            raise InputError(f'--set "{text}": write it as name=value, such as hero.hp=36.')
        overrides[name.strip('"')] = Unparsed(value)
    return overrides
