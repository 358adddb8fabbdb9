"""Reads one entry of a table as the type that a parameter declares."""

import enum
import re
from decimal import Decimal
from typing import Any

from steelyard.experiments.tables.name_matching import matches
from steelyard.experiments.tables.numbers import (
    COMMA,
    POINT,
    Evidence,
    Style,
    is_ambiguous,
    is_percent,
    is_whole,
    readings,
)
from steelyard.experiments.tables.sheet import Entry
from steelyard.sims.params import Param, coerce


class Blank(enum.Enum):
    BLANK = "blank"


BLANK = Blank.BLANK

# Spreadsheets export these words for a checkbox, depending on their language.
_TRUE = {"true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "prawda", "sant", "истина"}
_FALSE = {"false", "falsch", "faux", "falso", "onwaar", "fałsz", "falskt", "ложь"}
_YES = _TRUE | {"yes", "y", "t", "on", "1", "x", "✓", "✔", "ja", "oui", "sí", "si", "sim"}
_NO = _FALSE | {"no", "n", "f", "off", "0", "nein", "non", "não", "nee"}
_NONE = {"-", "--", "–", "—", "na", "n/a", "none", "null", "nil"}
_FORMULA_ERROR = re.compile(r"#(N/A|NV|[A-ZÀ-Ü/0¡¿]{3,}[!?])|Err:\d{3}")


def read_entry(entry: Entry, param: Param, evidence: Evidence, column: int) -> Any:
    """Return the entry's plain value, or BLANK. Raise ValueError with the cure if it does not fit."""
    if entry.fault:
        raise ValueError(entry.fault)
    if not entry.text:
        return BLANK
    if _FORMULA_ERROR.fullmatch(entry.text):
        raise ValueError(formula_error(entry.text))
    if isinstance(entry.typed, list):
        return coerce(param, [_json_item(item, param, evidence, column) for item in entry.typed])
    if param.kind == "any" and entry.typed is not None:
        return coerce(param, entry.typed)
    if entry.typed is not None:  # Its text was made by the format's reader, with a decimal point.
        evidence = Evidence({column: ("", ["0.5"])}, "")
    # ="007" is how exports keep a spreadsheet from reformatting a value.
    text = re.sub(r'^="([^"]*)"$', r"\1", entry.text)
    return coerce(param, _read(text, param, evidence, column))


def formula_error(text: str) -> str:
    return f"its formula gives the error {text}. Fix the formula"


def _json_item(item: Any, param: Param, evidence: Evidence, column: int) -> Any:
    return _read(item, param.item, evidence, column) if param.item and isinstance(item, str) else item


def _read(text: str, param: Param, evidence: Evidence, column: int) -> Any:
    if param.kind in ("text", "path"):
        return text
    if param.kind == "any":
        return _untyped(text, evidence, column)
    if param.kind == "choice":
        return _choice(text, param, evidence, column)
    if text.casefold() in _NONE:
        if param.optional or param.kind == "list":
            return None if param.optional else []
        raise ValueError(
            f'expected {param.accepts}, got "{text}". Write the value, or empty the cell to use the default'
        )
    if param.kind in ("int", "float"):
        return _number(text, param, evidence, column)
    if param.kind == "bool":
        return _bool(text)
    if param.kind == "list" and param.item:
        return [_read(item, param.item, evidence, column) for item in _items(text, param, evidence, column)]
    return text


def _bool(text: str) -> bool | str:
    word = re.sub(r"^([01])[.,]0{1,2}$", r"\1", text.casefold())
    return word in _YES if word in _YES or word in _NO else text


def _number(text: str, param: Param, evidence: Evidence, column: int) -> int | float | str:
    if is_percent(text) and readings(text) and (param.kind == "int" or param.high == 100):
        raise ValueError(
            f'expected {param.accepts}, got "{text}". '
            "Write it without the percent sign or format, in the unit that the game uses"
        )
    number = evidence.number(text, column, whole=param.kind == "int")
    if number is not None:
        if param.kind == "int" and is_whole(number):
            return int(number)
        if param.kind == "int" and float(number).is_integer():
            return f"{text} "  # Its fraction is too small for a float to keep, so it goes on as text.
        return float(number)
    if param.kind == "float" and (ratio := re.fullmatch(r"(-?[0-9]{1,15})/([1-9][0-9]{0,14})", text)):
        return int(ratio[1]) / int(ratio[2])
    if text.startswith("="):
        raise ValueError(f'"{text}" is a formula, not its result. Export the sheet with its values')
    return text


def _choice(text: str, param: Param, evidence: Evidence, column: int) -> Any:
    named = {str(choice): choice for choice in param.choices}
    if len(found := matches(text, named)) == 1:
        return named[found[0]]
    if param.optional and text.casefold() in _NONE:
        return None
    if any(isinstance(choice, bool) for choice in param.choices):
        return _bool(text)
    if all(isinstance(choice, str) for choice in param.choices):
        return text
    return _untyped(text, evidence, column)


def _untyped(text: str, evidence: Evidence, column: int) -> Any:
    if text.casefold() in _TRUE | _FALSE:
        return text.casefold() in _TRUE
    if not readings(text) or re.fullmatch(r"0\d+|\d+E\d+", text):  # 007 and 4E21 are codes.
        return text
    if COMMA in text and evidence.holds_lists(column):
        return text
    number = evidence.number(text, column, whole=False)
    assert isinstance(number, Decimal)
    return int(number) if number.as_tuple().exponent == 0 else float(number)


def _items(text: str, param: Param, evidence: Evidence, column: int) -> list[str]:
    bracketed = text[0] + text[-1] in ("[]", "()", "{}")
    if bracketed:
        text = text[1:-1].strip()
    separator = next((mark for mark in "|;\n" if mark in text), None)
    if separator is None:
        separator = "," if bracketed else _comma_separator(text, param, evidence, column)
    items = [item.strip() for item in text.split(separator)]
    if not items[-1]:
        items.pop()
    if "" in items:
        raise ValueError(f'the list "{text}" has an empty item. Fill it or remove it')
    return [re.sub(r"""^(["'])(.*)\1$""", r"\2", item) for item in items] if bracketed else items


def _comma_separator(text: str, param: Param, evidence: Evidence, column: int) -> str:
    """Return what to split a list at when its commas may also be decimal or thousands marks."""
    assert param.item
    if "," not in text or param.item.kind not in ("int", "float", "any"):
        return ","
    if ", " in text:
        return ", "
    style = evidence.elsewhere(column)
    texts = evidence.texts(column)
    whole = param.item.kind == "int"
    padded = bool(re.search(r",0\d", text))  # 1,000 and 1,05 are not lists.
    if not readings(text):
        if not padded and (whole or POINT in text or style.mark != COMMA or not re.search(r"\d,\d", text)):
            return ","
    elif padded or any(re.search("[|;]", other) for other in texts) or style == Style(COMMA, True):
        if not (whole and not padded and not is_ambiguous(text)):
            return "|"  # It is one number, and nothing splits it.
    elif (
        param.length == text.count(",") + 1
        or evidence.holds_lists(column)
        or (POINT not in readings(text) and (whole or style == Style(POINT, True)))
    ):
        return ","
    raise ValueError(
        f'the commas in "{text}" may part a list or belong to its numbers. '
        "Put | between the items, or after a single one"
    )
