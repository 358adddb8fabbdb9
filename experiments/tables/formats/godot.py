"""Parses a Godot resource in text form. Its sub-resources become groups of the values that refer to them."""

import re
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput

from steelyard.core.errors import InputError
from steelyard.experiments.tables.formats.document import Faulty, Parsed, Record, record_of
from steelyard.experiments.tables.request import Request

_GRAMMAR = r"""
    start: section+
    section: "[" NAME settings "]" settings
    settings: setting*
    setting: (NAME | TEXT | NUMBER) "=" value
    ?value: NUMBER | TEXT | NAME | array | dictionary | call
    array: "[" (value ","?)* "]"
    dictionary: "{" (pair ","?)* "}"
    pair: value ":" value
    call: CONSTRUCTOR ((value | pair) ","?)* ")"
    CONSTRUCTOR.3: /[A-Za-z_]\w*(\[[^\]\n]*\])?\(/
    NUMBER.2: /-?\d+(\.\d*)?(e[-+]?\d+)?(?![\w\/]|:\d+\/)/
    NAME: /-?\w[\w\/.]*(:\d+\/[\w\/.]*)*/
    TEXT: /[&^@]?"(\\.|[^"\\])*"/s
    %ignore /\s+|;[^\n]*/
"""
_WORDS = {"true": True, "false": False, "null": None, "nil": None}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def parse(text: str, file: str, request: Request) -> Parsed:
    try:
        sections: list[Any] = _parser().parse(text).children
    except UnexpectedInput as error:
        raise InputError(
            f"{file}, line {error.line}, column {error.column}: not a valid Godot resource. "
            "Open it in Godot and save it again."
        ) from None
    known: dict[tuple[str, str], Any] = {}  # These are the resources above, by constructor and id.
    for section in sections:
        kind, heading, body = section.children
        about, values = _settings(heading, known), _settings(body, known)
        if kind == "ext_resource":
            known["ExtResource", str(about.get("id"))] = about.get("path")
        elif kind == "sub_resource":
            known["SubResource", str(about.get("id"))] = values
        elif kind == "resource":
            return Parsed(values, [])
    raise InputError(f"{file} has no [resource] section, so it holds no values.")


def _settings(tree: Any, known: dict[tuple[str, str], Any]) -> Record:
    pairs = ((name.strip('"'), value) for name, value in (setting.children for setting in tree.children))
    kept = ((name, value) for name, value in pairs if name != "script" and not name.startswith("metadata/_"))
    return record_of((name.replace("/", "."), _value(value, known)) for name, value in kept)


def _value(node: Any, known: dict[tuple[str, str], Any]) -> Any:
    if not isinstance(node, Tree):
        return _plain(node)
    if node.data == "call":
        return _constructed(node.children[0], [_value(each, known) for each in node.children[1:]], known)
    items = [_value(each, known) for each in node.children]
    if node.data == "dictionary":
        return record_of((key if isinstance(key, str) else _key(key), value) for key, value in items)
    return items


def _key(key: Any) -> str:
    return "?" if isinstance(key, dict) else str(key)[:100]


def _constructed(constructor: Any, arguments: list[Any], known: dict[tuple[str, str], Any]) -> Any:
    """Return what a call stands for. Most, such as Vector2(1, 2), are the list of their arguments."""
    name = re.split(r"[\[(]", constructor)[0]
    if name in ("ExtResource", "SubResource") and arguments:
        return known.get((name, _key(arguments[0])), Faulty(f"its {name} is not in the file"))
    is_wrapper = name in ("Array", "Dictionary", "NodePath", "StringName", "Resource")
    return arguments[0] if is_wrapper and len(arguments) == 1 else arguments


def _plain(token: Token) -> Any:
    if token.type == "NUMBER":
        return int(token) if re.fullmatch(r"-?\d{1,30}", token) else float(token)
    if token.type == "TEXT":
        text = token[token.index('"') + 1 : -1]
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)
    return _WORDS.get(token, str(token))
