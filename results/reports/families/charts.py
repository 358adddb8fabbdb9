"""Builds the charts of families in Altair, for the dashboard and the HTML report alike."""

from collections.abc import Callable
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from steelyard.results.reports.charts import (
    BLUE,
    DASHES,
    GREEN,
    GREY,
    LOOKS,
    SERIES,
    as_svg,
    by_verdict,
    interactive,
    mark_frame,
    value_axis,
)
from steelyard.results.reports.document import Chart
from steelyard.results.reports.phrases import shortened

_LABEL_LETTERS = 24
_LABEL_PIXELS, _SVG_PIXELS = 260, 560
_LEGEND_COLUMNS = alt.ExprRef("room < 600 ? 2 : 4")
_MOST_NAMED_POINTS = 24
_MOST_LABELLED_BARS = 24


def to_svg(chart: Chart) -> str:
    """Draw a chart as a static picture."""
    drawn = build(chart)
    return as_svg(drawn if chart.kind == "spread" else drawn.properties(width=_SVG_PIXELS))


def build(chart: Chart) -> Any:
    """Build a chart of any kind but "estimates". Whoever shows it sets its width."""
    frame = mark_frame([*chart.marks, *chart.bands])
    several = frame["y"] != ""
    frame["tip"] = (frame["y"] + ", ").where(several, "") + frame["tip"]
    if chart.kind != "spread":
        frame["name"], frame["y"] = _labels(frame["name"]), _labels(frame["y"])
    return _BUILDERS[chart.kind](chart, frame)


def _labels(names: pd.Series) -> pd.Series:
    """Shorten long names so that they stay distinct. A note on `n` at a name's end stays whole."""
    parts = names.str.extract(r"(?s)^(.*?)((?: \(n = [\d,]+\))?)\Z")
    return parts[0].map(shortened(parts[0], _LABEL_LETTERS)) + parts[1]


def _groups(frame: pd.DataFrame, colours: list[str] = SERIES, **look: Any) -> dict[str, Any]:
    """Return the scale and the legend that tell the marks' `y` apart. One nameless group has no legend."""
    names = list(dict.fromkeys(frame["y"]))
    legend = alt.Legend(title=None, symbolOpacity=1, columns=_LEGEND_COLUMNS, **look) if any(names) else None
    return {"scale": alt.Scale(domain=names, range=colours), "legend": legend}


def _names_down(frame: pd.DataFrame) -> Any:
    axis = alt.Axis(labelLimit=_LABEL_PIXELS, maxExtent=_LABEL_PIXELS, labelOverlap=False, ticks=False)
    scale = alt.Scale(domain=list(dict.fromkeys(frame["name"])), paddingInner=0.25, paddingOuter=0.15)
    return alt.Y("name:N", title=None, axis=axis, scale=scale)


def _from_zero(chart: Chart, frame: pd.DataFrame, *also: float) -> dict[str, Any]:
    """Return an axis of values that includes zero, and starts there if nothing is negative."""
    axis = value_axis(chart.measure, frame, 0.0, *also)
    if not (frame[["value", "low", "band_low"]] < 0).any(axis=None) and min(also, default=0) >= 0:
        axis["scale"].domain[0] = 0
        frame["band_from"] = frame["band_from"].clip(lower=0)
    return axis


def _bars(chart: Chart, frame: pd.DataFrame) -> Any:
    frame["end"] = frame[["value", "high"]].max(axis=1).fillna(0).clip(lower=0)
    frame["text"] = (frame["short"] + ", " + frame["standing"]).str.removesuffix(", ")
    along = _from_zero(chart, frame, frame["end"].max() * 1.25)
    groups = _groups(frame)
    offset = alt.YOffset("y:N", scale=alt.Scale(domain=groups["scale"].domain))
    base = alt.Chart(frame).encode(_names_down(frame), offset)
    bars = base.mark_bar(opacity=0.75).encode(
        alt.X("value:Q", stack=None, **along), alt.Fill("y:N", **groups)
    )
    layers = [
        base.mark_bar(color=GREEN, opacity=0.2, aria=False).encode(
            alt.X("band_from:Q", **along), x2="band_to"
        ),
        interactive(bars, frame),
        base.mark_rule(color=GREY, strokeWidth=2, aria=False).encode(alt.X("low:Q", **along), x2="high"),
        base.mark_text(align="left", dx=6, fontSize=13, color=GREY, aria=False).encode(
            alt.X("end:Q", **along), text="text:N"
        ),
    ]
    return alt.layer(*layers).properties(height=alt.Step(18 if groups["legend"] else 24))


