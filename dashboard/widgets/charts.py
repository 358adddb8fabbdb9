"""Shows the charts that `results.reports.charts` builds."""

import zlib
from typing import Any

import altair as alt
import streamlit as st

from steelyard.results.reports.charts import with_theme


def show_chart(chart: Any, key: str) -> str:
    """Draw a chart in the dashboard's theme, and return the target of the mark that was clicked, if any."""
    chart = with_theme(chart)
    with _frame(chart, key):
        if not any(param.name == "pick" for param in chart.params):
            st.altair_chart(chart, width="stretch", key=f"chart {key}")
            return ""
        event: Any = st.altair_chart(chart, width="stretch", key=f"chart {key}", on_select="rerun")
    return next((str(each.get("target", "")) for each in event["selection"].get("pick") or ()), "")


def _frame(chart: Any, key: str) -> Any:
    """Return a container for the chart. It scrolls sideways on a screen too narrow for the chart."""
    name = f"frame-{zlib.crc32(key.encode())}"
    if chart.usermeta is not alt.Undefined:
        least = chart.usermeta["least_width"]
        st.html(
            f"<style>@media (max-width: {least + 80}px) {{ .st-key-{name} {{ overflow-x: auto; }} "
            f".st-key-{name} > div {{ min-width: {least}px; }} }}</style>"
        )
    return st.container(key=name)
