"""The report of a diff: the edits, the bands that were crossed, then the changes by size."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from steelyard.core import wording
from steelyard.results.analysis.diff.blame import INTERACTION
from steelyard.results.analysis.diff.diff import OUTSIDE, Diff
from steelyard.results.analysis.diff.families import family_changes
from steelyard.results.analysis.diff.rows import BandMove, BlameRow, CellPair, DiffRow
from steelyard.results.analysis.diff.shares_of_games import measured_by
from steelyard.results.analysis.matchups.analysis import pick_rate_moves
from steelyard.results.analysis.overview import rare_value_warnings, unrepeatable_warnings
from steelyard.results.reports.changes.diff_families import family_sentence
from steelyard.results.reports.closing import DASHBOARD, Step, argument, closing
from steelyard.results.reports.document import (
    Block,
    Chart,
    Heading,
    Line,
    Measure,
    Paragraph,
    Report,
    Span,
    Table,
    flat_rows,
)
from steelyard.results.reports.families.versions import version_charts
from steelyard.results.reports.marks import change_mark
from steelyard.results.reports.phrases import (
    BAND_TONES,
    band_text,
    cell_name,
    n_note,
    rest,
    shift,
    short_n,
    short_name,
    sides,
    verdict_counts,
    version,
)
from steelyard.results.reports.sections.matchup import pick_rate_blocks
from steelyard.results.runs.run import Run

_MOST_EDITS, _MOST_CHANGES, _MOST_OTHERS, _MOST_BLAMED = 30, 30, 10, 5
MOST_CHARTS = 12


class DiffSections(NamedTuple):
    """The parts of a diff's report, in order. A part with nothing to say is empty."""

    warnings: list[Block]
    edits: list[Block]
    bands: list[Block]
    changes: list[Block]
    blame: list[Block]
    pick_rates: list[Block]
    unmatched: list[Block]
    notes: list[Block]


def diff_report(found: Diff, failures: Sequence[str] | None = None) -> Report:
    """Report a diff. `failures` says why `--check` failed, and is None if no check was asked for."""

    def blocks() -> list[Block]:
        counts = found.counts()
        tone = "bad" if "changed" in counts else "unsure" if "undecided" in counts else "good"
        verdicts = [Paragraph(f"Cells: {verdict_counts(counts)}.", tone)]
        if failures is not None:
            check = f"Check failed: {', '.join(failures)}." if failures else "Check passed."
            verdicts.append(Paragraph(check, "bad" if failures else "good"))
        return [Heading(title), *verdicts, *diff_blocks(found), *closing(verdicts[-1], *diff_steps(found))]

    def data() -> dict[str, Any]:
        return diff_data(found) | (
            {} if failures is None else {"check": {"passed": not failures, "failures": failures}}
        )

    title = f"{found.head.manifest.name}: {version(found.base)} -> {version(found.head)}"
    return Report(title, data, lambda: _spreadsheet_rows(found), blocks, lambda: diff_charts(found))


def diff_data(found: Diff) -> dict[str, Any]:
    def side(run: Run) -> dict[str, Any]:
        names = ("commit", "dirty", "seed", "played", "reused", "not_reused")
        facts = {name: getattr(run.manifest, name) for name in names}
        return {"run": run.id, **facts, "unrepeatable": run.unrepeatable}

    data = {"base": side(found.base), "head": side(found.head), "edits": found.edits}
    return (
        data
        | {"rows": found.rows, "bands": found.bands, "pick_rates": pick_rate_moves(found.base, found.head)}
        | ({} if found.blame is None else {"blame": found.blame})
    )


def diff_blocks(found: Diff) -> list[Block]:
    return [block for section in diff_sections(found) for block in section]


def diff_sections(found: Diff, for_terminal: bool = True) -> DiffSections:
    """Word a diff. Only `for_terminal` does it give cells' numbers and point to `--format` for more rows."""
    return DiffSections(
        _warnings(found),
        _edits(found, for_terminal),
        _bands(found, for_terminal),
        _changes(found, for_terminal),
        _blame(found, for_terminal),
        pick_rate_blocks(found.base, found.head),
        _unmatched(found, for_terminal),
        _notes(found),
    )


