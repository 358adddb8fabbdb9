"""Charts as SVG for the HTML report, whose style sheet gives them their colours."""

import math
from collections.abc import Iterable, Iterator
from html import escape

from steelyard.core import wording
from steelyard.results.reports.document import Chart, Point

_WIDTH, _ROW, _CURVE_HEIGHT, _LABEL_LETTERS = 760, 22, 280, 42


class _Scale:
    """From values to pixels, with round numbers for ticks."""

    def __init__(self, values: Iterable[float | None], start: float, end: float) -> None:
        known = [value for value in values if value is not None and abs(value) < 1e300] or [0.0]
        least, most = min(known), max(known)
        room = max((most - least) * 0.04, max(-least, most) * 1e-9) if most > least else abs(most) * 0.1
        self.least, self.most = least - (room or 0.01), most + (room or 0.01)
        self._start, self._end = start, end

    def __call__(self, value: float) -> float:
        share = (min(max(value, self.least), self.most) - self.least) / (self.most - self.least)
        return round(self._start + share * (self._end - self._start), 1)

    def ends(self, low: float | None, high: float | None) -> tuple[float, float]:
        """An open end runs to the edge."""
        return self(self.least if low is None else low), self(self.most if high is None else high)

    def ticks(self, rate: bool, unit: str = "", whole: bool = False) -> Iterator[tuple[float, str]]:
        rough = max((self.most - self.least) / 7, 1e-300, whole)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        for i in range(math.ceil(self.least / step), math.floor(self.most / step) + 1):
            yield self(i * step), wording.number(i * step, None, rate) + unit


def draw(chart: Chart) -> str:
    shapes, height = _curves(chart) if chart.axis else _intervals(chart)
    label = escape(chart.title)
    return f'<svg viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="{label}">{"".join(shapes)}</svg>'


def _values(chart: Chart) -> list[float | None]:
    points = [point for series in chart.series.values() for point in series]
    return [v for p in points for v in (p.value, p.low, p.high, *(p.band or ()))] + [0.0] * chart.changes


def _unit(chart: Chart) -> str:
    return (" pt" if chart.changes else "%") * chart.rate


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, kind: str = "") -> str:
    return f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" class="{kind}"/>'


def _band(left: float, top: float, right: float, bottom: float) -> str:
    return f'<rect x="{left}" y="{top}" width="{right - left:.1f}" height="{bottom - top:.1f}" class="band"/>'


def _dot(x: float, y: float, point: Point, chart: Chart) -> str:
    estimate = wording.estimate(point.value, point.low, point.high, chart.rate, sign=chart.changes)
    return f'<circle cx="{x}" cy="{y}" r="3.5"><title>{escape(f"{point.at}: {estimate}")}</title></circle>'


def _has_band(point: Point) -> bool:
    return any(end is not None for end in point.band or ())


def _cut(text: str) -> str:
    return text if len(text) <= _LABEL_LETTERS else text[: _LABEL_LETTERS - 3] + "..."


def _intervals(chart: Chart) -> tuple[list[str], int]:
    points = [point for series in chart.series.values() for point in series]
    left, bottom = 16 + 7 * max(len(_cut(str(point.at))) for point in points), _ROW * len(points)
    x, shapes = _Scale(_values(chart), left, _WIDTH - 30), []
    for at, text in x.ticks(chart.rate, _unit(chart)):
        shapes += [_line(at, 0, at, bottom, "rule"), _text(at, bottom + 16, text)]
    if chart.changes:
        shapes.append(_line(x(0), 0, x(0), bottom, "zero"))
    for i, point in enumerate(points):
        y, (low, high) = _ROW * (i + 0.5), x.ends(point.low, point.high)
        if point.band and _has_band(point):
            start, end = x.ends(*point.band)
            shapes.append(_band(start, _ROW * i, end, _ROW * (i + 1)))
        mark = _line(low, y, high, y) + _dot(x(point.value), y, point, chart)
        shapes += [
            _text(left - 8, y + 4, _cut(str(point.at)), "end"),
            f'<g class="{point.tone or "c0"}">{mark}</g>',
        ]
    return shapes, bottom + 24


def _curves(chart: Chart) -> tuple[list[str], int]:
    points = [point for series in chart.series.values() for point in series]
    left, right, bottom = 80, _WIDTH - 30, _CURVE_HEIGHT
    x, y = _Scale((float(p.at) for p in points), left, right), _Scale(_values(chart), bottom, 8)
    shapes = []
    bands = {tuple(point.band) for point in points if point.band and _has_band(point)}
    if len(bands) == 1:
        low, high = y.ends(*bands.pop())
        shapes.append(_band(left, high, right, low))
    for at, text in y.ticks(chart.rate, _unit(chart)):
        shapes += [_line(left, at, right, at, "rule"), _text(left - 8, at + 4, text, "end")]
    whole = all(isinstance(point.at, int) for point in points)
    shapes += [_text(at, bottom + 16, text) for at, text in x.ticks(False, whole=whole)]
    shapes.append(_text((left + right) / 2, bottom + 34, chart.axis))
    height = bottom + 42
    for i, (name, series) in enumerate(chart.series.items()):
        path = " ".join(f"{x(float(point.at))},{y(point.value)}" for point in series)
        marks = [f'<polyline points="{path}"/>']
        for point in series:
            at, (low, high) = x(float(point.at)), y.ends(point.low, point.high)
            marks += [_line(at, low, at, high), _dot(at, y(point.value), point, chart)]
        if name:
            marks += [
                _line(left, height + 6, left + 20, height + 6),
                _text(left + 28, height + 10, name, "start"),
            ]
            height += 18
        shapes.append(f'<g class="c{i % 6}">{"".join(marks)}</g>')
    return shapes, height
