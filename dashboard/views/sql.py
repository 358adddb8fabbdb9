"""The SQL page answers any question that the other pages do not."""

import streamlit as st

from steelyard.core import wording
from steelyard.dashboard.widgets import links, page
from steelyard.results.reports.document import plain_report
from steelyard.results.sql.restricted import Answer, Limits, bounded_query
from steelyard.results.store import open_store

_EXAMPLE = """SELECT sweep, labels, metric, round(value, 4) AS value, band_low, band_high, verdict
FROM summary
WHERE run = (SELECT arg_max(run, created) FROM runs WHERE purpose = 'run')
ORDER BY verdict = 'inside' NULLS LAST, cell"""
_VIEWS = {
    "runs": "run, name, spec, status, created, commit, branch, seed, cells, trials, and verdict counts",
    "cells": "run, sweep, model, cell, labels, params. Read one label as labels->>'hero'",
    "summary": "as cells, and metric, stat, n, mean, sd, value, low, high, band_low, band_high, verdict",
    "trials": "run, sweep, cell, trial, and a column for each metric, with true as 1",
}


def show() -> None:
    top, limits = st.container(), Limits()
    query = links.read("query", _EXAMPLE)
    with st.form("query", border=False):
        written = st.text_area("Query", query, height=130)
        if st.form_submit_button("Run the query", type="primary"):
            links.write("query", query := written)
            st.session_state.pop("answer", None)
    with page.guarded():
        try:
            answer = _answer(query)
        except Exception:
            with top:
                page.answer("The query has no answer.", "bad")
            raise
        table = answer.table
        with top:
            count = wording.count(len(table), "row")
            page.answer(f"The first {count}; there are more." if answer.cut else f"{count}.")
        report = plain_report("Query", table.to_pylist(), table.column_names)
        page.blocks(report.blocks())
        page.downloads(report, "query")
    page.heading("What there is to query")
    page.table(["View", "Columns"], list(_VIEWS.items()))
    page.text(
        f"DuckDB's SQL, read-only: at most {limits.seconds:g} seconds, "
        f"{wording.size(limits.memory_bytes)} of memory and {limits.rows:,} rows.",
        "faint",
    )


def _answer(query: str) -> Answer:
    """Run the query, unless this visitor's last answer was to the same one."""
    if st.session_state.get("answer", ("",))[0] != query or not query:
        with st.spinner("Running the query"):
            st.session_state["answer"] = query, bounded_query(open_store().runs(), query)
    return st.session_state["answer"][1]


if __name__ == "__main__":
    show()