def diff_charts(found: Diff) -> list[Chart]:
    """Chart the largest changes of each metric that moved. If none did, chart those that stayed the same."""
    groups: dict[tuple[str, str], list[DiffRow]] = {}
    for row in found.by_size() + found.by_size("undecided") or found.by_size("same"):
        if row["delta"] is not None and found.stands_alone(row):
            groups.setdefault((row["sweep"], row["metric"]), []).append(row)
    charts = []
    for (sweep, metric), rows in list(groups.items())[:MOST_CHARTS]:
        marks = [change_mark(row, short_name(row["labels"]) or sweep) for row in rows[:_MOST_CHANGES]]
        measure = Measure(f"change in {metric}", rows[0]["rate"])
        charts.append(Chart(f"{sweep}: {measure.title}", marks, measure, changes=True))
    return charts + version_charts(found, MOST_CHARTS)


def _spreadsheet_rows(found: Diff) -> list[dict[str, Any]]:
    """Return the diff's rows. With blame, each edit's part of the change gets a column."""
    parts: dict[tuple[int | None, str], dict[str, float | None]] = {}
    for entry in found.blame or ():
        columns = parts.setdefault((entry["head_cell"], entry["metric"]), {})
        columns[f"blame: {entry['edit']}"] = entry["delta"]
    return flat_rows([{**row, **parts.get((row["head_cell"], row["metric"]), {})} for row in found.rows])


def _cell_table(rows: Sequence[CellPair], header: list[str], lines: list[Line], for_terminal: bool) -> Table:
    """Return a table in which each line starts by saying which cell its row is about."""
    named: list[Line] = []
    for row, line in zip(rows, lines):
        number = [_cell_number(row)] if for_terminal else []
        named.append([row["sweep"], *number, short_name(row["labels"]), *line])
    start = ["sweep", "cell", "labels"] if for_terminal else ["sweep", "cell"]
    return Table([*start, *header], named)


def _cell_number(row: CellPair) -> str:
    """Return the number to type into a command. A matchup's pick has none."""
    number = row["base_cell"] if row["head_cell"] is None else row["head_cell"]
    return "" if number is None else str(number)


def _rest(items: Sequence[object], shown: int, for_terminal: bool, format: str = "csv") -> list[Block]:
    return rest(items, shown, f"--format {format}" if for_terminal else "the download")


def _warnings(found: Diff) -> list[Block]:
    """Say what the runs' probes found."""
    base, head = found.base.manifest, found.head.manifest
    unrepeatable = unrepeatable_warnings(head) or unrepeatable_warnings(base)
    return [
        *(Paragraph(line, "bad") for line in unrepeatable),
        *(Paragraph(line, "unsure") for line in dict.fromkeys(base.not_reused + head.not_reused)),
    ]


def _edits(found: Diff, for_terminal: bool) -> list[Block]:
    if not found.edits:
        return [Paragraph("No edit to the spec, its tables or the game's files.")]
    texts = [edit["text"] for edit in found.edits]
    return [
        Heading("Edits"),
        *map(Paragraph, texts[:_MOST_EDITS]),
        *_rest(texts, _MOST_EDITS, for_terminal, "json"),
    ]


def _bands(found: Diff, for_terminal: bool) -> list[Block]:
    def line(band: BandMove) -> Line:
        before, now = band["base_verdict"] or "added", band["head_verdict"]
        move = "left: " if before == "inside" and now in OUTSIDE else "entered: " if now == "inside" else ""
        verdict = f"still {now}" if before == now else f"{move}{before} -> {now}"
        accepted = band["accepted"] and now != "inside"
        return [
            wording.measure(band),
            band_text(band["band"], band["rate"]),
            sides(band) + n_note(short_n(band)),
            Span(f"{verdict} (accepted)") if accepted else Span(verdict, BAND_TONES.get(now or "", "")),
        ]

    staying = [
        b
        for b in found.bands
        if b["head_verdict"] in OUTSIDE and b["base_verdict"] in (None, b["head_verdict"])
    ]
    bands = found.crossings() + sorted(staying, key=lambda band: band["accepted"])
    if not bands:
        return []
    lines = [line(band) for band in bands[:_MOST_CHANGES]]
    table = _cell_table(bands, ["metric", "band", "base -> head", "verdict"], lines, for_terminal)
    return [Heading("Bands"), table, *_rest(bands, _MOST_CHANGES, for_terminal, "json")]


