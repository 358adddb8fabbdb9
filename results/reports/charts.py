"""Builds the charts of the dashboard and of the HTML report, in Altair.

The data's fields have fixed names, so that no label is ever read as a Vega expression.
Only the browser knows how wide a chart may be, so what depends on that is an expression of `room`.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import altair as alt
import pandas as pd

from steelyard.results.reports.document import Chart, Mark, Measure
from steelyard.results.reports.marks import NO_CHANGE
from steelyard.results.reports.phrases import shortened


class Look(NamedTuple):
    """How a verdict is drawn. Its sign and shape tell it apart without the colour."""

    sign: str
    shape: str
    colour: str
    tile: str  # This colour fills a heatmap's tile, and is light enough for dark text.


# The colours are Okabe and Ito's, which stay apart under colour blindness.
BLUE, GREEN, GREY = "#2B8FCB", "#009E73", "#8C8C8C"
SERIES = ["#2B8FCB", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#8C8C8C", "#B8A900"]
LOOKS = {
    "inside": Look("✓", "circle", GREEN, "#C5E8DC"),
    "below": Look("▼", "triangle-down", "#D55E00", "#F08F62"),
    "above": Look("▲", "triangle-up", "#D55E00", "#F2A93B"),
    "undecided": Look("?", "diamond", "#B8A900", "#F7F1B5"),
    "failed": Look("✕", "cross", "#CC79A7", "#CC79A7"),
    "accepted": Look("≈", "square", "#8E7CC3", "#DDD6F0"),
    "same": Look("=", "circle", GREY, "#E3E3E3"),
    "down": Look("▼", "triangle-down", BLUE, "#56B4E9"),
    "up": Look("▲", "triangle-up", "#D55E00", "#E69F00"),
    "no band": Look("", "square", GREY, "#E3E3E3"),
}
DASHES = [[1, 0], [7, 3], [2, 2], [9, 3, 2, 3], [12, 4], [4, 4], [2, 6], [6, 2, 2, 2]]
_INK = "#1A1A1A"
_LABEL_PIXELS = 480
_LETTER_PIXELS = 6.6  # A letter of a label is about this wide.
_LEAST_TILE_PIXELS = 20
_PHONE = "room < 600"
_ROOM = "(width >= 0 && containerSize()[0]) || 1e4"  # It names `width` so as to follow a resize.
_SVG_FONT = "Liberation Sans, Arial, Helvetica, sans-serif"  # The three named fonts are equally wide.
_LARGEST_DRAWN = 1e300  # An axis that reached any further would overflow.


def to_svg(chart: Chart) -> str:
    """Draw a report's chart as a static picture."""
    marks, measure = as_drawn(chart)
    if chart.axis:
        series = "cell" if any(mark.y for mark in marks) else ""
        drawn = curve(marks, measure, chart.axis, series, height=280).properties(width=600)
    else:
        drawn = intervals(marks, measure, zero=chart.changes).properties(width=440)
    return as_svg(drawn, legend_beside=bool(chart.axis))


def as_drawn(chart: Chart) -> tuple[list[Mark], Measure]:
    """Return a chart's marks and measure as they are drawn. Changes in a rate are in points."""
    if chart.changes and chart.measure.rate:
        return [in_points(mark) for mark in chart.marks], Measure(f"{chart.measure.title}, in points")
    return chart.marks, chart.measure


def as_svg(drawn: Any, legend_beside: bool = False) -> str:
    import vl_convert

    spec = with_theme(drawn, legend_beside).to_dict(validate=False)
    spec["config"] |= {"font": _SVG_FONT, "background": "transparent"}
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def in_points(mark: Mark) -> Mark:
    ends = mark.value, mark.low, mark.high, mark.band_low, mark.band_high
    value, low, high, band_low, band_high = (None if end is None else end * 100 for end in ends)
    return replace(mark, value=value, low=low, high=high, band_low=band_low, band_high=band_high)


def with_theme(chart: Any, legend_beside: bool = False) -> Any:
    """Return a finished chart with the sizes of its text set, and with its legend below or beside it."""
    sizes = {"labelFontSize": 13, "titleFontSize": 13}
    below = {"orient": "bottom", "columns": alt.ExprRef(f"{_PHONE} ? 2 : floor(room / 200)")}
    place = {"orient": "right"} if legend_beside else below
    chart = _with_variables(chart, {"name": "room", "expr": _ROOM}).configure_axis(labelFlush=False, **sizes)
    return chart.configure_legend(labelLimit=260, titleLimit=300, **place, **sizes)


