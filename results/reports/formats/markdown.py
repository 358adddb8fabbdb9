"""Writes a report's blocks as Markdown, for pull requests and wikis."""

import re

from steelyard.results.reports.document import Block, Heading, Listing, Report, Span, Table, as_span

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "\n": " ", "\r": ""}
# An underscore inside a word, and a bracket with no link after it, are text already.
_MARKUP = re.compile(
    r"[\\`*|~$<&\n\r]|(?<!-)>|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])|^[#+=-]|(?<=^\d)[.)](?= )"
)


def escape(text: str) -> str:
    return _MARKUP.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), text)


def render(report: Report) -> str:
    return "\n\n".join(map(_block, report.blocks())) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return f"### {escape(block.text)}"
    if isinstance(block, Listing):
        text = "\n".join(block.lines)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        return f"{fence}\n{text}\n{fence}"
    if isinstance(block, Table):
        lines = [[escape(name) for name in block.header], ["---"] * len(block.header)]
        lines += [[_span(entry) for entry in row] for row in block.rows]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return _span(Span(block.text, block.tone))


def _span(entry: str | Span) -> str:
    text, tone = as_span(entry)
    return f"**{escape(text.strip())}**" if tone == "bad" and text.strip() else escape(text)
