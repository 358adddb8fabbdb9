"""Finds, from the text of a game's files, what the game uses where it cannot be watched.

Native code opens files unseen, a copy of the environment is read unseen, and an outside engine is not watched
at all. What they use is nearly always named in their files. Each guess errs towards taking too much.
"""

import ast
import contextlib
import os
import posixpath
import re
import shutil
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path

from steelyard.core.errors import InputError
from steelyard.core.variables import describes_machine
from steelyard.experiments.sources.patterns import is_pattern, matching
from steelyard.experiments.sources.source import DiskSource, Source, join

# These packages run native code that opens files by itself.
_NATIVE_READERS = {"ctypes", "cffi", "sqlite3", "duckdb", "pyarrow", "polars", "h5py", "lxml", "lupa"}
_LIBRARY = re.compile(r"\.(so(\.\d+)*|dll|dylib|pyd)$")
_NO_DATA = re.compile(r"\.(c|cc|cpp|h|hpp|rs|go|zig|pyx?|o|pdb|png|jpg|wav|ogg|mp[34]|ttf)$")
_OUTPUT = (".log", ".lock", ".pid", ".out")
_SYSTEM = re.compile(r"/+($|(bin|dev|etc|lib|lib64|proc|sbin|sys|usr|System)(/|$))")
_PLACEHOLDER = re.compile(r"(%[\d.]*l*[sdiu]|\{\w*\})+")
_UNKNOWN_START = re.compile(r"^([*.]/|\*\*/)+")
_NAME = re.compile(r"(?:\b[A-Z]:)?[\w ./\\*?@+-]+")
_NAME_IN_LIBRARY = re.compile(rb"[\w ./\\%*:-]{3,200}(?=\0)")
_NARROW_PATTERN = re.compile(r"[^*?]*\w/.*|.*\.[A-Za-z]\w*")  # It has a folder or a suffix.


def is_library(name: str) -> bool:
    return bool(_LIBRARY.search(name))


def reads_natively(packages: set[str], files: Iterable[str]) -> bool:
    """Return whether a game with these imports and files may open others without Python's help."""
    return not _NATIVE_READERS.isdisjoint(packages) or any(map(is_library, files))


class NamedFiles:
    """Finds the files whose names stand in Python code or in a native library."""

    def __init__(self, source: Source, working_folder: str) -> None:
        self._source, self._working_folder = source, working_folder
        self._entries = cache(lambda folder: {entry.rstrip("/") for entry in source.entries(folder) or ()})
        self.inside: set[str] = set()  # These are names for the snapshot.
        self.outside: set[str] = set()  # These are absolute paths.

    def search(self, name: str) -> None:
        """Add the files that one file names. It is a file of the source, or a library's absolute path."""
        if os.path.isabs(name):
            with contextlib.suppress(OSError):
                self._add(_names_in_library(Path(name).read_bytes()), "")
        elif is_library(name):
            self._add(_names_in_library(self._source.read(name) or b""), name)
        elif name.endswith(".py"):
            self._add(_names_in_python(self._source.read(name) or b""), name)

    def _add(self, texts: set[str], name: str) -> None:
        """Add what the texts of the file `name` stand for. Python code may name a folder and a file apart."""
        # A text that starts with a slash may be added to a folder's path.
        relative = [text for text in (text.lstrip("/") for text in texts) if not os.path.isabs(text)]
        relative = [text for text in relative if _is_narrow(text)]
        folder = posixpath.dirname(name)
        starts = {self._working_folder, folder, posixpath.dirname(folder)}
        for text in (text for text in texts if os.path.isabs(text) and not _SYSTEM.match(text)):
            self._add_outside(text)
            if name.endswith(".py") and os.path.isdir(text):
                for rest in relative:
                    self._add_outside(posixpath.join(text, rest))
        if name.endswith(".py"):
            starts |= {named for start in starts for named in self._folders(start, relative)}
        for start in starts:
            for text in relative:
                self._add_inside(start, text)

    def _folders(self, start: str, texts: Iterable[str]) -> Iterator[str]:
        for text in texts:
            if text.partition("/")[0] in self._entries(start) and not is_pattern(text):
                with contextlib.suppress(InputError):  # It may be a submodule that is not here.
                    yield from [join(start, text)] if self._entries(join(start, text)) else []

    def _add_inside(self, start: str, text: str) -> None:
        first = text.partition("/")[0]
        if first == ".." or is_pattern(first) or first in self._entries(start):
            with contextlib.suppress(InputError):
                self.inside.update(_data_files(self._source, self._source.name_of(text, start)))

    def _add_outside(self, text: str) -> None:
        path = Path(os.path.normpath(text))
        is_too_wide = is_pattern(text) and (len(path.parts) < 4 or is_pattern(str(path.parent)))
        if is_too_wide or not path.suffix[1:].isalnum():  # It might take in all of a folder such as /tmp.
            return
        names = _data_files(DiskSource(Path(path.anchor)), path.relative_to(path.anchor).as_posix())
        found = [Path(path.anchor, name) for name in names]
        self.outside.update(map(str, found))
        if is_pattern(text):  # The folder's state tells when another file comes to match.
            self.outside.update(str(each.parent) for each in found)