def _changes(found: Diff, for_terminal: bool) -> list[Block]:
    def flipped(row: DiffRow) -> str:
        if row["flipped"] is None:
            return "unpaired"
        return f"{row['flipped']:,} of {row['n']:,}" + f" ({row['dropped']:,} dropped)" * bool(row["dropped"])

    blocks: list[Block] = []
    for title, verdict, most in (
        ("Changed", "changed", _MOST_CHANGES),
        ("Undecided: more trials would tell", "undecided", _MOST_OTHERS),
        ("Moved within the margin", "same", _MOST_OTHERS),
    ):
        rows = [row for row in found.by_size(verdict) if verdict != "same" or row["delta"]]
        rows = [row for row in rows if found.stands_alone(row)]
        sentences = [] if verdict == "same" else _family_sentences(found, verdict, most, for_terminal)
        blocks += [Heading(title)] if rows or sentences else []
        lines: list[Line] = [[row["metric"], sides(row), shift(row), flipped(row)] for row in rows[:most]]
        if lines:
            header = ["metric", "base -> head", "change", "flipped games"]
            blocks += [_cell_table(rows, header, lines, for_terminal), *_rest(rows, most, for_terminal)]
        blocks += sentences
    return blocks


def _family_sentences(found: Diff, verdict: str, most: int, for_terminal: bool) -> list[Block]:
    """Give each family of each cell one line. One that has changed is not listed as undecided too.

    There is no line where the table above has a row for each member that moved.
    """
    changes = family_changes(found.rows, verdict)
    changes = [each for each in changes if not all(map(found.stands_alone, each.rows))]
    if verdict != "changed":
        told = {(each.largest["head_cell"], each.family) for each in family_changes(found.rows, "changed")}
        changes = [each for each in changes if (each.largest["head_cell"], each.family) not in told]
    order = {id(row): place for place, row in enumerate(found.by_size(verdict))}
    changes.sort(key=lambda change: order[id(change.largest)])
    blocks: list[Block] = []
    for change in changes[:most]:
        row = change.largest
        if verdict == "changed":
            steps = found.head.manifest.sweep_of(row["head_cell"] or 0).members(change.family)
            text = family_sentence(change, len(steps) - 1)
        else:
            text = f"{change.family} may have moved, most at {row['metric']}: {shift(row)}."
        blocks.append(Paragraph(f"{cell_name(row['sweep'], row['labels'])}: {text}"))
    return blocks + _rest(changes, most, for_terminal)


def _blame(found: Diff, for_terminal: bool) -> list[Block]:
    if found.blame is None:
        return []
    blame: list[BlameRow] = found.blame
    if not blame:
        return [Heading("Blame"), Paragraph("Nothing changed, so there is nothing to blame.")]
    by_change: dict[tuple[int | None, str], list[BlameRow]] = {}
    for entry in blame:
        by_change.setdefault((entry["head_cell"], entry["metric"]), []).append(entry)
    # Each edit that moves anything is shown with the largest change that it has a part in.
    largest = {e["edit"]: (e["head_cell"], e["metric"]) for e in reversed(blame) if e["delta"]}
    chosen = {*list(by_change)[:_MOST_BLAMED], *list(largest.values())[:_MOST_EDITS]}
    entries = [entry for change, parts in by_change.items() if change in chosen for entry in _effects(parts)]
    lines: list[Line] = [
        [e["metric"], e["edit"], shift(e), "" if e["share"] is None else f"{e['share']:z.0%}"]
        for e in entries
    ]
    return [
        Heading("Blame"),
        _cell_table(entries, ["metric", "edit", "its effect", "share"], lines, for_terminal),
        *_rest(list(by_change), len(chosen), for_terminal),
        *_unblamed(blame),
    ]


