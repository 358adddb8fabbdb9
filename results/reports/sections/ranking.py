"""Shows changes in one metric from the largest to the least: in words, as a table and as a chart."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from steelyard.core import wording
from steelyard.results.analysis.band_status import Urgency
from steelyard.results.format.rows import BandEnds
from steelyard.results.reports.document import (
    Block,
    Chart,
    Column,
    DataTable,
    Line,
    Mark,
    Measure,
    Paragraph,
    RichBlock,
    Span,
    Table,
    Unit,
)
from steelyard.results.reports.phrases import judged, n_note

_MOST_SENTENCES, _MOST_LINES, _MOST_MARKS, _MOST_ROWS = 3, 30, 40, 2000


class Change(NamedTuple):
    """One line of a ranking. `verdict` is as in a diff."""

    name: str  # This starts a sentence, as "without Bludgeon" does.
    cell: int | None
    before: float | None
    after: float | None
    delta: float | None
    low: float | None
    high: float | None
    rate: bool
    verdict: str
    n: int | None = None  # This is the number of games behind it, if that is fewer than its sweep's trials.
    band: BandEnds | None = None
    band_verdict: str | None = None
    accepted: bool = False

    @property
    def is_clear(self) -> bool:
        return self.verdict == "changed"

    @property
    def is_rise(self) -> bool:
        return (self.delta or 0) > 0

    @property
    def words(self) -> str:
        """The change with its interval, such as "+5.2 points [+4.1, +6.3]"."""
        if self.delta is None:
            return "n/a"
        return _estimate(self.delta, self.low, self.high, self.rate, sign=True) + n_note(self.n)

    @property
    def standing(self) -> Span:
        """How it stands against its band, such as "below -3 to +3 points"."""
        if not self.band:
            return Span("")
        return judged("", self.band_verdict, band_words(self.band, self.rate), self.accepted)

    @property
    def urgency(self) -> Urgency:
        state = Urgency.of_verdict(self.band_verdict)
        return Urgency.ACCEPTED if self.accepted and state is not Urgency.INSIDE else state

    @property
    def weight(self) -> tuple[int, bool, float]:
        """The key that sorts the most telling first: a miss of a band, then a clear change, then its size."""
        return min(self.urgency, Urgency.ACCEPTED), not self.is_clear, -abs(self.delta or 0)


def _estimate(value: float, low: float | None, high: float | None, rate: bool, *, sign: bool = False) -> str:
    """Word a change, such as "6.1 points [5.2, 7.0]". Points keep a decimal, so that their order shows.

    An interval that just misses 0 gets the digits that show it.
    """
    usual = wording.decimals(low, high, rate)
    gap = max(low or 0, -(high or 0)) * (100 if rate else 1)
    least = max(usual or 0, int(rate))
    places = next((more for more in range(least, least + 3) if round(gap, more) > 0), least)
    if usual in (None, places):
        return wording.estimate(value, low, high, rate, sign=sign).replace("%", " points")
    middle, start, end = (wording.number(each, places, rate, sign=sign) for each in (value, low, high))
    return f"{middle}{' points' * rate} [{start}, {end}]"


def band_words(band: BandEnds, rate: bool) -> str:
    """Word a band on a change, such as "-3 to +3 points"."""
    low, high = (wording.number(end, None, rate, sign=bool(end)) for end in band)
    ends = (
        f"at most {high}" if band[0] is None else f"at least {low}" if band[1] is None else f"{low} to {high}"
    )
    return ends + " points" * rate


@dataclass(frozen=True)
class Ranking:
    """The changes of one metric, in the order in which they are shown. There is at least one."""

    title: str
    metric: str
    changes: list[Change]
    header: tuple[str, str, str]  # These head the name, the figure before and the figure after.
    is_cause: bool  # If not, it is an association, which is "higher" where a cause "rises".
    notes: list[Block] = field(default_factory=list)

    @property
    def rate(self) -> bool:
        return any(change.rate for change in self.changes)

    @property
    def sentences(self) -> list[str]:
        """The answer in plain words: the largest clear changes, with one of each direction among them."""
        clear = sorted((each for each in self.changes if each.is_clear), key=lambda each: each.weight[2])
        if not clear:
            return [self._nothing_clear()]
        if not self.is_cause:  # Lifts add up to about 0, and it is the strong rows that are asked about.
            clear.sort(key=lambda each: not each.is_rise)
        opposed = [each for each in clear if each.is_rise != clear[0].is_rise][:1]
        told = [each for each in clear if each not in opposed][: _MOST_SENTENCES - len(opposed)]
        return [self._sentence(each) for each in told + opposed]

    def marks(self, most: int) -> list[Mark]:
        """Return the marks of the changes that matter most."""
        return [_mark(change) for change in self._most_telling(most)]

    def text_blocks(self) -> list[Block]:
        shown = self._most_telling(_MOST_LINES)
        name, before, after = self.header
        columns = {
            "cell": ["" if each.cell is None else str(each.cell) for each in shown],
            name: [each.name for each in shown],
            before: [self._figure(each.before) for each in shown],
            after: [self._figure(each.after) for each in shown],
            self._change_title: [each.words.replace(" points", "") for each in shown],
            "finding": [self._finding(each) for each in shown],
        }
        kept: dict[str, Sequence[str | Span]] = {key: texts for key, texts in columns.items() if any(texts)}
        if any(each.band for each in shown):
            kept["band"] = [each.standing for each in shown]
        lines: list[Line] = [list(line) for line in zip(*kept.values())]
        table = Table(list(kept), lines)
        return [*self._answer(), Paragraph(self.title), table, *self._left_out(len(shown)), *self.notes]

    def rich_blocks(self) -> list[RichBlock]:
        shown = self._most_telling(_MOST_ROWS)
        return [*self._answer(), self._chart(), self._table(shown), *self._left_out(len(shown)), *self.notes]

    @property
    def _change_title(self) -> str:
        return self._noun + ", in points" * self.rate

    @property
    def _noun(self) -> str:
        return "change" if self.is_cause else "lift"

    def _phrase(self, change: Change) -> str:
        return change.name if self.is_cause else f"with {change.name}"

    def _answer(self) -> list[Block]:
        return [Paragraph(sentence) for sentence in self.sentences]

    def _subject(self) -> str:
        return f"the {self.metric} rate" if self.rate else f"the mean of {self.metric}"

    def _sentence(self, change: Change) -> str:
        """Word a clear change, such as "Without Bludgeon the win rate falls 6.1 points [5.2, 7.0]."."""
        ends = sorted(abs(end or 0) for end in (change.low, change.high))
        size = _estimate(abs(change.delta or 0), ends[0], ends[1], change.rate) + n_note(change.n)
        if self.is_cause:
            how = f"{'rises' if change.is_rise else 'falls'} {'by ' * (not change.rate)}{size}"
        else:
            how = f"is {size} {'higher' if change.is_rise else 'lower'}"
        name = self._phrase(change)
        return f"{name[0].upper()}{name[1:]}{',' * (',' in name)} {self._subject()} {how}."

    def _nothing_clear(self) -> str:
        if all(change.verdict == "same" for change in self.changes):
            moved = any(change.delta for change in self.changes)
            return f"Nothing changes {self._subject()}{' by more than its margin' * moved}."
        largest = max(self.changes, key=lambda change: abs(change.delta or 0))
        return (
            f"No {self._noun} in {self._subject()} is beyond chance. "
            f"The largest is {largest.words}, {self._phrase(largest)}."
        )

    def _most_telling(self, most: int) -> list[Change]:
        kept = sorted(range(len(self.changes)), key=lambda place: self.changes[place].weight)[:most]
        return [self.changes[place] for place in sorted(kept)]

    def _left_out(self, shown: int) -> list[Block]:
        text = f"Shown: the {shown:,} of {len(self.changes):,} that matter most. The JSON has them all."
        return [Paragraph(text, "faint")] if shown < len(self.changes) else []

    def _figure(self, value: float | None) -> str:
        places = min(
            filter(None, (wording.decimals(c.low, c.high, c.rate) for c in self.changes[:50])), default=1
        )
        return "n/a" if value is None else wording.number(value, places, self.rate) + "%" * self.rate

    def _finding(self, change: Change) -> str:
        if not change.is_clear:
            return "same" if change.verdict == "same" else "could be chance"
        return "higher" if change.is_rise else "lower"

    def _chart(self) -> Chart:
        shown = self.marks(_MOST_MARKS)
        part = f" (the {len(shown)} of {len(self.changes):,} that matter most)" * (
            len(shown) < len(self.changes)
        )
        measure = Measure(f"{self._noun} in {self.metric}", self.rate)
        return Chart(self.title + part, shown, measure, changes=True)

    def _table(self, changes: Sequence[Change]) -> DataTable:
        name, before, after = self.header
        units: tuple[Unit, Unit] = ("rate", "points") if self.rate else ("number", "number")
        is_banded = any(change.band for change in changes)
        columns = [
            Column(name),
            *(Column(title, units[0]) for title in (before, after)),
            *(Column(title, units[1]) for title in (self._change_title, "low", "high")),
            Column("finding"),
            *[Column("band")] * is_banded,
        ]
        scale = 100 if self.rate else 1
        rows = [
            [
                each.name + n_note(each.n),
                *(each.before, each.after),
                *(end and end * scale for end in (each.delta, each.low, each.high)),
                self._finding(each),
                *[each.standing.text] * is_banded,
            ]
            for each in changes
        ]
        title = f"{'contrasts' if self.is_cause else 'lifts'} in {self.metric}"
        return DataTable(title, columns, rows, [_target(each) for each in changes], folded=True)


def _target(change: Change) -> str:
    return "" if change.cell is None else str(change.cell)


def _mark(change: Change) -> Mark:
    verdict = ("up" if change.is_rise else "down") if change.is_clear else change.verdict
    ends = change.delta, change.low, change.high
    mark = Mark(change.name, *ends, change.words, verdict=verdict, target=_target(change), n=change.n)
    mark.short = change.words.partition(" ")[0]
    if not (change.band and change.band_verdict):
        return replace(mark, standing="could be chance") if verdict == "undecided" else mark
    verdict = "accepted" if change.urgency is Urgency.ACCEPTED else change.band_verdict
    return replace(mark, verdict=verdict, band_low=change.band[0], band_high=change.band[1])