def _with_variables(chart: Any, *variables: dict[str, Any]) -> Any:
    """Return the chart with variables for its expressions. Altair's `add_params` would copy every layer."""
    own = [] if chart.params is alt.Undefined else chart.params
    chart = chart.copy(deep=False)
    chart.params = [*own, *(alt.VariableParameter(**variable) for variable in variables)]
    return chart


def signed(verdict: str) -> str:
    """Return a verdict with its sign before it, such as "▲ above"."""
    return f"{LOOKS[verdict].sign} {verdict}".strip() if verdict in LOOKS else verdict


def mark_frame(marks: Sequence[Mark]) -> pd.DataFrame:
    """Return a row for each mark, with the text beside it (`said`) and its tooltip (`tip`)."""
    frame = pd.DataFrame([vars(mark) for mark in marks])
    numbers = ["value", "low", "high", "band_low", "band_high"]
    values = frame[numbers].astype(float)
    frame[numbers] = values.where(values.abs() < _LARGEST_DRAWN)
    evident = frame["verdict"].isin(["no band", "up", "down"]) | (frame["words"] == NO_CHANGE)
    standing = frame["standing"].mask(frame["standing"] == "", frame["verdict"])
    frame["said"] = frame["words"] + (", " + standing).mask(evident, "")
    signs = frame["verdict"].map(lambda verdict: LOOKS[verdict].sign)
    frame["sign"] = signs.mask(frame["words"] == NO_CHANGE, "")
    frame["tip"] = frame["name"] + ": " + frame["said"]
    return frame


def _pixels(texts: Iterable[str]) -> int:
    """Return about how wide the longest of the texts is."""
    return round(_LETTER_PIXELS * max(map(len, texts), default=0))


def _slanted(fits: str, angle: str, baseline: str) -> dict[str, Any]:
    """Return an axis's settings for labels that are slanted unless the expression `fits` holds."""
    return {
        "labelAngle": alt.ExprRef(f"{fits} ? 0 : {angle}"),
        "labelAlign": alt.ExprRef(f"{fits} ? 'center' : 'right'"),
        "labelBaseline": alt.ExprRef(f"{fits} ? '{baseline}' : 'middle'"),
    }


def _noting_n(title: str, frame: pd.DataFrame) -> str:
    """Add to an axis's title how few games some marks rest on, for a chart with no room beside each."""
    fewest = frame["n"].dropna().min()
    return title if pd.isna(fewest) else f"{title} (n as low as {int(fewest):,})"


def interactive(chart: Any, frame: pd.DataFrame) -> Any:
    """Add a tooltip, a description for screen readers, and a click if any mark has a target."""
    chart = chart.encode(tooltip=alt.Tooltip("tip:N"), description="tip:N")
    if not frame["target"].any():
        return chart
    chart.mark.cursor = "pointer"
    return chart.add_params(alt.selection_point("pick", fields=["target"]))


def by_verdict(frame: pd.DataFrame, aspect: str) -> dict[str, Any]:
    """Return the scale and legend that draw each verdict with one `aspect` of its `Look`."""
    present = sorted(frame["verdict"].unique(), key=list(LOOKS).index)
    scale = alt.Scale(domain=present, range=[getattr(LOOKS[verdict], aspect) for verdict in present])
    signs = json.dumps({verdict: signed(verdict) for verdict in present})
    legend = alt.Legend(title=None, labelExpr=f"{signs}[datum.label]" if aspect == "tile" else "datum.label")
    return {"scale": scale, "legend": None if present == ["no band"] else legend}


def value_axis(measure: Measure, frame: pd.DataFrame, *also: float) -> dict[str, Any]:
    """Return an axis that fits the estimates and bands, and add the bands' ends on it to the frame."""
    ends = pd.concat([frame[name] for name in ("value", "low", "high", "band_low", "band_high")]).dropna()
    least, most = min([*ends, *also], default=0), max([*ends, *also], default=1)
    logarithmic = not measure.rate and least > 0 and most / least > 1000
    room = (most - least or abs(most) or 1) * 0.05
    start, end = (least / 1.5, most * 1.5) if logarithmic else (least - room, most + room)
    if least >= 0 and not also:
        start, end = max(start, 0), min(end, 1) if measure.rate and most <= 1 else end
    banded = frame["band_low"].notna() | frame["band_high"].notna()
    frame["band_from"] = frame["band_low"].fillna(start).where(banded)
    frame["band_to"] = frame["band_high"].fillna(end).where(banded)
    digits = "~%" if measure.rate else ".3~e" if max(abs(least), abs(most)) >= 1e9 else ",.6~r"
    return {
        "title": measure.title + " (log scale)" * logarithmic,
        "scale": alt.Scale(domain=[start, end], nice=False, type="log" if logarithmic else "linear"),
        "axis": alt.Axis(format=digits, tickCount=6),
    }


