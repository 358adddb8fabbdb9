"""Writes a report as one HTML file that runs no script and fetches nothing, to send to a colleague."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from steelyard.results.reports.document import Chart, Heading, Report, as_span

_TEMPLATES = Environment(
    loader=PackageLoader(__package__, "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def render(report: Report) -> str:
    heading, blocks = report.title, report.blocks()
    if blocks and isinstance(blocks[0], Heading):
        heading, blocks = blocks[0].text, blocks[1:]
    return _TEMPLATES.get_template("report.html").render(
        title=report.title,
        heading=heading,
        blocks=[(type(block).__name__, block) for block in blocks],
        charts=report.charts(),
        as_span=as_span,
        svg=_svg,
    )


def _svg(chart: Chart) -> str:
    from steelyard.results.reports.charts import (
        to_svg,  # Altair is slow to load, and not every report needs it.
    )

    return to_svg(chart)