def _stack(chart: Chart, frame: pd.DataFrame) -> Any:
    values = frame["value"].fillna(0)
    frame["end"] = values.groupby([frame["name"], values < 0]).cumsum()
    frame["start"], frame["middle"] = frame["end"] - values, frame["end"] - values / 2
    reach = frame["end"].clip(lower=0).max() - frame["end"].clip(upper=0).min()
    frame["text"] = frame["short"].where(values.abs() > reach / 12, "")
    along = _from_zero(chart, frame, frame["end"].min(), frame["end"].max())
    base = alt.Chart(frame).encode(_names_down(frame))
    parts = base.mark_bar(stroke="white", strokeWidth=0.5, opacity=0.8).encode(
        alt.X("start:Q", **along), alt.Fill("y:N", **_groups(frame)), x2="end"
    )
    labels = base.mark_text(fontSize=12, color="#1A1A1A", aria=False).encode(
        alt.X("middle:Q", **along), text="text:N", tooltip="tip:N"
    )
    step = 40 if frame["name"].nunique() <= 6 else 24
    return alt.layer(interactive(parts, frame), labels).properties(height=alt.Step(step))


def _steps_across(chart: Chart, frame: pd.DataFrame) -> Any:
    axis = alt.Axis(format=",d", tickMinStep=1, tickCount=min(12, max(1, int(frame["x"].max()))))
    return alt.X("x:Q", title=chart.axis, axis=axis, scale=alt.Scale(nice=False, padding=8))


def _lines(base: Any, frame: pd.DataFrame, up: dict[str, Any]) -> Any:
    groups = _groups(frame, symbolType="stroke", symbolSize=500)
    dashes = groups | {"scale": alt.Scale(domain=groups["scale"].domain, range=DASHES)}
    return base.mark_line(strokeWidth=2.5, aria=False).encode(
        alt.Y("value:Q", **up), alt.Stroke("y:N", **groups), alt.StrokeDash("y:N", **dashes)
    )


def _fan(chart: Chart, frame: pd.DataFrame) -> Any:
    up = value_axis(chart.measure, frame)
    up["axis"].minExtent = 56  # So the chart of the games that remain lines up below it.
    frame["is_band"] = frame.index >= len(chart.marks)
    if not chart.measure.rate:  # A p90 of "never" lies beyond the top.
        frame["high"] = frame["high"].fillna(up["scale"].domain[1]).where(frame["low"].notna())
    base = alt.Chart(frame).encode(_steps_across(chart, frame))
    steps, bands = base.transform_filter("!datum.is_band"), base.transform_filter("datum.is_band")
    fill = alt.Fill("y:N", scale=_groups(frame)["scale"], legend=None)
    count, lines = frame["x"].nunique(), frame["y"].nunique()
    ribbon = steps.mark_area(opacity=0.22 if lines <= 4 else 0.1, aria=False)
    # On a long line the points are not seen, but they still take the pointer.
    points = steps.mark_point(filled=True, size=50 if count <= 30 else 160, opacity=int(count <= 30))
    layers = [
        ribbon.encode(alt.Y("low:Q", **up), fill, y2="high"),
        _lines(steps, frame, up),
        interactive(points.encode(alt.Y("value:Q", **up), fill), frame),
    ]
    if chart.bands:
        judged = frame[frame["is_band"]]
        stripe = bands.mark_rule(color=GREEN, opacity=0.25, strokeWidth=min(20, 560 / count), aria=False)
        is_banded = judged.drop_duplicates(["x", "band_from", "band_to"]).index
        frame["band_from"] = frame["band_from"].where(frame.index.isin(is_banded))
        verdicts = bands.mark_point(filled=True, opacity=1, size=110 if len(judged) <= 30 else 40).encode(
            alt.Y("value:Q", **up),
            alt.Shape("verdict:N", **by_verdict(judged, "shape")),
            alt.Color("verdict:N", **by_verdict(judged, "colour")),
            tooltip="tip:N",
            description="tip:N",
        )
        layers = [stripe.encode(alt.Y("band_from:Q", **up), y2="band_to"), *layers, verdicts]
    return (
        alt.layer(*layers)
        .resolve_scale(fill="independent", color="independent", shape="independent")
        .properties(height=300)
    )


def _remaining(chart: Chart, frame: pd.DataFrame) -> Any:
    axis = alt.Axis(format="%", values=[0, 0.5, 1], minExtent=56)
    up = {"title": chart.measure.title, "scale": alt.Scale(domain=[0, 1]), "axis": axis}
    base = alt.Chart(frame).encode(_steps_across(chart, frame))
    points = base.mark_point(size=160, opacity=0).encode(alt.Y("value:Q", **up))
    return alt.layer(_lines(base, frame, up), interactive(points, frame)).properties(height=110)


