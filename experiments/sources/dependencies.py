"""What a game takes from beyond its snapshot, and how to tell whether any of that has changed."""

import hashlib
import os
import platform
import shutil
import sysconfig
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distributions, version
from pathlib import Path
from typing import NamedTuple

from steelyard.core.code_hash import runtime_digest
from steelyard.core.packages import has_installed
from steelyard.core.touched import ALL_VARIABLES, OUTSIDE_FILE, PROCESS, VARIABLE
from steelyard.experiments.sources.imports import package_home
from steelyard.experiments.sources.interpreter import Interpreter
from steelyard.experiments.sources.snapshot import digest_of
from steelyard.results.format.manifest import ModelRecord
from steelyard.sims.rng import GENERATOR

PACKAGE = "<package>"  # The state of a package is its version, on which machines can agree.
INSTALLED = "<installed>"  # This stands for the packages' files, whose state only one machine can know.
PROGRAM = "<program>"  # This is a program of an outside engine. Each node may have its own build of it.
PYTHON = "<python>"  # This is a model's own interpreter. Its state is its kind and version.
DISTRIBUTION = "<distribution>"  # This was installed from a model's requirements. Its state is its version.
_PROGRAM_SAMPLE_BYTES = 1 << 23


@cache
def versions() -> dict[str, str]:
    """Return the versions of all that could change a trial, besides the model's own files."""
    libraries = {name: version(name) for name in ("steelyard", "numpy", "numba")}
    return {
        **libraries,
        "python": platform.python_version(),
        "generator": GENERATOR,
        "runtime": runtime_digest(),
    }


class Dependency(NamedTuple):
    """One thing beyond the snapshot. A manifest writes it as its tag followed by its name."""

    tag: str  # VARIABLE, OUTSIDE_FILE, PROCESS, PACKAGE, INSTALLED, PROGRAM, PYTHON or DISTRIBUTION
    name: str

    @classmethod
    def parse(cls, written: str) -> "Dependency | None":
        """Return the dependency that an entry of `touched` stands for, or None for a file of the project."""
        tag, end, name = written.partition(">")
        return cls(tag + end, name) if written.startswith("<") else None

    @property
    def shown(self) -> str:
        """Its name in a message."""
        if self.tag in (PACKAGE, DISTRIBUTION):
            return f"the package {self.name}"
        if self.tag == PYTHON:
            return "the game's Python"
        if self.tag == PROGRAM:
            return f"the program {self.name}"
        if self.tag == ALL_VARIABLES:
            return "a copy of the environment"
        return self.name or ("another program" if self.tag == PROCESS else "an installed package")


def project_files(touched: Iterable[str]) -> list[str]:
    """Return those of the things that a game looked for which a snapshot can hold."""
    return [name for name in touched if Dependency.parse(name) is None]


