"""Reads one entry of a table as the type that a parameter declares."""

import enum
import re
from decimal import Decimal
from typing import Any

from steelyard.experiments.tables.lines import FORMULA_ERROR, NO_VALUE
from steelyard.experiments.tables.name_matching import matches
from steelyard.experiments.tables.numbers import (
    COMMA,
    POINT,
    Evidence,
    Style,
    is_ambiguous,
    is_fraction,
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
_WIDE_SEPARATORS = "，、；｜"
_NUMBER_WITH_REMARK = re.compile(r"([^()（）]*[\d%])\s*[(（]([^()（）]+)[)）]")
_DICE_WITH_WORDS = re.compile(r"([\ddD ()+-]*[\d)])\s+[^\W\d_]{2}(?:[^\W\d_]|[ ,./])*")
_DICE = re.compile(r"\d*[dD]\d[\d +-]*")
_RATIO = re.compile(r"(-?[0-9]{1,15})/([1-9][0-9]{0,14})")


def read_entry(entry: Entry, param: Param, evidence: Evidence, column: int) -> Any:
    """Return the entry's plain value, or BLANK. Raise ValueError with the cure if it does not fit."""
    if entry.parts and (param.item or _may_be_list(param, entry)):
        return _read_parts(entry, param, evidence, column)
    if entry.fault:
        raise ValueError(entry.fault)
    if not entry.text:
        return BLANK
    if param.kind in ("int", "float") and _is_plain_integer(entry.text):
        return coerce(param, int(entry.text))
    if FORMULA_ERROR.fullmatch(entry.text):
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


def assumption(text: str, param: Param, value: Any) -> str:
    """Say what was assumed in reading `text` as `value`, if anything was."""
    if text.isdecimal():
        return ""
    kind = (param.item or param).kind
    if kind == "float" and _RATIO.fullmatch(text) and (param.item is None or len(value) == 1):
        return f'"{text}" was read as a fraction. For a pair, declare a list and write it with |'
    has_remark = without_remark(text) != text or (kind == "dice" and _DICE_WITH_WORDS.fullmatch(text))
    if has_remark and param.kind in ("int", "float", "dice"):
        return f'"{text}" was read as {value}. The rest is left out, here and in any like it'
    return ""


def without_remark(text: str) -> str:
    """Return 18 of "18 (4d6 + 4)", and any other text whole."""
    found = _NUMBER_WITH_REMARK.fullmatch(text)
    return found[1] if found else text


def _is_plain_integer(text: str) -> bool:
    return text.isascii() and text.isdecimal() and len(text) < 16


def _may_be_list(param: Param, entry: Entry) -> bool:
    """Say whether a parameter of no declared type takes the entry's several values as a list."""
    return param.kind == "any" and (
        isinstance(param.default, list) or (param.default is None and bool(entry.fault))
    )


def _read_parts(entry: Entry, param: Param, evidence: Evidence, column: int) -> Any:
    if param.item and not param.item.item and len(entry.parts) == 1:
        return read_entry(entry.parts[0], param, evidence, column)
    items = [read_entry(part, param.item or Param("", "any"), evidence, column) for part in entry.parts]
    if BLANK in items:
        raise ValueError(f'the list "{entry.text}" has an empty item. Fill it, or move the later ones up')
    return coerce(param, items)


def formula_error(text: str) -> str:
    return f"its formula gives the error {text}. Fix the formula"


def _json_item(item: Any, param: Param, evidence: Evidence, column: int) -> Any:
    return _read(item, param.item, evidence, column) if param.item and isinstance(item, str) else item


def _read(text: str, param: Param, evidence: Evidence, column: int) -> Any:
    if param.kind in ("text", "path"):
        return None if param.optional and text.casefold() in NO_VALUE else text
    if param.kind == "any":
        return _untyped(text, evidence, column)
    if param.kind == "choice":
        return _choice(text, param, evidence, column)
    if text.casefold() in NO_VALUE:
        if param.optional or param.kind == "list":
            return None if param.optional else []
        raise ValueError(
            f'expected {param.accepts}, got "{text}". Write the value, or empty the cell to use the default'
        )
    if param.kind in ("int", "float"):
        number = without_remark(text)
        return _number(number if readings(number) else text, param, evidence, column)
    if param.kind == "dice":
        return _dice(text)
    if param.kind == "bool":
        return _bool(text)
    if param.kind == "list" and param.item:
        return [_read(item, param.item, evidence, column) for item in _items(text, param, evidence, column)]
    return text


def _dice(text: str) -> str:
    """Return the dice of "1d6+1 cold", and of "18 (4d6 + 4)", which gives their average first."""
    text = text.replace("−", "-").replace("–", "-")
    if found := _DICE_WITH_WORDS.fullmatch(text):
        text = found[1]
    if found := _NUMBER_WITH_REMARK.fullmatch(text):
        is_average = found[1].isdecimal() and _DICE.fullmatch(found[2].strip())
        return found[2] if is_average else found[1]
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
    if param.kind == "float" and (ratio := _RATIO.fullmatch(text)):
        return int(ratio[1]) / int(ratio[2])
    if text.startswith("="):
        raise ValueError(f'"{text}" is a formula, not its result. Export the sheet with its values')
    return text


def _choice(text: str, param: Param, evidence: Evidence, column: int) -> Any:
    named = {str(choice): choice for choice in param.choices}
    if len(found := matches(text, named)) == 1:
        return named[found[0]]
    if param.optional and text.casefold() in NO_VALUE:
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
    if separator is None and (marks := _other_separators(text, param, evidence, column)):
        text, separator = re.sub(f"[{marks}]", "|", text), "|"
    if separator is None:
        separator = "," if bracketed else _comma_separator(text, param, evidence, column)
    items = [item.strip() for item in text.split(separator)]
    if not items[-1]:
        items.pop()
    if "" in items:
        raise ValueError(f'the list "{text}" has an empty item. Fill it or remove it')
    return [re.sub(r"""^(["'])(.*)\1$""", r"\2", item) for item in items] if bracketed else items


def _other_separators(text: str, param: Param, evidence: Evidence, column: int) -> str:
    """Return the marks that part this list, if they are full-width marks or slashes."""
    assert param.item
    kind = param.item.kind
    if any(mark in text for mark in _WIDE_SEPARATORS) and not re.search(r"，[0０]\d", text):
        return _WIDE_SEPARATORS + "," * (kind not in ("int", "float"))
    if "/" not in text or "," in text or kind not in ("int", "float", "dice"):
        return ""
    if kind != "float" or param.length == text.count("/") + 1:
        return "/"
    # A list of floats may hold the one fraction 1/4, unless its column has the likes of 6/12 or 1/2/3.
    return "/" if evidence.holds_pairs(column) or not is_fraction(text) else ""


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
