"""Reads and writes numbers as people do, and settles from the table whether 1,250 is above a thousand."""

import enum
import math
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

POINT, COMMA = ".", ","
_SPACES = " \u00a0\u202f\u2009'’"  # These group thousands under either decimal mark.
_PLAIN = str.maketrans("０１２３４５６７８９．，％＋－−–", "0123456789.,%+---")
_CURRENCY = "[$€£¥₹₩₽]"
_PARTS = re.compile(
    rf"(?P<before>{_CURRENCY}\s?)?(?P<sign>[+-]?)(?P<inside>{_CURRENCY}\s?)?"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,{_SPACES}]{{0,400}}[0-9])?)(?P<exponent>[eE][+-]?[0-9]{{1,3}})?"
    rf"(?P<after>\s?(?:%|{_CURRENCY}))?"
)
_NOT_AMOUNTS = re.compile(r"\b(version|ver|patch|build|release|date|datum|id|since)\b", re.IGNORECASE)


def _digits(mark: str, other: str) -> re.Pattern[str]:
    thousands = rf"[1-9]\d{{0,2}}(?P<group>[{other}{_SPACES}])\d{{3}}(?:(?P=group)\d{{3}})*"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == POINT else ""
    return re.compile(rf"(?P<whole>\d*|{thousands}{lakhs})(?:[{mark}](?P<fraction>\d+))?")


_DIGITS = {POINT: _digits(POINT, COMMA), COMMA: _digits(COMMA, POINT)}


@lru_cache(maxsize=4096)
def readings(text: str) -> Mapping[str, Decimal]:
    """Return the value of `text` under each decimal mark that makes it a number."""
    parts = _PARTS.fullmatch(text.translate(_PLAIN))
    if not parts:
        return {}
    found = {}
    for mark, pattern in _DIGITS.items():
        digits = pattern.fullmatch(parts["digits"])
        if digits and not (parts["exponent"] and digits["group"]):
            whole = re.sub(r"\D", "", digits["whole"])
            number = Decimal(f"{parts['sign']}{whole}.{digits['fraction'] or ''}{parts['exponent'] or ''}")
            found[mark] = number.scaleb(-2) if is_percent(text) else number
    return found


def is_percent(text: str) -> bool:
    return text.endswith(("%", "％"))


def is_fraction(text: str) -> bool:
    """Say whether the text is a fraction as people write one: below 1, and in its lowest terms."""
    parts = re.fullmatch(r"-?([0-9]{1,15})/([0-9]{1,15})", text)
    return parts is not None and int(parts[1]) < int(parts[2]) and math.gcd(int(parts[1]), int(parts[2])) == 1


def is_whole(number: Decimal) -> bool:
    return number == number.to_integral_value()


def is_ambiguous(text: str) -> bool:
    return len(set(readings(text).values())) > 1


class Style(NamedTuple):
    """The decimal mark that a file points to, which is empty if there is none, and whether it is sure."""

    mark: str = ""
    sure: bool = False


