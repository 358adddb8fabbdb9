"""Tells kinds of lines and entries apart by their text alone."""

import re

from steelyard.experiments.tables.numbers import readings
from steelyard.experiments.tables.sheet import Entry, Line

NO_VALUE = {"-", "--", "–", "—", "na", "n/a", "none", "null", "nil"}
FORMULA_ERROR = re.compile(r"#(N/A|NV|[A-ZÀ-Ü/0¡¿]{3,}[!?])|Err:\d{3}")
_NUMBER_TYPES = r"[us]?(?:int|long|short|byte)|integer|float|double|single|number|num|decimal|real|dice"
_OTHER_TYPES = r"str|string|text|bool|boolean|enum|list|array|map|dict|vector|datetime"
_NUMBER_TYPE = re.compile(rf"(?<![a-z])({_NUMBER_TYPES}|[iuf](8|16|32|64))(array)?(?![a-z])", re.IGNORECASE)
_TYPE = re.compile(rf"\W*({_NUMBER_TYPES}|{_OTHER_TYPES})(array)?(?![a-z ]).*", re.IGNORECASE)
_SWITCH = re.compile(r"#(?![0-9a-fA-F]{6}([0-9a-fA-F]{2})?$|\d+\s)")  # #ff0000 and "#1 Fan" are values.


def is_comment(line: Line) -> bool:
    text = line[line.filled[0]].text
    return text.startswith(("# ", "//")) or (text.startswith("#") and len(line.filled) == 1)


def is_number(entry: Entry) -> bool:
    return bool(readings(entry.text))


def has_number(line: Line) -> bool:
    return any(map(is_number, line.entries))


def is_switch(text: str) -> bool:
    """Say whether the text starts with the # that switches a row off."""
    return bool(_SWITCH.match(text)) and not FORMULA_ERROR.fullmatch(text)


def is_word(entry: Entry) -> bool:
    """Say whether the entry is text that was not meant as a number, as dice or as no value."""
    if entry.fault or entry.typed is not None or entry.text.casefold() in NO_VALUE:
        return False
    is_value = re.match(r"=|\W*[dD]?\d", entry.text) or FORMULA_ERROR.fullmatch(entry.text)
    return not is_value and any(map(str.isalpha, entry.text))


def names_number_type(text: str) -> bool:
    return bool(_NUMBER_TYPE.search(text))


def is_types(line: Line) -> bool:
    """Say whether every entry of the line is the name of a type, such as int or string."""
    texts = [entry.text for entry in line.entries if entry.text and not is_switch(entry.text)]
    return len(texts) > 1 and all(map(_TYPE.fullmatch, texts))
