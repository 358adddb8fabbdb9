"""Builds the chart of a calibration, for the dashboard and the HTML report."""

from typing import Any

import altair as alt
import pandas as pd

from steelyard.results.reports.charts import BLUE, GREY, LOOKS, SERIES, interactive, mark_frame, value_axis
from steelyard.results.reports.document import Chart
from steelyard.results.reports.phrases import shortened
from steelyard.results.reports.search.calibration import FAR_OFF, FORECAST, OBSERVED

_POINTS = {
    OBSERVED: (BLUE, "circle"),
    FAR_OFF: (LOOKS["below"].colour, "cross"),
    FORECAST: (SERIES[1], "diamond"),
}
_MOST_NAMED_POINTS = 12
_NAME_WIDTH, _NAME_HEIGHT = 0.25, 0.04  # A name takes about these shares of the axes.


def agreement(chart: Chart) -> Any:
    """Plot what was observed against what is predicted. Points on the diagonal agree."""
    frame = mark_frame(chart.marks)
    frame["label"] = frame["name"].map(shortened(frame["name"], 24))
    predicted = frame["x"].astype(float)
    up = value_axis(chart.measure, frame.assign(band_low=predicted))
    along = up | {"title": chart.axis}
    kinds = [kind for kind in _POINTS if kind in set(frame["y"])]
    colours, shapes = (alt.Scale(domain=kinds, range=list(each)) for each in zip(*map(_POINTS.get, kinds)))
    colour = alt.Color("y:N", scale=colours, title=None)
    base = alt.Chart(frame).encode(alt.X("x:Q", **along))
    diagonal = alt.Chart(pd.DataFrame({"end": up["scale"]["domain"]})).mark_line(
        color=GREY, strokeDash=[5, 4], strokeWidth=1, aria=False
    )
    points = base.mark_point(filled=True, size=130, opacity=1).encode(
        alt.Y("value:Q", **up), colour, alt.Shape("y:N", scale=shapes, title=None)
    )
    is_right = f"datum.x > {sum(up['scale']['domain']) / 2}"
    names = alt.Chart(_to_name(frame, *up["scale"]["domain"])).mark_text(
        align=alt.ExprRef(f"{is_right} ? 'right' : 'left'"),
        dx=alt.ExprRef(f"{is_right} ? -12 : 12"),
        color=GREY,
        fontSize=12,
        aria=False,
    )
    return alt.layer(
        diagonal.encode(alt.X("end:Q", **along), alt.Y("end:Q", **up)),
        base.mark_rule(strokeWidth=2, aria=False).encode(alt.Y("low:Q", **up), colour, y2="high"),
        interactive(points, frame),
        names.encode(alt.X("x:Q", **along), alt.Y("value:Q", **up), text="label:N"),
    ).properties(height=420)


def _to_name(frame: pd.DataFrame, low: float, high: float) -> pd.DataFrame:
    """Return the points whose names have room. The worst come first, and then the forecasts."""
    kinds = [FAR_OFF, FORECAST, OBSERVED] if len(frame) <= _MOST_NAMED_POINTS else [FAR_OFF, FORECAST]
    named: list[int] = []
    for kind in kinds:
        for place, point in frame[frame["y"] == kind].iterrows():
            apart = (frame.loc[named, ["x", "value"]] - point[["x", "value"]]).abs() / (high - low or 1)
            if not ((apart["x"] < _NAME_WIDTH) & (apart["value"] < _NAME_HEIGHT)).any():
                named.append(place)
            if len(named) == _MOST_NAMED_POINTS:
                return frame.loc[sorted(named)]
    return frame.loc[sorted(named)]
