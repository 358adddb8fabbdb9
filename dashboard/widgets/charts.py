"""Shows the charts that `results.reports.charts` builds."""

from typing import Any

import altair as alt
import streamlit as st

from steelyard.results.reports.charts import with_theme


def show_chart(chart: Any, key: str) -> str:
    """Draw a chart in the dashboard's theme, and return the target of the mark that was clicked, if any."""
    chart = with_theme(chart)
    if not chart.params or chart.params is alt.Undefined:
        st.altair_chart(chart, width="stretch", key=f"chart {key}")
        return ""
    event: Any = st.altair_chart(chart, width="stretch", key=f"chart {key}", on_select="rerun")
    return next((str(each.get("target", "")) for each in event["selection"].get("pick") or ()), "")
