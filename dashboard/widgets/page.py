"""Writes a page's text, tables and downloads. All text given here is plain, and stays text."""

import contextlib
import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from html import escape
from typing import Any, NamedTuple

import streamlit as st

from steelyard.core.errors import SteelyardError
from steelyard.results.reports.document import (
    Block,
    Chart,
    Heading,
    Listing,
    Paragraph,
    Report,
    Span,
    Table,
    plain_report,
)
from steelyard.results.reports.formats import render_file
from steelyard.results.runs.run import TrialsPruned

_TABLE_ROWS = 200
_LOG_LINES = 5000
_MENU = "download menu "
_DOWNLOADS = {
    "html": "Report (HTML)",
    "xlsx": "Workbook (Excel)",
    "csv": "Data (CSV)",
    "json": "Data (JSON)",
}


class Link(NamedTuple):
    text: str
    url: str


Entry = str | Span | Link


def may_run_code() -> bool:
    """Return whether visitors may launch, replay and cancel. server.py decides that, by its address."""
    return "--allow-code" in sys.argv[1:]


def allowed(doing: str) -> bool:
    """Return whether visitors may run code. If not, say on the page that `doing` needs it."""
    if not may_run_code():
        note(f"This dashboard only reads. {doing} runs game code: start it with --allow-code to permit that.")
    return may_run_code()


@contextlib.contextmanager
def guarded() -> Iterator[None]:
    """Turn whatever goes wrong inside the block into a message on the page."""
    try:
        yield
    except SteelyardError as error:
        note(str(error), "unsure" if isinstance(error, TrialsPruned) else "bad")
    except OSError as error:
        note(f"{error.filename or 'A file'} cannot be used: {error.strerror or error}.", "bad")
    except Exception as error:
        logging.getLogger("steelyard").exception("A page failed")
        cure = "The run's files may be damaged. The dashboard's terminal has the details."
        note(f"This could not be shown ({type(error).__name__}). {cure}", "bad")


def answer(words: str, tone: str = "") -> None:
    """Write the sentence that a page opens with."""
    st.html(f'<h1 class="sy-answer {tone}">{escape(words)}</h1>')


def heading(words: str) -> None:
    st.html(f'<h2 class="sy-heading">{escape(words)}</h2>')


def text(words: str, tone: str = "") -> None:
    st.html(f'<p class="sy-text {tone}">{escape(words)}</p>')


def note(words: str, tone: str = "") -> None:
    st.html(f'<p class="sy-note {tone}" role="status">{escape(words)}</p>')


def listing(lines: Sequence[str]) -> None:
    shown = escape("\n".join(lines[:_LOG_LINES]))
    st.html(f'<div class="sy-log">{shown}</div>')
    partial_notice(min(len(lines), _LOG_LINES), len(lines), "lines")


def table(header: Sequence[str], rows: Sequence[Sequence[Entry]], most: int = _TABLE_ROWS) -> None:
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = "".join(f"<tr>{''.join(map(_entry, row))}</tr>" for row in rows[:most])
    whole = f'<table class="sy-table"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
    st.html(f'<div class="sy-scroll">{whole}</div>')
    partial_notice(min(len(rows), most), len(rows), "rows")


def unlinked(header: Sequence[str], rows: Sequence[Sequence[Entry]]) -> Table:
    """Return a page's table as a report's, in which a link is plain text."""
    return Table(header, [[each.text if isinstance(each, Link) else each for each in row] for row in rows])


def _entry(entry: Entry) -> str:
    if isinstance(entry, Link):
        return f'<td><a href="{escape(entry.url)}">{escape(entry.text)}</a></td>'
    words, tone = entry if isinstance(entry, Span) else (entry, "")
    return f'<td class="{tone}">{escape(words)}</td>'


def partial_notice(shown: int, total: int, things: str, rest: str = "The download has them all.") -> None:
    """Say so if only some of the things are shown. `rest` tells where the others are."""
    if shown < total:
        text(f"Showing {shown:,} of {total:,} {things}. {rest}", "faint")


def blocks(content: Iterable[Block]) -> None:
    """Write the blocks of a report."""
    for block in content:
        if isinstance(block, Heading):
            heading(block.text)
        elif isinstance(block, Paragraph):
            text(block.text, block.tone)
        elif isinstance(block, Listing):
            listing(block.lines)
        elif isinstance(block, Table):
            table(block.header, block.rows)


def plain(label: str) -> str:
    """Escape a widget's label, which Streamlit would read as Markdown with links, emoji and icons."""
    escaped = re.sub(r"(?![%(),])[!-/:-@\[-`{-~]", r"\\\g<0>", label)
    # A backslash does not stop emoji or addresses from being recognised, but an invisible joiner does.
    return escaped.replace(":", ":\u2060").replace("@", "@\u2060")


def lazy_report(title: str, rows: Callable[[], list[Any]], data: Any = None) -> Report:
    """Return a report of rows that are gathered only for a download. `data` replaces them in its JSON."""
    return Report(title, lambda: data or rows(), rows, lambda: plain_report(title, rows()).blocks())


def leading_with(
    report: Report, blocks: Callable[[], list[Block]], charts: Callable[[], list[Chart]] = list
) -> Report:
    """Return the report with what is on the screen put first, after the lines that the report opens with."""

    def led(own: list[Any]) -> list[Any]:
        start = next((i for i, block in enumerate(own) if i and isinstance(block, Heading)), len(own))
        return [*own[:start], *blocks(), *own[start:]]

    def all_charts() -> list[Chart]:
        first = charts()
        titles = {chart.title for chart in first}
        return first + [chart for chart in report.charts() if chart.title not in titles]

    plain, rich = report.blocks, report.rich_blocks or report.blocks
    return replace(report, blocks=lambda: led(plain()), rich_blocks=lambda: led(rich()), charts=all_charts)


def downloads(report: Report, name: str, *, is_live: bool = False) -> None:
    """Offer the report in each format. A file is made only when it is asked for.

    Drawing a button again voids a click that is under way. So a page that `is_live`, and redraws itself,
    gets its buttons only once the menu is open, and then holds still while `is_downloading`.
    """
    stem = re.sub(r"[^\w-]+", "-", name)
    watched: dict[str, Any] = {"key": f"{_MENU}{stem}", "on_change": "rerun"} if is_live else {}
    menu = st.popover("Download", icon=":material/download:", **watched)
    for format, label in _DOWNLOADS.items() if menu.open or not is_live else ():
        menu.download_button(
            label,
            partial(render_file, report, format),
            f"{stem}.{format}",
            key=f"download {stem} {format}",
            on_click="ignore",
            width="stretch",
        )


def is_downloading() -> bool:
    return any(st.session_state[key] for key in st.session_state if str(key).startswith(_MENU))
