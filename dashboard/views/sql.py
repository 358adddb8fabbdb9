"""The SQL page answers any question that the other pages do not."""

from datetime import timedelta
from typing import Any

import pyarrow as pa
import streamlit as st

from steelyard.core import wording
from steelyard.core.errors import InputError
from steelyard.dashboard.data.runs import list_runs
from steelyard.dashboard.widgets import links, page
from steelyard.results.reports.document import plain_report
from steelyard.results.sql.restricted import Answer, Limits, bounded_query
from steelyard.results.sql.run_filters import pruned_notice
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
# DuckDB says this of a statement that is not a SELECT, and of one that is hidden in a WITH.
_REFUSALS = ("Expected a single SELECT statement", "statement must be at the top level")


def show() -> None:
    top, limits = st.container(), Limits()
    query, submitted = links.submitted_text("Query", "query", _EXAMPLE, "Run the query")
    if submitted:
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
        report = plain_report("Query", _readable(table.to_pylist()), table.column_names)
        if notice := pruned_notice(list_runs().runs, query):
            page.note(notice, "unsure")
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
            try:
                st.session_state["answer"] = query, bounded_query(open_store().runs(), query)
            except InputError as error:
                if any(refusal in str(error) for refusal in _REFUSALS):
                    raise InputError(
                        f"This page only reads. Write one SELECT over {', '.join(_VIEWS)}."
                    ) from None
                raise
    return st.session_state["answer"][1]


def _readable(value: Any) -> Any:
    """Return a value with each interval of time in it as text, such as "2 days, 0:30:00"."""
    if isinstance(value, pa.MonthDayNano):
        months, days, nanoseconds = value
        rest = timedelta(days, microseconds=nanoseconds // 1000)
        parts = [wording.count(months, "month")] if months else []
        if rest or not months:
            parts.append("-" * (rest < timedelta()) + str(abs(rest)))
        return ", ".join(parts)
    if isinstance(value, dict):
        return {key: _readable(each) for key, each in value.items()}
    return [_readable(each) for each in value] if isinstance(value, list) else value


if __name__ == "__main__":
    show()
