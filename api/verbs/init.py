"""Start a project by copying an example."""

import os
import shutil
from importlib import import_module
from pathlib import Path

from steelyard.core.errors import InputError, suggest

EXAMPLES = Path(import_module("steelyard.examples").__path__[0])
_OTHER_NAMES = {
    "py": "python",
    "js": "node",
    "javascript": "node",
    "c#": "csharp",
    "cs": "csharp",
    "dotnet": "csharp",
    "gdscript": "godot",
    "godot3": "godot",
}


def languages() -> list[str]:
    return sorted(spec.parent.name for spec in EXAMPLES.glob("*/pig.toml"))


def init(folder: str | os.PathLike[str] = ".", language: str = "python") -> list[Path]:
    """Write a model, a table and a spec, and return their paths. If one of the names is taken, write none."""
    example = _OTHER_NAMES.get(language.lower(), language.lower())
    if example not in (known := [*languages(), "teams"]):
        raise InputError(f'There is no example in or named "{language}". {suggest(language, known)}')
    if example == "csharp" and shutil.which("mcs") and not shutil.which("dotnet") and language != "dotnet":
        example = "mono"
    originals = list((EXAMPLES / example).iterdir())
    if example == "mono":  # It builds the same sources another way.
        originals += [path for path in (EXAMPLES / "csharp").iterdir() if path.suffix in (".cs", ".csv")]
    home = Path(folder).expanduser()
    copies = {home / path.name: path for path in sorted(originals) if path.is_file()}
    if taken := [str(path) for path in copies if os.path.lexists(path)]:
        raise InputError(
            f"Nothing was written, because init would overwrite {', '.join(taken)}. "
            "Name a new folder: steelyard init FOLDER"
        )
    try:
        home.mkdir(parents=True, exist_ok=True)
        for path, original in copies.items():
            with path.open("xb") as file:
                file.write(original.read_bytes())
    except OSError as error:
        raise InputError(
            f"{error.filename or home} cannot be written: {error.strerror}. Name another folder."
        ) from None
    return list(copies)