class Evidence:
    """Works out a table's decimal mark from the numbers in it."""

    def __init__(self, columns: Mapping[int, tuple[str, list[str]]], separator: str) -> None:
        self._columns = columns  # Each has its header and the text of its filled entries.
        self._separator = separator
        self._shown: dict[int, dict[str, list[str]]] = {}
        self._lists: dict[int, bool] = {}
        self._pairs: dict[int, bool] = {}

    def texts(self, column: int) -> list[str]:
        return self._columns[column][1] if column in self._columns else []

    def style(self, column: int) -> Style:
        """Return the column's own style, or else the file's."""
        if own := self._marks(column):
            return Style(next(iter(own)), True) if len(own) == 1 else Style()
        return self.elsewhere(column)

    def elsewhere(self, column: int) -> Style:
        """Return the style of the other columns. The separator alone never makes it sure."""
        usual = {",": POINT, ";": COMMA}.get(self._separator, "")
        sure = {mark for other, mark, proof in self._witnesses if other != column and proof}
        seen = {mark for other, mark, _ in self._witnesses if other != column}
        if len(seen) == 1:
            return Style(seen.pop(), bool(sure))
        if sure == {usual}:
            return Style(usual, True)
        return Style() if seen else Style(usual)

    def number(self, text: str, column: int, whole: bool) -> Decimal | None:
        """Return the value of `text`, or None if it is no number. Raise ValueError if it is in doubt."""
        found = readings(text)
        if set(found) == {COMMA} and (rival := self._point_beside(column, self._separator == ",")):
            raise ValueError(
                f'"{text}" is not a number in a table that also writes "{rival}". Use one decimal mark'
            )
        if not is_ambiguous(text):
            return next(iter(found.values()), None)
        mark, sure = self.style(column)
        if sure or (mark and self._type_agrees(text, column, mark, whole)):
            return found[mark]
        small, large = (f"{number.normalize():f}" for number in sorted(found.values(), key=abs))
        if is_percent(text):
            raise ValueError(f'"{text}" may hold a decimal mark or a thousands mark. Add a decimal place')
        cure = small.replace(POINT, POINT if POINT in text else COMMA)
        raise ValueError(
            f'"{text}" may be {large} or {small}, and the file does not settle which. '
            f"Write {large} or {cure}{'0' * is_ambiguous(cure)}"
        )

    def settles_as(self, before: "Evidence") -> bool:
        """Say whether the numbers in doubt are still settled as they were before an edit."""
        doubtful = (column for column in self._columns if any(map(is_ambiguous, self.texts(column))))
        return all(self.style(at) == before.style(at) for at in doubtful if before.style(at).sure)

    def holds_lists(self, column: int) -> bool:
        """Say whether some entry of the column has a comma that cannot belong to a number."""
        if column not in self._lists:
            self._lists[column] = any(
                COMMA in text and not readings(text) for text in self.texts(column)
            ) or (COMMA in self._marks(column) and bool(self._point_beside(column, self._separator != ";")))
        return self._lists[column]

    def holds_pairs(self, column: int) -> bool:
        """Say whether some entry of the column is parted by a slash that makes no fraction."""
        if column not in self._pairs:
            slashed = (text for text in self.texts(column) if re.fullmatch(r"[^|;,]*\d */ *\d[^|;,]*", text))
            self._pairs[column] = not all(map(is_fraction, slashed))
        return self._pairs[column]

    def _point_beside(self, column: int, anywhere: bool) -> str:
        """Return a number whose decimal point speaks against a decimal comma in this column, if any."""
        own = self._marks(column)
        if POINT in own:
            return own[POINT][0]
        if anywhere and not any(map(_proves_comma, own.get(COMMA, ()))):
            for other, mark, _ in self._witnesses:
                if mark == POINT:
                    return self._marks(other)[POINT][0]
        return ""

    def _type_agrees(self, text: str, column: int, mark: str, whole: bool) -> bool:
        """Say whether the declared type confirms a mark that the file only leans towards."""
        if not whole:
            return mark == POINT and COMMA not in text  # This is 1.125 in an ordinary CSV.
        other = COMMA if mark == POINT else POINT
        ambiguous = filter(is_ambiguous, chain([text], self.texts(column)))
        return mark not in text and any(not is_whole(readings(entry)[other]) for entry in ambiguous)

    def _marks(self, column: int) -> dict[str, list[str]]:
        """Return, by decimal mark, the column's numbers and list items that read under that mark alone."""
        if column not in self._shown:
            shown: dict[str, list[str]] = {}
            for text in self.texts(column):
                for item in map(str.strip, re.split("[|;]", text)):
                    if len(found := readings(item)) == 1:
                        shown.setdefault(next(iter(found)), []).append(item)
            self._shown[column] = shown
        return self._shown[column]

    @cached_property
    def _witnesses(self) -> list[tuple[int, str, bool]]:
        """List each column of amounts with a mark that it shows, and whether that is proof."""
        found = []
        for column, (header, texts) in self._columns.items():
            words = [text for text in texts if not readings(re.split("[|;]", text)[0].strip())]
            if _NOT_AMOUNTS.search(header.replace("_", " ")) or len(words) * 2 > len(texts):
                continue
            for mark, shown in self._marks(column).items():
                proof = mark == POINT or self._separator == ";" or any(map(_proves_comma, shown))
                found.append((column, mark, proof))
        return found


def _proves_comma(text: str) -> bool:
    """Say whether the comma must be a decimal mark, as in 0,5 or 12,5%. 100,1 may be a list of two."""
    return not re.fullmatch(r"-?[1-9]\d*,\d+", text)


class Manner(enum.Enum):
    """The ways to write a number into a table, from the least changed to the clearest."""

    AS_BEFORE = enum.auto()
    PLAIN = enum.auto()  # The number reads the same in any file.
    WITH_MARK = enum.auto()  # It also shows the decimal mark, by which other numbers are read.


def write_like(old: str, value: float, mark: str, neighbours: Iterable[str], manner: Manner) -> str:
    """Write `value` in the style of the entry `old`."""
    plain = manner is not Manner.AS_BEFORE
    model = old if readings(old) else next((text for text in neighbours if readings(text)), "0")
    parts = _PARTS.fullmatch(model.translate(_PLAIN))
    assert parts
    if mark not in readings(model):
        (mark,) = readings(model)
    digits = _DIGITS[mark].fullmatch(parts["digits"])
    assert digits
    number = abs(Decimal(str(value))).scaleb(2 if is_percent(model) else 0)
    whole, _, fraction = f"{number:f}".partition(".")
    fraction = fraction.rstrip("0").ljust(len(digits["fraction"] or ""), "0")
    if manner is Manner.WITH_MARK:
        fraction = fraction or "0"
    if digits["group"] and not plain:
        whole = f"{int(whole):,}".replace(",", digits["group"])
    if plain and is_ambiguous(f"{whole}{mark}{fraction}"):
        fraction += "0"
    sign = "-" if value < 0 else parts["sign"].strip("-")
    body = whole + (mark + fraction if fraction else "")
    return f"{parts['before'] or ''}{sign}{parts['inside'] or ''}{body}{parts['after'] or ''}"
