"""Bytes to text and back, without changing a byte."""

import codecs
import re
from typing import NamedTuple

from steelyard.core.errors import InputError

# UTF-32 comes first: its little-endian mark starts with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_CURE = "Save it again as CSV UTF-8."


class Decoded(NamedTuple):
    text: str  # a byte that the encoding lacks is a lone surrogate; see `readable`
    encoding: str
    mark: bytes

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.encoding, "surrogateescape")


def decode(data: bytes, file: str) -> Decoded:
    mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
    encoding = _MARKS.get(mark) or _unmarked(data)
    try:
        errors = "surrogateescape" if encoding in ("utf-8", "cp1252") else "strict"
        text = data[len(mark) :].decode(encoding, errors)
    except UnicodeDecodeError:
        raise InputError(f"{file} is damaged or is not a table: it is not valid text. {_CURE}") from None
    if "\0" in text.rstrip("\0"):
        raise InputError(f"{file} is not a table: it holds binary data. {_CURE}")
    return Decoded(text, encoding, mark)


def readable(text: str) -> str:
    """`text` with any stray byte read as Windows-1252."""
    if text.isascii():
        return text
    return _STRAY_BYTE.sub(lambda byte: bytes([ord(byte[0]) - 0xDC00]).decode("cp1252", "replace"), text)


def _unmarked(data: bytes) -> str:
    even, odd = data[0:2000:2].count(0), data[1:2000:2].count(0)
    if abs(even - odd) * 10 > len(data[:2000]):
        return "utf-16-be" if even > odd else "utf-16-le"
    if data.isascii():
        return "utf-8"
    text = data.decode("utf-8", "surrogateescape")
    stray = len(_STRAY_BYTE.findall(text))
    valid = len(text) - len(text.encode("ascii", "ignore")) - stray
    return "utf-8" if valid >= stray else "cp1252"
