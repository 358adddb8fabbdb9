"""Turns the bytes of a user's file into text, and puts edits back among those bytes."""

import codecs
from collections.abc import Iterable
from typing import NamedTuple

# UTF-16 and UTF-32 are known by their byte-order marks. Latin-1 comes last, and reads any bytes at all.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_MARK = "\ufeff"

Splice = tuple[int, int, str]  # The text between the two offsets gives way to the new text.


class TextFile(NamedTuple):
    """A file's bytes and the text that they hold."""

    data: bytes
    text: str
    encoding: str  # It names the byte order, and adds no mark of its own.
    has_mark: bool

    def edited(self, splices: Iterable[Splice]) -> bytes:
        """Return the file with parts of its text replaced. The splices come in the order of the text.

        The other bytes are copied, since some code pages have two ways to write one character.
        """
        pieces, done = [], 0
        for start, end, new in splices:
            pieces += [self.data[done : self._byte_offset(start)], new.encode(self.encoding)]
            done = self._byte_offset(end)
        return b"".join([*pieces, self.data[done:]])

    def _byte_offset(self, offset: int) -> int:
        return len((_MARK * self.has_mark + self.text[:offset]).encode(self.encoding, "surrogatepass"))


def decode(data: bytes, encoding: str | None = None) -> TextFile:
    """Read `data` in `encoding`, which may raise UnicodeError, or else as Unicode or Windows-1252."""
    name = codecs.lookup(encoding or _detect(data)).name.removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        name += "-be" if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)) else "-le"
    text = data.decode(name, "strict" if encoding else "surrogatepass")
    return TextFile(data, text.removeprefix(_MARK), name, text.startswith(_MARK))


def _detect(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # An empty sample turns off the scoring of how much the text looks like prose. Tables do not, and with
    # the scoring some valid UTF-8 is taken for Windows-1252.
    match = from_bytes(
        data, cp_isolation=_ENCODINGS, steps=1, chunk_size=0, preemptive_behaviour=False
    ).best()
    assert match is not None
    # Without that scoring the library cannot see UTF-16 that has no mark. Its zero bytes lie on one side.
    lean = data[1::2].count(0) - data[::2].count(0)
    if not match.bom and len(data) % 2 == 0 and abs(lean) * 10 > len(data):
        return "utf-16-le" if lean > 0 else "utf-16-be"
    return match.encoding
