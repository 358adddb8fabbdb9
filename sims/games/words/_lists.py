"""Reads word lists: one `word<TAB>level` a line, where lower levels are the commoner words."""

import codecs
import re
import unicodedata
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from steelyard.sims import Range

ENGLISH = Path(__file__).parent / "english.txt"
LONGEST = 60  # a word's positions must fit the bits of one number

WordList = Annotated[Path, "word list: a word a line, with its level after a tab (0 if left out)"]
LEVELS = Range(0, 10**9)

_SEPARATOR = re.compile(r" *[\t,;] *| +(?=\d+$)")


@lru_cache(maxsize=4)
def read_list(path: Path) -> dict[str, int]:
    """Each word, in lower case and in order of code point, with the lowest level that the file gives it."""
    levels: dict[str, int] = {}
    text = unicodedata.normalize("NFC", read_text(path, "words").lower())
    for number, line in enumerate(text.splitlines(), 1):
        word, _, level = line.partition("\t")
        if not (word.isalpha() and level.isdecimal()):
            word, level, *_ = (field.strip().strip('"') for field in (*_SEPARATOR.split(line.strip()), ""))
            if level == "level" and not levels:  # a spreadsheet's heading
                continue
            level = level.removesuffix(".0")
            if level and not level.isdecimal():
                raise ValueError(
                    f'words: {path.name}, line {number}: the level "{level:.20}" is not a whole number. '
                    "Write one word a line, then a tab and its level, or no level at all"
                )
        if word and (word not in levels or int(level or 0) < levels[word]):
            levels[word] = int(level or 0)
    return dict(sorted(levels.items()))


def read_text(path: Path, parameter: str) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ValueError(
            f"{parameter}: {path.name} cannot be read ({error.strerror}). Check the path"
        ) from None
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # Excel's "Unicode text"
    try:
        return data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{parameter}: {path.name}, line {line} is not UTF-8. Save the file as UTF-8"
        ) from None


@lru_cache(maxsize=256)
def select(path: Path, level: int, shortest: int, longest: int, any_script: bool = False) -> tuple[str, ...]:
    """The words up to `level` in a range of lengths. Unless `any_script`, only those spelt with a-z."""
    return tuple(
        word
        for word, its_level in read_list(path).items()
        if its_level <= level
        and shortest <= len(word) <= longest
        and (len(word.split()) == 1 if any_script else word.isascii() and word.isalpha())
    )


def require_words(
    path: Path, name: str, level: int, shortest: int, longest: int, any_script: bool = False
) -> None:
    """Refuse a selection that is empty. `name` is the parameter that holds `level`."""
    if not select(path, level, shortest, longest, any_script):
        span = shortest if shortest == longest else f"{shortest} to {longest}"
        letters = "characters" if any_script else "letters a-z"
        levels = read_list(path)
        lowest = min((levels[word] for word in select(path, 10**9, shortest, longest, any_script)), default=0)
        cure = f"Raise {name} to {lowest}" if lowest else "Use other lengths or another list"
        raise ValueError(f"{path.name} has no word of {span} {letters} at {name} {level}. {cure}")


def require_known_answers(answer_level: int, level: int) -> None:
    if level < answer_level:
        raise ValueError(
            f"level ({level}) is below answer_level ({answer_level}), so the bot would not know every "
            "answer. Raise level"
        )
