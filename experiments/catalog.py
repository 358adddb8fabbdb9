"""Finds the built-in games and the shipped specs by their files, and finds the spec that a user names."""

import os
import re
from pathlib import Path

from steelyard.core.errors import InputError, suggest
from steelyard.core.wording import some
from steelyard.experiments.sources.git import GitSource, WorkingTree, project_root
from steelyard.experiments.sources.source import GAMES, SPECS, Source

_NOT_SPECS = dict.fromkeys((".py", ".js", ".cs", ".gd"), "code") | dict.fromkeys(
    (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods"), "a table"
)


def built_in_games(source: Source) -> dict[str, str]:
    """Return the module of each built-in game, by the game's name."""
    families = [entry[:-1] for entry in source.entries(GAMES) or () if entry.endswith("/")]
    return {
        file[:-3]: f"steelyard.sims.games.{family}.{file[:-3]}"
        for family in families
        for file in source.entries(f"{GAMES}/{family}") or ()
        if file.endswith(".py") and not file.startswith("_")
    }


def shipped_specs(source: Source) -> list[str]:
    return [file.removesuffix(".toml") for file in source.entries(SPECS) or () if file.endswith(".toml")]


def open_project(folder: Path, ref: str | None = None) -> Source:
    root = project_root(folder)
    return WorkingTree(root) if ref is None else GitSource(root, ref)


def find_spec(spec: str | os.PathLike[str], ref: str | None = None) -> tuple[Source, str]:
    """Return the source and the name of a spec that is given as a path or as a shipped spec's name."""
    written = os.fspath(spec)
    _refuse_other_files(written)
    for path in (Path(written).expanduser(), Path(f"{written}.toml").expanduser()):
        path = path.absolute().parent.resolve() / path.name
        if path.is_file() or (ref is not None and not path.is_dir()):
            source = open_project(next(folder for folder in path.parents if folder.is_dir()), ref)
            if source.is_file(name := source.name_of(path)):
                return source, name
            if path.is_file():
                raise InputError(f"{written} does not exist{source.where}. Commit it, or name a later ref.")
    source = open_project(Path.cwd(), ref)
    shipped = shipped_specs(source)
    if written in shipped:
        return source, f"{SPECS}/{written}.toml"
    if Path(written).is_dir():
        raise InputError(f"{written} is a folder, not a spec. {_name_a_spec(Path(written))}")
    cure = suggest(written, _specs_in(Path(written).parent) + shipped)
    raise InputError(f"{written}: there is no such file{source.where} or shipped spec. {cure}")


def _refuse_other_files(written: str) -> None:
    path = Path(re.sub(r"(?<=\.py):\w+$", "", written))
    if (kind := _NOT_SPECS.get(path.suffix.lower())) and not Path(f"{written}.toml").is_file():
        raise InputError(f"{written} is {kind}, not a spec. {_name_a_spec(path.parent)}")


def _name_a_spec(folder: Path) -> str:
    if specs := _specs_in(folder):
        return f"Name a TOML file of sweeps: {some(specs, 10)}."
    return "A spec is a TOML file that names the model and its tables. For an example: steelyard init FOLDER"


def _specs_in(folder: Path) -> list[str]:
    return sorted(str(path) for path in folder.glob("*.toml") if path.name != "pyproject.toml")