def _effects(parts: Sequence[BlameRow]) -> list[BlameRow]:
    """Return the parts of one change that are not nothing, from the largest down, with interaction last."""
    ranked = sorted(parts, key=lambda part: (part["edit"] == INTERACTION, -abs(part["delta"] or 0)))
    return [p for p in ranked if p["delta"] or (p["edit"] == INTERACTION and (p["low"] or p["high"]))]


def _unblamed(blame: Sequence[BlameRow]) -> list[Block]:
    """Name the edits that had no effect, and those whose own effect cannot be measured."""
    problems = {entry["edit"]: entry["problem"] for entry in blame if entry["problem"]}
    accounted_for = {INTERACTION, *problems, *(entry["edit"] for entry in blame if entry["delta"])}
    idle = list(dict.fromkeys(entry["edit"] for entry in blame if entry["edit"] not in accounted_for))
    blocks: list[Block] = []
    if idle:
        more = "; ..." if len(idle) > _MOST_EDITS else ""
        blocks.append(Paragraph(f"No effect on these changes: {'; '.join(idle[:_MOST_EDITS])}{more}."))
    for edit, problem in list(problems.items())[:_MOST_OTHERS]:
        text = f"{edit} cannot be taken back alone, so it counts as interaction: {problem}"
        blocks.append(Paragraph(text, "unsure"))
    return blocks


def _unmatched(found: Diff, for_terminal: bool) -> list[Block]:
    """List what only one run has: a line for each cell, and a sentence for each metric of a sweep."""
    cells: dict[tuple[int | None, int | None], DiffRow] = {}
    metrics: dict[str, None] = {}
    for row in found.rows:
        if None in (cell := (row["base_cell"], row["head_cell"])):
            cells.setdefault(cell, row)
        elif row["verdict"] in ("added", "removed"):
            metrics[f"{row['sweep']}: the metric {row['family'] or row['metric']} was {row['verdict']}."] = (
                None
            )
    blocks: list[Block] = [Paragraph(text) for text in metrics]
    if rows := list(cells.values()):
        blocks += [
            _cell_table(rows, ["verdict"], [[row["verdict"]] for row in rows[:_MOST_OTHERS]], for_terminal),
            *_rest(rows, _MOST_OTHERS, for_terminal),
        ]
    return [Heading("Added and removed"), *blocks] if blocks else []


def _how_paired(found: Diff) -> str:
    base, head = found.base.manifest, found.head.manifest
    if base.seed != head.seed:
        return f"The seeds differ ({base.seed}, {head.seed}), so games are not paired."
    if marked := list(found.base.unrepeatable | found.head.unrepeatable):
        others = " The others are." if found.paired else ""
        sweeps = wording.some(marked, _MOST_OTHERS)
        return f"The games of {sweeps} do not repeat, so they are not paired.{others}"
    return f"Games are paired, on seed {head.seed}."


def diff_steps(found: Diff) -> Iterator[Step]:
    """Yield the commands that help after a diff, the most helpful first."""
    base, head, changed = found.base.id, found.head.id, found.by_size()
    if top := next((row for row in changed if row["flipped"]), None):
        metric = measured_by(top["metric"])
        flag = ("--metric", metric) if argument(metric) else ()
        yield Step(
            "See a flipped game", ("replay", head, "--against", base, "--cell", top["head_cell"], *flag)
        )
    if changed and found.blame is None and found.paired and len(found.edits) > 1:
        yield Step("Find each edit's share", ("diff", base, head, "--blame"))
    yield DASHBOARD


def _notes(found: Diff) -> list[Block]:
    head = found.head.manifest
    notes = [
        _how_paired(found),
        f"Brackets hold intervals that are {head.confidence * 100:g}% sure all at once.",
        f"The head played {wording.count(head.played, 'game')} and reused {head.reused:,}.",
    ]
    warnings = rare_value_warnings(found.head) or rare_value_warnings(found.base)
    return [
        Heading("Notes"),
        *(Paragraph(warning, "unsure") for warning in warnings),
        *(Paragraph(note, "faint") for note in notes),
    ]
