"""Shows how a family's members go with winning: the best and worst lifts, a plot of them, and pairs."""

from collections.abc import Sequence
from typing import NamedTuple

from steelyard.core import wording
from steelyard.core.members import Member
from steelyard.results.analysis.families import SweepFamily
from steelyard.results.analysis.lifts import CAVEAT, ItemPair, Lift, Lifts, is_clear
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
    Table,
)
from steelyard.results.reports.families.pictures import target
from steelyard.results.reports.families.words import cell_label
from steelyard.results.reports.phrases import n_note, percent, rest

_MOST_LINES, _MOST_PAIRS, _MOST_NAMED = 10, 6, 5
_MOST_PLOTS, _MOST_POINTS, _MOST_ROWS = 3, 200, 1000


class FamilyLifts(NamedTuple):
    """The lifts of one family, from the best to the worst, and its pairs from the strongest down."""

    family: SweepFamily
    lifts: list[Lift]
    pairs: list[ItemPair]

    @classmethod
    def among(cls, found: Lifts, family: SweepFamily) -> "FamilyLifts":
        """Pick a family's lifts. A clear one ranks before any that chance could explain, at both ends."""
        cells = set(family.cells.tolist())
        lifts = [each for each in found["lifts"] if each["family"] == family.name and each["cell"] in cells]
        pairs = [
            each for each in found["item_pairs"] if each["family"] == family.name and each["cell"] in cells
        ]
        lifts.sort(key=lambda lift: ((lift["high"] < 0) - (lift["low"] > 0), -lift["delta"]))
        return cls(family, lifts, sorted(pairs, key=lambda pair: -abs(pair["delta"])))

    @property
    def any_is_clear(self) -> bool:
        return any(map(is_clear, self.lifts))

    @property
    def caption(self) -> str:
        return f"{self.lifts[0]['metric']} in the games with each, against those without it"

    def text_blocks(self) -> list[Block]:
        """Return the best and the worst lifts. A member comes once at each end, in its most telling cell."""
        best, worst = (_once_each(lifts, _MOST_LINES) for lifts in (self.lifts, self.lifts[::-1]))
        best = best[: max(_MOST_LINES // 2, _MOST_LINES - len(worst))]
        shown = best + [lift for lift in worst if lift not in best][: _MOST_LINES - len(best)][::-1]
        lines: list[Line] = [
            [
                lift["key"],
                *self._cell(lift),
                percent(lift["held"]) + self._n_note(lift),
                percent(lift["with"]),
                percent(lift["without"]),
                _points(lift),
                _finding(lift),
            ]
            for lift in shown
        ]
        header = [self.family.name, *self._cell_header, "held in", "with", "without", "lift, in points", ""]
        return [Table(header, lines), *self._left_out(len(shown)), *self._pair_blocks(), _caveat()]

    def rich_blocks(self) -> list[RichBlock]:
        """Return the answer in a sentence, a plot for each of a few cells, every lift, and the pairs."""
        by_reach = sorted(self.lifts, key=lambda lift: (not is_clear(lift), -abs(lift["delta"])))
        cells = list(dict.fromkeys(lift["cell"] for lift in by_reach))
        blocks: list[RichBlock] = [self._answer(), *map(self._plot, sorted(cells[:_MOST_PLOTS]))]
        if len(cells) > _MOST_PLOTS:
            text = f"Plotted: the {_MOST_PLOTS} of {len(cells):,} cells with the largest lifts."
            blocks.append(Paragraph(text, "faint"))
        shown = _both_ends(self.lifts, _MOST_ROWS)
        return [*blocks, self._table(shown), *self._left_out(len(shown)), *self._pair_blocks(), _caveat()]

    def _answer(self) -> Paragraph:
        def named(lift: Lift) -> str:
            where = "".join(f" in {label}" for label in self._cell(lift))
            return f"{lift['key']}{where}, {_points(lift)} points, held in {percent(lift['held'])} of games"

        best, worst = self.lifts[0], self.lifts[-1]
        if not self.any_is_clear:
            return Paragraph(f"No lift is beyond chance. The highest is {named(best)}.")
        sentences = [f"Strongest: {named(best)}."] * (best["low"] > 0)
        better = dict.fromkeys(lift["key"] for lift in self.lifts if lift["low"] > 0)
        if others := list(better)[1:]:
            sentences.append(f"Also better than chance: {wording.some(others, _MOST_NAMED)}.")
        return Paragraph(" ".join(sentences + [f"Weakest: {named(worst)}."] * (worst["high"] < 0)))

    def _plot(self, cell: int) -> Chart:
        lifts = [lift for lift in self.lifts if lift["cell"] == cell]
        shown = _both_ends(lifts, _MOST_POINTS)
        title = ", ".join([f"{self.family.name}: how often held, against lift", *self._cell(lifts[0])])
        if len(shown) < len(lifts):
            title += f" (the best and worst {len(shown)} of {len(lifts):,})"
        marks = [
            Mark(
                lift["key"],
                lift["delta"] * 100,
                lift["low"] * 100,
                lift["high"] * 100,
                f"{_points(lift)} points, held in {percent(lift['held'])}{self._n_note(lift)}",
                verdict="up" if lift["low"] > 0 else "down" if lift["high"] < 0 else "no band",
                x=lift["held"],
                target=_target(lift),
            )
            for lift in shown
        ]
        return Chart(
            title, marks, Measure(f"lift in {lifts[0]['metric']}, in points"), "held in", kind="lifts"
        )

    def _table(self, lifts: Sequence[Lift]) -> DataTable:
        columns = [
            *map(Column, [self.family.name, *self._cell_header]),
            *(Column(title, "rate") for title in ("held in", "with", "without")),
            *(Column(title, "points") for title in ("lift, in points", "low", "high")),
            Column("finding"),
            Column("n", "number"),
        ]
        rows = [
            [
                lift["key"],
                *self._cell(lift),
                *(lift["held"], lift["with"], lift["without"]),
                *(100 * end for end in (lift["delta"], lift["low"], lift["high"])),
                _finding(lift),
                lift["n"],
            ]
            for lift in lifts
        ]
        return DataTable(f"{self.family.name} lifts", columns, rows, [_target(lift) for lift in lifts])

    def _pair_blocks(self) -> list[Block]:
        if not self.pairs:
            return []
        lines: list[Line] = [
            [
                " + ".join(pair["keys"]),
                *self._cell(pair),
                percent(pair["held"]) + self._n_note(pair),
                percent(pair["together"]),
                f"{pair['predicted']:.1%}",
                _points(pair),
            ]
            for pair in self.pairs[:_MOST_PAIRS]
        ]
        return [
            Paragraph("Pairs that do better or worse together than their two lifts predict"),
            Table(["pair", *self._cell_header, "held in", "together", "predicted", "gap, in points"], lines),
            *rest(self.pairs, _MOST_PAIRS, "the JSON"),
        ]

    def _left_out(self, shown: int) -> list[Block]:
        text = f"Shown: the best and worst {shown:,} of {len(self.lifts):,} lifts. The JSON has them all."
        return [Paragraph(text, "faint")] if shown < len(self.lifts) else []

    @property
    def _cell_header(self) -> list[str]:
        return ["cell"] * (len(self.family.cells) > 1)

    def _cell(self, row: Lift | ItemPair) -> list[str]:
        """Return the name of a row's cell, or nothing if the family has only one."""
        return [cell_label(self.family.run, row["cell"])] if self._cell_header else []

    def _n_note(self, row: Lift | ItemPair) -> str:
        return n_note(row["n"] if row["n"] < self.family.sweep.trials else None)


def _once_each(lifts: Sequence[Lift], most: int) -> list[Lift]:
    """Return the first lift of each of the first members."""
    firsts: dict[str, Lift] = {}
    for lift in lifts:
        firsts.setdefault(lift["key"], lift)
    return list(firsts.values())[:most]


def _both_ends(lifts: list[Lift], most: int) -> list[Lift]:
    return lifts if len(lifts) <= most else lifts[: most // 2] + lifts[-most // 2 :]


def _points(row: Lift | ItemPair) -> str:
    return f"{row['delta'] * 100:+z.1f} [{row['low'] * 100:+z.1f}, {row['high'] * 100:+z.1f}]"


def _finding(lift: Lift) -> str:
    return "better" if lift["low"] > 0 else "worse" if lift["high"] < 0 else "could be chance"


def _target(lift: Lift) -> str:
    return target(lift["cell"], Member(lift["family"], lift["key"]).name)


def _caveat() -> Paragraph:
    return Paragraph(CAVEAT, "faint")