def intervals(marks: Sequence[Mark], measure: Measure, *, zero: bool = False) -> Any:
    """Build a chart with a line for each mark: its interval over its band, or beside a rule at zero.

    Names and estimates stand at the ends of the lines or, where that leaves too little room, above them.
    """
    frame = mark_frame(marks)
    along = value_axis(measure, frame, *[0.0] * zero)
    frame["label"], frame["brief"] = (frame["name"].map(shortened(frame["name"], most)) for most in (70, 44))
    beside = f"room >= {_pixels(frame['label']) + _pixels(frame['said']) + 280}"
    above = f"width >= {_pixels(frame['brief']) + _pixels(frame['said'])} ? datum.said : datum.short"
    names = alt.Axis(
        labelExpr=f"{beside} ? datum.label : ''",
        grid=True,
        labelLimit=_LABEL_PIXELS,
        maxExtent=_LABEL_PIXELS,
        labelOverlap=False,
    )
    domain = list(dict.fromkeys(frame["label"]))
    base = alt.Chart(frame).encode(y=alt.Y("label:N", title=None, axis=names, scale=alt.Scale(domain=domain)))
    colour = alt.Color("verdict:N", **by_verdict(frame, "colour"))
    layers = [
        base.mark_rect(color=GREEN, opacity=0.16, aria=False).encode(
            alt.X("band_from:Q", **along), x2="band_to"
        ),
        base.mark_rule(strokeWidth=3, aria=False).encode(alt.X("low:Q", **along), x2="high", color=colour),
        interactive(
            base.mark_point(filled=True, size=150, opacity=1).encode(
                alt.X("value:Q", **along), alt.Shape("verdict:N", **by_verdict(frame, "shape")), colour
            ),
            frame,
        ),
        _words(base, f"{beside} ? datum.said : ''", x="width", align="left", dx=12, fontSize=13),
        _words(base, f"{beside} ? '' : datum.brief", x=0, align="left", dy=-14, fontSize=12),
        _words(base, f"{beside} ? '' : {above}", x="width", align="right", dy=-14, fontSize=12),
    ]
    if zero:
        line = alt.Chart(pd.DataFrame({"value": [0.0]})).mark_rule(color=GREY, aria=False)
        layers.insert(0, line.encode(alt.X("value:Q", **along)))
    return alt.layer(*layers).properties(height=alt.Step(36))


def _words(base: Any, expression: str, **place: Any) -> Any:
    return base.mark_text(text=alt.ExprRef(expression), color=GREY, aria=False, **place)


def curve(
    marks: Sequence[Mark],
    measure: Measure,
    across: str,
    series: str = "",
    *,
    joined: bool = True,
    height: int = 400,
) -> Any:
    """Build a curve with a ribbon for each `y`, along `x`, which holds numbers or else names in order."""
    frame = mark_frame(marks)
    up, place = value_axis(measure, frame), _x_axis(frame, across)
    up["title"] = _noting_n(up["title"], frame)
    base = alt.Chart(frame).encode(x=place)
    frame["series"] = frame["y"].map(shortened(frame["y"], 24))
    names = list(dict.fromkeys(frame["series"]))
    legend = alt.Legend(title=series, orient="top", symbolType="stroke", symbolOpacity=1, symbolSize=500)
    scale = alt.Scale(domain=names, range=SERIES)
    tint = alt.Color("series:N", scale=scale, legend=None)
    layers = _bands(frame, base, up, tint)
    if joined:
        ribbon = base.mark_area(opacity=0.25, aria=False).encode(alt.Y("low:Q", **up), tint, y2="high")
        line = base.mark_line(aria=False).encode(
            alt.Y("value:Q", **up),
            alt.Stroke("series:N", scale=scale, legend=legend if series else None),
            alt.StrokeDash(
                "series:N", scale=alt.Scale(domain=names, range=DASHES), legend=legend if series else None
            ),
        )
        layers += [ribbon, line]
    else:
        layers.append(base.mark_rule(color=GREY, aria=False).encode(alt.Y("low:Q", **up), y2="high"))
    if frame["flag"].any():
        flagged = base.transform_filter("datum.flag != ''")
        fits = f"width >= {len(frame) * _pixels(frame['flag'])}"
        layers.append(flagged.mark_rule(color=GREY, strokeDash=[5, 4], aria=False))
        layers.append(_words(flagged, f"{fits} ? datum.flag : ''", y=0, dy=-10, fontSize=13))
    size = 140 if len(frame) < 100 and (frame["target"].any() or frame["verdict"].nunique() > 1) else 35
    points = base.mark_point(filled=True, opacity=1, size=size).encode(
        alt.Y("value:Q", **up),
        alt.Shape("verdict:N", **by_verdict(frame, "shape")),
        alt.Color("verdict:N", **by_verdict(frame, "colour")),
    )
    chart = alt.layer(*layers, interactive(points, frame))
    return chart.resolve_scale(color="independent", shape="independent").properties(
        height=height + 70 * bool(series)
    )