@dataclass(frozen=True)
class Dependencies:
    """All that a game depends on beyond its snapshot, each in the state that it had at one time."""

    digests: Mapping[Dependency, str]

    @classmethod
    def recorded(cls, *models: ModelRecord) -> "Dependencies":
        """Return them as they were when the models' run was planned."""
        entries = (entry for model in models for entry in model.outside.items())
        return cls({each: digest for name, digest in entries if (each := Dependency.parse(name))})

    @classmethod
    def measure(
        cls, touched: Iterable[str], packages: set[str], python: Interpreter | None = None
    ) -> "Dependencies":
        """Return the present state of what a game was seen to touch, and of the packages that it imports."""
        digests = {each: _digest(each) for each in map(Dependency.parse, touched) if each}
        digests |= {Dependency(PACKAGE, name): _package_version(name, python) for name in sorted(packages)}
        if packages or python:
            digests[Dependency(INSTALLED, "")] = _installed_digest(packages, python)
        if python:
            digests[Dependency(PYTHON, "")] = python.label
        return cls(digests)

    @classmethod
    def measure_built(cls, touched: Iterable[str], python: Interpreter) -> "Dependencies":
        """Like `measure`, for an environment that was built from requirements. Its versions say all of it."""
        versions = {Dependency(DISTRIBUTION, name): version for name, version in python.installed().items()}
        return cls({**cls.measure(touched, set()).digests, Dependency(PYTHON, ""): python.label, **versions})

    def now(self, python: Interpreter | None = None, *, at_home: bool = False) -> "Dependencies":
        """Return the same variables, files and packages as they are now, and `at_home` also the programs."""
        left_out = {INSTALLED, PYTHON, DISTRIBUTION} | (set() if at_home else {PROGRAM})
        return Dependencies(
            {each: _digest(each, python) for each in self.digests if each.tag not in left_out}
        )

    def differences(self, other: "Dependencies") -> list[Dependency]:
        """Return the dependencies that both have, in different states."""
        return [each for each, digest in self.digests.items() if other.digests.get(each, digest) != digest]

    def to_json(self) -> dict[str, str]:
        """Return them as a `ModelRecord` keeps them, in `outside`."""
        return {each.tag + each.name: digest for each, digest in self.digests.items()}

    @property
    def files(self) -> list[str]:
        """The paths of the outside files that exist."""
        return [each.name for each, digest in self.digests.items() if each.tag == OUTSIDE_FILE and digest]

    @property
    def packages(self) -> list[str]:
        return [each.name for each in self.digests if each.tag == PACKAGE]

    @property
    def python(self) -> str:
        """The kind and version of the model's own Python, or an empty text if it has none."""
        return self.digests.get(Dependency(PYTHON, ""), "")

    @property
    def distributions(self) -> dict[str, str]:
        """The versions that the model's requirements installed."""
        return {each.name: version for each, version in self.digests.items() if each.tag == DISTRIBUTION}

    @property
    def starts_programs(self) -> bool:
        return Dependency(PROCESS, "") in self.digests


def _digest(dependency: Dependency, python: Interpreter | None = None) -> str:
    if dependency.tag == VARIABLE:
        return digest_of(os.environ.get(dependency.name))
    if dependency.tag == PACKAGE:
        return _package_version(dependency.name, python)
    if dependency.tag == PROGRAM:
        return _program_digest(Path(shutil.which(dependency.name) or dependency.name))
    if dependency.tag != OUTSIDE_FILE:
        return ""
    path = Path(dependency.name)
    try:
        if path.is_dir():
            return digest_of(sorted(os.listdir(path)))
        log = Path(f"{path}-wal")  # SQLite keeps its latest changes here.
        return hashlib.sha256(path.read_bytes() + (log.read_bytes() if log.is_file() else b"")).hexdigest()
    except OSError:
        return ""


def _program_digest(path: Path) -> str:
    """Return a hash of a program. Of a large one it takes the size and the start, where a build id lies."""
    try:
        with path.open("rb") as file:
            start = hashlib.sha256(file.read(_PROGRAM_SAMPLE_BYTES)).hexdigest()
        return digest_of(start, path.stat().st_size)
    except OSError:
        return ""


def _package_version(package: str, python: Interpreter | None) -> str:
    """Return the version of what installed a top-level package or module, or an empty text if nothing did.

    `packages_distributions` would tell as well, but takes longer than a short run.
    """
    home = package_home(package, python)
    if home is None:
        return ""
    beside = [str(home.parent)]
    owners = list(distributions(name=package, path=beside))
    owners = owners or [each for each in distributions(path=beside) if has_installed(each, home)]
    return ", ".join(sorted(owner.version or "" for owner in owners))


def _installed_digest(packages: set[str], python: Interpreter | None) -> str:
    """Return a hash of these packages' files, and of the versions of all that they might import."""
    folders = filter(os.path.isdir, python.folders) if python else [sysconfig.get_path("purelib")]
    facts: list[object] = [sorted(n for folder in folders for n in os.listdir(folder) if n.endswith("-info"))]
    for home in filter(None, (package_home(package, python) for package in sorted(packages))):
        files = (
            [home] if home.is_file() else sorted(p for p in home.rglob("*") if "__pycache__" not in p.parts)
        )
        facts += [(stat.st_size, stat.st_mtime_ns) for stat in (p.stat() for p in files if p.is_file())]
    return digest_of(facts)