def _data_files(source: Source, name: str) -> list[str]:
    found = matching(source, name) if is_pattern(name) else filter(source.is_file, [name])
    return [each for each in found if not _NO_DATA.search(each) and not each.endswith(_OUTPUT)]


@lru_cache(maxsize=512)
def _names_in_python(code: bytes) -> set[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError):
        return set()
    texts = []
    for node in nodes:
        if isinstance(node, ast.JoinedStr):
            texts.append("".join(str(v.value) if isinstance(v, ast.Constant) else "{}" for v in node.values))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
            texts.append(node.value if isinstance(node.value, str) else node.value.decode("utf-8", "replace"))
    return _names_in(texts)


@lru_cache(maxsize=16)
def _names_in_library(data: bytes) -> set[str]:
    return _names_in({text.decode() for text in _NAME_IN_LIBRARY.findall(data)})


def _names_in(texts: Iterable[str]) -> set[str]:
    """Return the parts of these texts that could be paths. Whatever is filled in later becomes a `*`."""
    names = set()
    for text in texts:
        for found in _NAME.findall(_PLACEHOLDER.sub("*", text)):
            name = _UNKNOWN_START.sub("", found.strip().replace("\\", "/"))
            if _is_narrow(name):
                names.add(name)
    return names


def _is_narrow(name: str) -> bool:
    """Return whether a name picks out some files, and does not stand for just any."""
    return bool(_NARROW_PATTERN.fullmatch(name) if is_pattern(name) else name.strip("./"))


def named_variables(files: Mapping[str, bytes | None]) -> set[str]:
    """Return the variables that a game with these files may take from a copy of the environment.

    They are the names that its code quotes in capitals, and those that are set and match a prefix that its
    code quotes, or a word in any of its files.
    """
    code = b"\n".join(data for name, data in files.items() if data and name.endswith(".py")).decode("latin-1")
    quoted = set(re.findall(r"""(?<=["'])[A-Za-z]\w+(?=["'])""", code))
    texts = [data.upper() for data in files.values() if data and b"\0" not in data]
    words = {word.decode() for text in texts for word in set(re.findall(rb"\w+", text))}
    prefixes = tuple(
        word.upper() for word in quoted if word.endswith("_") or (word.isupper() and len(word) > 3)
    )
    names = {word for word in quoted if word.isupper()}
    names |= {name for name in os.environ if name.upper() in words or name.upper().startswith(prefixes)}
    return {name for name in names if not describes_machine(name)}


def named_programs(command: Sequence[str], source: Source, folder: str) -> set[str]:
    """Return what a command takes from the PATH or by an absolute path, with the interpreters of scripts."""
    words = list(dict.fromkeys([*command, *(word for each in command for word in each.split())]))
    programs = set()
    for word in words:
        if path := _program_path(word):
            programs.add(word)
            with contextlib.suppress(OSError), open(path, "rb") as file:
                words += (each for each in _interpreter(file.read(200)) if each not in words)
        elif word == command[0]:
            words += _interpreter(source.read(source.name_of(word, folder)) or b"")
    return programs


def _program_path(word: str) -> str | None:
    if os.path.isabs(word):
        return word if os.path.isfile(word) and not word.endswith(_OUTPUT) else shutil.which(word)
    return None if os.path.dirname(word) else shutil.which(word)


def _interpreter(script: bytes) -> list[str]:
    first_line = script[:200].partition(b"\n")[0]
    return os.fsdecode(first_line[2:]).split() if first_line.startswith(b"#!") else []


def named_project_paths(root: Path, texts: Iterable[bytes]) -> set[str]:
    """Return the absolute paths into the project at `root` that stand in quotes in these texts."""
    quoted = re.compile(rb"""["'`](%b(?:/[^"'`\n]*)?)["'`]""" % re.escape(os.fsencode(root.as_posix())))
    paths = (os.fsdecode(path) for text in texts if b"\0" not in text for path in quoted.findall(text))
    return {os.path.normpath(path) for path in paths}
