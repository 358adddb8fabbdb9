"""Turns the bytes of a user's file into text, and edited text back into bytes of the same encoding."""

import codecs
from typing import NamedTuple

# UTF-16 and UTF-32 are known by their byte-order marks. Latin-1 comes last, and reads any bytes at all.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


class TextFile(NamedTuple):
    """A file's text, with what is needed to save it the way that it was saved."""

    text: str
    encoding: str
    has_mark: bool
    is_big_endian: bool

    def encode(self, text: str) -> bytes:
        """Return `text` in this file's encoding, with its byte-order mark if it has one."""
        encoding = self.encoding
        if encoding in ("utf_16", "utf_32"):
            encoding += "_be" if self.is_big_endian else "_le"
        mark = "\ufeff" if self.has_mark else ""
        return (mark + text).encode(encoding)


def decode(data: bytes) -> TextFile:
    """Read `data` in the first of the supported encodings in which it is valid."""
    from charset_normalizer import from_bytes

    # An empty sample turns off the scoring of how much the text looks like prose. Tables do not, and with
    # the scoring some valid UTF-8 is taken for Windows-1252.
    match = from_bytes(
        data, cp_isolation=_ENCODINGS, steps=1, chunk_size=0, preemptive_behaviour=False
    ).best()
    assert match is not None
    is_big_endian = data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
    return TextFile(str(match), match.encoding, match.bom, is_big_endian)
