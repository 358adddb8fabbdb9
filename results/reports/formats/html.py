"""For a colleague: one file that runs no script and fetches nothing."""

from html import escape
from importlib.resources import files

from steelyard.results.reports.document import Block, Heading, Listing, Report, Span, Table
from steelyard.results.reports.svg import draw

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<h1>{heading}</h1>
{body}
</body>
</html>
"""


def render(report: Report) -> str:
    blocks, heading = report.blocks(), report.title
    if blocks and isinstance(blocks[0], Heading):
        heading, blocks = blocks[0].text, blocks[1:]
    body = [_block(block) for block in blocks]
    if charts := report.charts():
        body += ["<h2>Charts</h2>", '<p class="faint">Bars are intervals. A shaded range is a band.</p>']
        body += [f"<figure><figcaption>{escape(c.title)}</figcaption>{draw(c)}</figure>" for c in charts]
    style = files(__package__).joinpath("report.css").read_text("utf-8")
    return _PAGE.format(
        title=escape(report.title), style=style, heading=escape(heading), body="\n".join(body)
    )


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return f"<h2>{escape(block.text)}</h2>"
    if isinstance(block, Listing):
        return "<pre>\n" + "\n".join(escape(line, quote=False) for line in block.lines) + "</pre>"
    if isinstance(block, Table):
        rows = [[_element("th", name) for name in block.header]]
        rows += [[_element("td", entry) for entry in row] for row in block.rows]
        lines = "\n".join(f"<tr>{''.join(row)}</tr>" for row in rows)
        return f'<div class="grid"><table>\n{lines}\n</table></div>'
    return _element("p", Span(block.text, block.tone))


def _element(tag: str, entry: str | Span) -> str:
    text, tone = entry if isinstance(entry, Span) else (entry, "")
    style = f' class="{escape(tone)}"' if tone else ""
    return f"<{tag}{style}>{escape(text)}</{tag}>"