def _lifts(chart: Chart, frame: pd.DataFrame) -> Any:
    up = value_axis(chart.measure, frame, 0.0)
    widest = min(1.0, frame["x"].max() * 1.2)
    frame["label"] = frame["name"].where(_have_room(frame, widest, np.ptp(up["scale"].domain)), "")
    across = alt.X("x:Q", title=chart.axis, scale=alt.Scale(domain=[0, widest])).axis(
        format="~%", tickCount=6
    )
    base = alt.Chart(frame).encode(across)
    colour = alt.Color("verdict:N", scale=by_verdict(frame, "colour")["scale"], legend=None)
    shape = alt.Shape("verdict:N", scale=by_verdict(frame, "shape")["scale"], legend=None)
    points = base.mark_point(filled=True, size=110, opacity=1).encode(alt.Y("value:Q", **up), colour, shape)
    # On a phone only the clear lifts are named, and each name runs towards the middle.
    leftwards = f"room < 600 && datum.x > {widest / 2}"
    names = base.transform_filter("room >= 600 || datum.verdict != 'no band'").mark_text(
        align=alt.ExprRef(f"{leftwards} ? 'right' : 'left'"),
        dx=alt.ExprRef(f"{leftwards} ? -11 : 11"),
        fontSize=12,
        limit=_LABEL_PIXELS,
        color=GREY,
        aria=False,
    )
    key = f"{LOOKS['up'].sign} better, {LOOKS['down'].sign} worse, ■ could be chance"
    layers = [
        alt.Chart(pd.DataFrame({"value": [0.0]}))
        .mark_rule(color=GREY, aria=False)
        .encode(alt.Y("value:Q", **up)),
        base.mark_rule(opacity=0.35, aria=False).encode(alt.Y("low:Q", **up), colour, y2="high"),
        names.encode(alt.Y("value:Q", **up), text="label:N"),
        interactive(points, frame),
    ]
    title = alt.Title(key, fontSize=12, fontWeight="normal", color=GREY, anchor="end")
    return alt.layer(*layers).properties(height=340, title=title)


def _have_room(frame: pd.DataFrame, width: float, height: float) -> pd.Series:
    """Choose the points to name: the clear and large first, unless a name is already there."""
    named: list[int] = []
    ranks = pd.DataFrame({"is_clear": frame["verdict"] != "no band", "size": frame["value"].abs()})
    for place in ranks.sort_values(["is_clear", "size"], ascending=False).index:
        near_across = (frame["x"][named] - frame["x"][place]).abs() < width / 7
        near_up = (frame["value"][named] - frame["value"][place]).abs() < height / 26
        if len(named) < _MOST_NAMED_POINTS and not (near_across & near_up).any():
            named.append(place)
    return frame.index.to_series().isin(named)


def _spread(chart: Chart, frame: pd.DataFrame) -> Any:
    frame["start"], frame["end"] = frame["x"] - frame["width"] / 2, frame["x"] + frame["width"] / 2
    span = frame["end"].max() - frame["start"].min()
    has_room = span / frame["width"] <= _MOST_LABELLED_BARS
    frame["text"] = frame["short"].where(has_room & (frame["value"] >= 0.005), "")
    digits = ".3~e" if frame["end"].abs().max() >= 1e9 else ",.6~r"
    across = {
        "title": chart.axis,
        "scale": alt.Scale(domain=[frame["start"].min(), frame["end"].max()], nice=False),
        "axis": alt.Axis(format=digits, tickMinStep=1, tickCount=int(span if span <= 20 else 10), grid=False),
    }
    scale = alt.Scale(domain=[0, frame["value"].max() * 1.2], nice=False)
    up = alt.Y("value:Q", title=None, scale=scale, axis=alt.Axis(format="~%", tickCount=3))
    bars = alt.Chart().mark_rect(color=BLUE, stroke="#8886")
    bars = bars.encode(alt.X("start:Q", **across), up, x2="end", y2=alt.datum(0), description="tip:N")
    labels = alt.Chart().mark_text(dy=-8, fontSize=12, color=GREY, aria=False)
    labels = labels.encode(alt.X("x:Q", **across), up, text="text:N")
    names = list(dict.fromkeys(frame["y"]))
    frame["order"] = frame["y"].map(names.index)
    header = alt.Header(labelOrient="top", labelAnchor="start", labelFontSize=13, labelPadding=3)
    rows = alt.Row("y:N", title=None, header=header, sort=alt.EncodingSortField("order", op="min"))
    one = alt.layer(bars, labels, data=frame).properties(
        width=_SVG_PIXELS, height=150 if len(names) == 1 else 70
    )
    return one.facet(row=rows, spacing=8)


_BUILDERS: dict[str, Callable[[Chart, pd.DataFrame], Any]] = {
    "bars": _bars,
    "stack": _stack,
    "fan": _fan,
    "remaining": _remaining,
    "lifts": _lifts,
    "spread": _spread,
}