def _x_axis(frame: pd.DataFrame, title: str) -> Any:
    if not pd.api.types.is_numeric_dtype(frame["x"]):
        frame["place"] = frame["x"].map(shortened(frame["x"], 30))
        names = list(dict.fromkeys(frame["place"]))
        slant = _slanted(f"room >= {len(names) * _pixels(names) + 80}", f"{_PHONE} ? -90 : -40", "top")
        axis = alt.Axis(labelLimit=240, labelOverlap=True, **slant)
        return alt.X("place:O", title=title, axis=axis, scale=alt.Scale(domain=names))
    places = sorted(set(frame["x"].astype(float)))
    logarithmic = (
        places[0] > 0 and places[-1] / places[0] >= 100 and places[len(places) // 2] < places[-1] / 5
    )
    ticks = {"values": places} if len(places) <= 16 else {"tickCount": 5 if logarithmic else 12}
    axis = alt.Axis(format=",.6~r", labelOverlap=True, **ticks)
    scale = alt.Scale(type="log" if logarithmic else "linear", zero=False, nice=False, padding=16)
    return alt.X("x:Q", title=title + " (log scale)" * logarithmic, axis=axis, scale=scale)


def _bands(frame: pd.DataFrame, base: Any, up: Mapping[str, Any], tint: Any) -> list[Any]:
    """Shade one stripe if all marks have the same band, or else a bar behind each mark that has one.

    Where the curves' bands differ, a shade would hold other curves' points too. Then each band is outlined.
    """
    ends = {"y": alt.Y("band_from:Q", **up), "y2": "band_to"}
    bands = frame[["x", "band_from", "band_to"]].drop_duplicates()
    if len(bands.drop_duplicates(["band_from", "band_to"])) == 1:
        return [alt.Chart(frame.head(1)).mark_rect(color=GREEN, opacity=0.16, aria=False).encode(**ends)]
    if bands["x"].is_unique:
        return [base.mark_rule(color=GREEN, opacity=0.16, strokeWidth=26, aria=False).encode(**ends)]
    return _outlined_bands(frame, base, up, tint)


def _outlined_bands(frame: pd.DataFrame, base: Any, up: Mapping[str, Any], tint: Any) -> list[Any]:
    """Draw each band's edges in its curve's colour, name it, and tie each miss to the edge that it misses."""
    frame["edge"] = frame["band_low"].where(frame["verdict"] == "below")
    frame["edge"] = frame["edge"].fillna(frame["band_high"].where(frame["verdict"] == "above"))
    firsts = frame.dropna(subset="band_from").sort_values("x").drop_duplicates("series")
    frame["owners"] = ""
    for _, sharing in firsts.groupby("band_to"):
        frame.loc[sharing.index[-1], "owners"] = f"band of {', '.join(sharing['series'])}"
    layers = []
    for end in ("band_low", "band_high"):
        edge = base.encode(alt.Y(f"{end}:Q", **up), tint)
        layers.append(edge.mark_line(interpolate="step", strokeWidth=1, aria=False))
        layers.append(edge.mark_tick(orient="horizontal", size=14, thickness=2, aria=False))
    names = base.mark_text(align="left", dx=10, dy=9, fontSize=12, limit=280, aria=False)
    misses = base.mark_rule(color=LOOKS["below"].colour, strokeDash=[2, 2], aria=False)
    return [
        *layers,
        names.encode(alt.Y("band_to:Q", **up), tint, text="owners:N"),
        misses.encode(alt.Y("edge:Q", **up), y2="value"),
    ]


def heatmap(
    marks: Sequence[Mark],
    measure: Measure,
    across: tuple[str, Sequence[str]],
    down: tuple[str, Sequence[str]],
    colour: str = "verdict",
) -> Any:
    """Build a chart with a tile for each mark.

    `across` and `down` are each a title and its labels. `colour` is verdict, value, change or score.
    """
    frame = mark_frame(marks)
    columns, rows = len(across[1]), len(down[1])
    heads, names, briefs = (
        list(shortened(labels, most).values())
        for labels, most in ((across[1], 28), (down[1], 56), (down[1], 18))
    )
    frame["column"] = frame["x"].map({label: place for place, label in enumerate(across[1])})
    frame["row"] = frame["y"].map({label: place for place, label in enumerate(down[1])})
    least = columns * (_tile_pixels(frame, "short") if columns <= 14 else _LEAST_TILE_PIXELS)
    roomy = f"room >= {_pixels(names) + 50 + max(300, least)}"
    flat = f"room - ({roomy} ? {_pixels(names)} : {_pixels(briefs)}) >= {50 + columns * (_pixels(heads) + 6)}"
    top = alt.Axis(
        orient="top",
        labelExpr="heads[datum.value]",
        **_slanted(flat, "50", "bottom"),
        labelLimit=260,
        maxExtent=260,
        labelOverlap=False,
    )
    side = alt.Axis(
        labelExpr=f"({roomy} ? names : briefs)[datum.value]",
        labelLimit=_LABEL_PIXELS,
        maxExtent=_LABEL_PIXELS,
        labelOverlap=False,
    )
    base = alt.Chart(frame).encode(
        alt.X(
            "column:O", title=_noting_n(across[0], frame), axis=top, scale=alt.Scale(domain=[*range(columns)])
        ),
        alt.Y("row:O", title=down[0], axis=side, scale=alt.Scale(domain=[*range(rows)])),
    )
    if colour == "verdict":
        fill = alt.Color("verdict:N", **by_verdict(frame, "tile"))
    else:
        reach = float(frame["value"].abs().fillna(0).max()) or 1.0
        scale = alt.Scale(range=["#EEF5FB", "#4FA6DC"], zero=False)
        if colour != "value":
            domain = [0, 0.5, 1] if colour == "score" else [-reach, 0, reach]
            scale = alt.Scale(domain=domain, range=["#56B4E9", "#EDEDED", "#E69F00"])
        digits = "~%" if measure.rate else ".3~s" if reach >= 1e4 else ",.4~r"
        legend = alt.Legend(title=measure.title, format=digits, gradientLength=240, gradientThickness=10)
        fill = alt.Color("value:Q", scale=scale.copy(), legend=legend)
        fill["scale"]["interpolate"] = "rgb"
    tiles = interactive(base.mark_rect(stroke="#8886", invalid=None).encode(fill), frame)
    labels = base.mark_text(
        text=_tile_text(frame, columns), color=_INK, fontSize=14 if rows <= 14 else 12, aria=False
    ).encode(tooltip=alt.Tooltip("tip:N"))
    labels.mark.cursor = tiles.mark.cursor
    lists = {"heads": heads, "names": names, "briefs": briefs}
    chart = _with_variables(
        alt.layer(tiles, labels), *({"name": name, "value": value} for name, value in lists.items())
    )
    return chart.properties(
        height=alt.Step(48 if rows <= 4 else 32 if rows <= 9 else 22),
        usermeta={"least_width": _pixels(briefs) + 60 + least},
    )


def _tile_pixels(frame: pd.DataFrame, column: str) -> int:
    """Return how wide a tile must be to hold this column of the frame, after the verdict's sign if any."""
    return _pixels(frame[column]) + (24 if frame["sign"].any() else 10)


def _tile_text(frame: pd.DataFrame, columns: int) -> Any:
    """Write on a tile what fits: the estimate with its interval, the estimate, or the verdict's sign."""
    whole, short = (f"width >= {columns * _tile_pixels(frame, name)}" for name in ("words", "short"))
    return alt.ExprRef(f"trim(datum.sign + ' ' + ({whole} ? datum.words : {short} ? datum.short : ''))")


def bars(frame: pd.DataFrame, title: str) -> Any:
    """Build a histogram from a frame with the columns `start`, `end`, `share` and `tip`."""
    digits = ".3~e" if frame["end"].abs().max() >= 1e9 else ",.6~r"
    whole = {"tickMinStep": 1} if (frame["end"] - frame["start"]).min() >= 1 else {}
    return (
        alt.Chart(frame)
        .mark_rect(color=BLUE, stroke="#8886")
        .encode(
            alt.X("start:Q", title=title, scale=alt.Scale(zero=False, nice=False)).axis(
                format=digits, **whole
            ),
            alt.Y("share:Q", title="share of games", axis=alt.Axis(format="~%")),
            x2="end",
            y2=alt.datum(0),
            tooltip=alt.Tooltip("tip:N"),
            description="tip:N",
        )
        .properties(height=280)
    )
