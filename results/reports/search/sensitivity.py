"""The report of `sensitivity`: the few knobs that matter most, a line for each other metric, and the rest."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

from steelyard.core import wording
from steelyard.core.members import split_name
from steelyard.results.analysis.diff.shares_of_games import measured_by
from steelyard.results.analysis.tuning import Sensitivity, SensitivityRow, is_about
from steelyard.results.reports.closing import DASHBOARD, closing
from steelyard.results.reports.document import (
    Block,
    Chart,
    Heading,
    Line,
    Measure,
    Paragraph,
    Report,
    Table,
    flat_rows,
)
from steelyard.results.reports.marks import change_mark
from steelyard.results.reports.phrases import n_note, short_n

_LEADING_KNOBS, _MOST_TOPICS, _MOST_METRICS, _MOST_NAMES = 5, 3, 10, 8
_ALL = 200  # HTML and xlsx have room for this many knobs and metrics.
_MOST_MARKS = 30


def sensitivity_report(result: Sensitivity) -> Report:
    title = f"{result['name']}: which numbers matter"
    return Report(
        title,
        lambda: result,
        lambda: flat_rows(result["rows"]),
        lambda: [Heading(title), *_blocks(result, is_brief=True)],
        lambda: list(_charts(result)),
        lambda: [Heading(title), *_blocks(result, is_brief=False)],
    )


def by_field(rows: Sequence[SensitivityRow]) -> dict[tuple[str, str], list[SensitivityRow]]:
    """Group the rows by sweep and by plain metric or family. In each, the largest sure effect comes first."""
    groups: dict[tuple[str, str], list[SensitivityRow]] = defaultdict(list)
    for row in sorted(rows, key=_weight):
        groups[row["sweep"], _field_of(row["metric"])].append(row)
    return groups


def _field_of(metric: str) -> str:
    name = measured_by(metric)
    return member.family if (member := split_name(name)) else name


def remarks(result: Sensitivity, most: int = _MOST_NAMES) -> Iterator[Paragraph]:
    """Name the knobs that work one way only, those that do nothing, and the parameters left out."""
    if one_way := {row["knob"]: row for row in result["rows"] if row.get("one_way")}:
        named = [f"{knob} ({'down' if row['step'] < 0 else 'up'})" for knob, row in one_way.items()]
        yield Paragraph(
            f"In some cell these work one way only, as at a cap: {wording.some(named, most)}.", "unsure"
        )
    if result["inert"]:
        inert = wording.some(result["inert"], most)
        yield Paragraph(f"No effect, in that a step changed no game at all: {inert}.", "unsure")
    by_reason = defaultdict(list)
    for each in result["left_out"]:
        by_reason[each["reason"]].append(each["name"])
    for reason, names in by_reason.items():
        yield Paragraph(f"Left out ({reason}): {wording.some(names, most)}.", "faint")


def _weight(row: SensitivityRow) -> tuple[bool, bool, float]:
    """Rank sure effects first. A change in how often a metric applies, or is never, has another unit.

    An effect counts for as many games as have a value, so that the last step of a series does not lead.
    """
    size = abs(row["delta"] or 0) * row["n"] / row["planned_trials"]
    return row["verdict"] != "changed", row["metric"] != measured_by(row["metric"]), -size


def _by_knob(rows: Iterable[SensitivityRow]) -> list[SensitivityRow]:
    """Return for each knob that changed a game its largest effect, the largest of all first."""
    largest: dict[str, SensitivityRow] = {}
    for row in sorted(rows, key=_weight):
        if row["flipped"]:
            largest.setdefault(row["knob"], row)
    return list(largest.values())


def _topics(result: Sensitivity) -> dict[tuple[str, str], list[SensitivityRow]]:
    """Return the knobs that move each metric or family in focus, by its sweep and name."""
    return {
        (sweep, topic): _by_knob(
            row for row in result["rows"] if row["sweep"] == sweep and is_about(row["metric"], topic)
        )
        for sweep, topics in result["focus"].items()
        for topic in topics
    }


def _sure(rows: Iterable[SensitivityRow]) -> list[SensitivityRow]:
    return [row for row in rows if row["verdict"] == "changed"]


def _headline(topics: dict[tuple[str, str], list[SensitivityRow]]) -> Paragraph:
    for (_, topic), rows in topics.items():
        if sure := [row["knob"] for row in _sure(rows)]:
            then = f", then by {' and '.join(sure[1:3])}" if sure[1:] else ""
            return Paragraph(f"{topic} is moved most by {sure[0]}{then}.")
    names = wording.some(list(dict.fromkeys(topic for _, topic in topics)), _MOST_TOPICS)
    return Paragraph(f"No step surely moves {names}. Try more --trials, or larger steps in [tune].", "unsure")


def _blocks(result: Sensitivity, is_brief: bool) -> Iterator[Block]:
    topics, fields = _topics(result), by_field(result["rows"])
    yield _headline(topics)
    is_complete = result["status"] == "complete"
    yield from (Paragraph(note, "bad") for note in result["notes"] if not is_complete)
    for sweep, names in result["focus"].items():
        leading = names[: _MOST_TOPICS if is_brief else _ALL]
        for name in leading:
            yield Heading(f"{sweep}: {name}")
            yield from _knob_blocks(name, topics[sweep, name], is_brief)
        others = {name: topics[sweep, name] for name in names[len(leading) :]}
        for (own, field), rows in fields.items():
            if own == sweep and field not in names:
                rest = [row for row in rows if measured_by(row["metric"]) not in names]
                others |= {field: _by_knob(rest)} if rest else {}
        if others:
            yield Heading(f"{sweep}: other metrics")
            yield from _metric_blocks(others, _MOST_METRICS if is_brief else _ALL)
    yield Heading("Notes")
    yield from (Paragraph(note, "unsure") for note in result["notes"] if is_complete)
    yield from remarks(result, _MOST_NAMES if is_brief else _ALL)
    yield Paragraph(
        "Each effect is the change in a mean, a rate or a share, on the same dice, where it is largest. "
        f"The brackets hold all together with {result['confidence'] * 100:g}% confidence. "
        f"--format csv has every knob, cell and metric of run {result['run']}.",
        "faint",
    )
    yield from closing(_headline(topics), DASHBOARD)


def _knob_blocks(topic: str, rows: Sequence[SensitivityRow], is_brief: bool) -> Iterator[Block]:
    """List the knobs that surely move a metric or a family most, and name the others that change it."""
    sure = _sure(rows)
    shown = (sure or rows)[:_LEADING_KNOBS] if is_brief else rows[:_ALL]
    if not shown:
        yield Paragraph("No knob changed it.")
        return
    header = ["knob", "step", "effect", "for each point", "on", "cell"]
    lines: list[Line] = [
        [
            row["knob"],
            _step(row),
            _effect(row),
            _per_point(row),
            row["metric"],
            wording.labelled(row["labels"]),
        ]
        for row in shown
    ]
    wanted = [True] * 3 + [any(row["step"] != row["point"] for row in shown)]
    wanted += [any(row["metric"] != topic for row in shown), any(row["labels"] for row in shown)]
    yield Table(list(compress(header, wanted)), [list(compress(line, wanted)) for line in lines])
    rests = (
        ("Smaller", sure[len(shown) :]),
        ("Undecided with this many games", rows[max(len(sure), len(shown)) :]),
    )
    for words, rest in rests:
        if rest:
            yield Paragraph(f"{words}: {wording.some([row['knob'] for row in rest], _MOST_NAMES)}.", "faint")


def _metric_blocks(by_name: dict[str, list[SensitivityRow]], most: int) -> Iterator[Block]:
    """Give each metric or family one line, on the knob that moves it most."""
    moved = {name: sure for name, rows in by_name.items() if (sure := _sure(rows))}
    lines: list[Line] = [
        [first["metric"], f"{first['knob']} {_step(first)}", _effect(first), wording.some(_knobs(rest), 2)]
        for first, *rest in list(moved.values())[:most]
    ]
    if lines:
        yield Table(["metric", "moved most by", "effect", "then by"], lines)
    if more := list(moved)[most:]:
        yield Paragraph(f"Also moved: {wording.some(more, _MOST_NAMES)}.", "faint")
    unmoved = [name for name in by_name if name not in moved]
    if still := [name for name in unmoved if _field_of(name) == name or _field_of(name) not in unmoved]:
        yield Paragraph(f"No step surely moves {wording.some(still, _MOST_NAMES)}.", "faint")


def _knobs(rows: Iterable[SensitivityRow]) -> list[str]:
    return [row["knob"] for row in rows]


def _step(row: SensitivityRow) -> str:
    return f"{row['step']:+,} from {row['value']:,}"


def _effect(row: SensitivityRow) -> str:
    effect = wording.estimate(row["delta"], row["low"], row["high"], row["rate"], sign=True, band=[0])
    return (
        effect.replace("%", " points") + n_note(short_n(row)) + " undecided" * (row["verdict"] == "undecided")
    )


def _per_point(row: SensitivityRow) -> str:
    if row["per_point"] is None:
        return "n/a"
    places = wording.decimals(row["per_point_low"], row["per_point_high"], row["rate"])
    effect = wording.number(row["per_point"], places, row["rate"], sign=True)
    return f"{effect}{' points' * row['rate']} per +{row['point']:g}"


def _mark_name(row: SensitivityRow, topic: str) -> str:
    """Name a knob's step and, in the chart of a whole family, the member that it moves most."""
    step = f"{row['knob']} {row['step']:+g}"
    return step if row["metric"] == topic else f"{step}, on {row['metric'].removeprefix(topic).strip()}"


def _charts(result: Sensitivity) -> Iterator[Chart]:
    for (sweep, topic), rows in _topics(result).items():
        alike = [row for row in rows if row["rate"] == rows[0]["rate"]][:_MOST_MARKS]
        marks = [change_mark(row, _mark_name(row, topic)) for row in alike]
        if marks:
            measure = Measure(f"change in {topic}", rows[0]["rate"])
            which = f" ({len(marks)} of {len(rows)} knobs)" * (len(marks) < len(rows))
            yield Chart(
                f"{sweep}: what a step of each knob does to {topic}{which}", marks, measure, changes=True
            )
