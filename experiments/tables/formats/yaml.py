"""Parses YAML, and the kind of it that Unity writes.

Values are built from the parser's events. So no tag can make an object, deep nesting is refused before it
is followed, and NO, 007 and 1:30 stay the text that was typed.
"""

import re
import struct
from collections.abc import Iterator
from typing import Any

import yaml

from steelyard.core.errors import InputError
from steelyard.core.nesting import MAX_DEPTH, too_deep
from steelyard.experiments.tables.formats.document import Packed, Parsed, Record, record_of
from steelyard.experiments.tables.request import Request

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_WHOLE = re.compile(r"[-+]?(0|[1-9](_?[0-9]){0,30}|0x[0-9a-fA-F]{1,16})")
_DECIMAL = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")
_UNITY_START = re.compile(r"^--- !u!\d+ &-?\d+( stripped)?", re.MULTILINE)
_UNITY_INTS = re.compile(r"([0-9a-f]{8})+")  # Unity writes an array of ints as its bytes.
_UNITY_OWN = re.compile(
    r"m_(ObjectHideFlags|CorrespondingSourceObject|Prefab\w+|GameObject|Enabled|Editor\w+|Script)"
)


def parse(text: str, file: str, request: Request) -> Parsed:
    # Unity declares its tag only for the first of a file's documents, which YAML does not allow.
    text, unity_objects = _UNITY_START.subn("---", re.sub(r"\r\n?", "\n", text))
    try:
        events = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        documents = _Builder(events, file, is_unity=unity_objects > 0).documents()
    except yaml.YAMLError as error:
        if "nesting depth" in str(error):  # The parser reads ahead, and has a limit of its own.
            raise too_deep(file) from None
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        why = getattr(error, "problem", None) or getattr(error, "reason", "")
        raise InputError(f"{file}{place}: not valid YAML ({why}). Check its indents and quotes.") from None
    if unity_objects:
        documents = [each["MonoBehaviour"] for each in documents if "MonoBehaviour" in each] or documents
    if len(documents) == 1:
        return Parsed(documents[0], [])
    if unity_objects:  # The file also holds other assets or components, each with fields of its own.
        return Parsed(record_of((str(each.get("Name") or at), each) for at, each in enumerate(documents)), [])
    return Parsed(documents, [])


class _Builder:
    """Builds lists, dicts and plain values. An alias shares what its anchor holds."""

    def __init__(self, events: Iterator[Any], file: str, is_unity: bool) -> None:
        self._events, self._file, self._is_unity = events, file, is_unity
        self._anchors: dict[str, Any] = {}

    def documents(self) -> list[Any]:
        values = (self._value(event, 0) for event in self._events if isinstance(event, yaml.NodeEvent))
        return [value for value in values if isinstance(value, dict | list)]

    def _value(self, event: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise too_deep(self._file)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._refusal(event, f"*{event.anchor} names no anchor that ends above it")
            return self._anchors[str(event.anchor)]
        if (event.tag or "").startswith("tag:yaml.org,2002:python/"):
            raise self._refusal(event, "a table cannot hold Python objects. Write plain values")
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            items = (self._value(item, depth + 1) for item in self._until_end())
            value = [item.plain if isinstance(item, Packed) else item for item in items]
        else:
            value = self._mapping(depth)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int) -> Record:
        pairs = []
        merged: Record = {}
        for event in self._until_end():
            key = self._value(event, depth + 1)
            if isinstance(key, dict | list):
                raise self._refusal(event, "a key must be a name or a number")
            name = event.value if isinstance(event, yaml.ScalarEvent) else str(key)
            value = self._value(next(self._events), depth + 1)
            if name == "<<":
                for base in value if isinstance(value, list) else [value]:
                    if not isinstance(base, dict):
                        raise self._refusal(event, "<< takes named values, or a list of such")
                    merged = base | merged
            elif not self._is_unity:
                pairs.append((name, value))
            elif not _UNITY_OWN.fullmatch(name):
                pairs.append((_unity_field(name), value))
        return merged | record_of(pairs)

    def _scalar(self, event: yaml.ScalarEvent) -> Any:
        text = event.value
        if event.style or event.tag == "tag:yaml.org,2002:str":
            return text
        value = _plain(text)
        if self._is_unity and _UNITY_INTS.fullmatch(text):
            return Packed(value, struct.unpack(f"<{len(text) // 8}i", bytes.fromhex(text)))
        return value

    def _refusal(self, event: Any, problem: str) -> InputError:
        return InputError(f"{self._file}, line {event.start_mark.line + 1}: {problem}.")


def _plain(text: str) -> Any:
    if _WHOLE.fullmatch(text):
        return int(text, 0)
    return float(text) if _DECIMAL.fullmatch(text) else _WORDS.get(text.lower(), text)


def _unity_field(name: str) -> str:
    """Return hp for m_hp, and for the hidden field of a C# property. The asset's m_Name is a name too."""
    return re.sub(r"^m_|^<|>k__BackingField$", "", name)
