"""Reads the sayings of `cryptogram`: one a line, with its punctuation. A # starts a note."""

import re
import unicodedata
from functools import lru_cache
from pathlib import Path

from steelyard.sims.games.words._lists import LONGEST, read_text

ENGLISH_PROVERBS = Path(__file__).parent / "english-proverbs.txt"
CHINESE_PROVERBS = Path(__file__).parent / "chinese-proverbs.txt"
CODES = 26


@lru_cache(maxsize=4)
def read_sayings(path: Path, chinese: bool) -> tuple[str, ...]:
    """The distinct sayings, in lower case. One that cannot be enciphered is refused."""
    sayings = []
    text = unicodedata.normalize("NFC", read_text(path, "texts").lower()).replace("\u2019", "'")
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        if fault := find_fault(line, chinese):
            raise ValueError(f"texts: {path.name}, line {number} {fault}")
        sayings.append(line)
    if not sayings:
        raise ValueError(f"texts: {path.name} has no saying. Write one on each line")
    return tuple(dict.fromkeys(sayings))


def find_fault(saying: str, chinese: bool) -> str:
    characters = distinct_characters(saying)
    if not characters:
        return "has no letter to hide. Remove it"
    if chinese and len(characters) > CODES:
        return f"has {len(characters)} distinct characters, and there are only {CODES} codes. Shorten it"
    if not chinese and (foreign := [each for each in characters if not each.isascii()]):
        return f'has the letter "{foreign[0]}". Spell it with a to z, or set mode to "chinese"'
    if not chinese and max(map(len, words_of(saying))) > LONGEST:
        return f"has a word of more than {LONGEST} letters. Shorten it"
    return ""


def distinct_characters(saying: str) -> list[str]:
    """In order of first appearance, and without punctuation."""
    return list(dict.fromkeys(filter(str.isalpha, saying)))


def words_of(saying: str) -> list[str]:
    """What follows an apostrophe inside a word is a word of its own, and keeps the apostrophe."""
    return re.findall(r"(?:(?<=[a-z])')?[a-z]+", saying)
