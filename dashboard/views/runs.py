"""The Runs page lists what has been played, newest first."""

import math
from collections.abc import Sequence

import streamlit as st

from steelyard.dashboard.data.runs import list_runs, open_run
from steelyard.dashboard.widgets import links, page, run_picker
from steelyard.results.analysis.band_status import band_status
from steelyard.results.analysis.overview import overview
from steelyard.results.analysis.tuning import load_sensitivity, load_tuning
from steelyard.results.reports.document import Span
from steelyard.results.reports.phrases import BAND_TONES, short_commit
from steelyard.results.runs.run import Run
from steelyard.results.stats.verdicts import VERDICTS

_PAGE_ROWS = 50
_ANY = "any"


@st.fragment(run_every=run_picker.LIVE_SECONDS)
def show() -> None:
    with page.guarded():
        found = list_runs()
        if not found.runs:
            return run_picker.say_empty(found)
        with page.guarded():
            _answer(found.runs)
        for problem in found.unreadable[:5]:
            page.note(problem, "bad")
        page.partial_notice(5, len(found.unreadable), "unreadable runs", "List them with: steelyard runs")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            runs = _filtered(found.runs)
            first = _first_on_page(len(runs))
            page.downloads(page.lazy_report("Runs", lambda: list(map(overview, runs))), "runs")
        shown = runs[first : first + _PAGE_ROWS]
        if not shown:
            return page.note("No run fits these filters.")
        page.partial_notice(len(shown), len(runs), "runs", "Choose another page, or narrow the filters.")
        header = ["Spec", "Started", "Commit", "Branch", "Status", "Games", "Verdicts", "Run"]
        page.table(header, [_line(run) for run in shown])


def _first_on_page(total: int) -> int:
    """Offer the pages if there are several, and return the place of the chosen one's first run."""
    numbers = [str(number + 1) for number in range(math.ceil(total / _PAGE_ROWS))]
    if len(numbers) < 2:
        return 0
    return _PAGE_ROWS * (int(links.choice("Page", "page", numbers, width=90)) - 1)


def _answer(runs: Sequence[Run]) -> None:
    latest = open_run(run_picker.newest(runs).id)
    state = band_status(latest)
    so_far = {"running": ", still playing", "incomplete": ", incomplete"}.get(latest.status, "")
    page.answer(f"Latest run, {run_picker.name(latest)}{so_far}: {state.sentence}", state.tone)
    links.button("See its balance", "balance", run=latest.id)


def _filtered(runs: list[Run]) -> list[Run]:
    """Draw the filters, and return the runs that pass them."""
    facts = {
        "spec": lambda run: run.manifest.name,
        "branch": lambda run: run.manifest.branch,
        "status": lambda run: run.status,
        "purpose": lambda run: run.manifest.purpose,
    }
    kept = runs
    for name, fact in facts.items():
        options = sorted({*map(fact, runs), links.read(name)} - {None, "", _ANY})
        label = "Made by" if name == "purpose" else name.title()
        chosen = links.choice(label, name, [_ANY, *options], resets=["page"])
        kept = [run for run in kept if chosen in (_ANY, fact(run))]
    start = links.words("Commit or run", "find", "starts with", resets=["page"]).lower()
    return [run for run in kept if run.id.startswith(start) or (run.manifest.commit or "").startswith(start)]


def _has_search_result(run: Run) -> bool:
    """Return whether the run holds a result of `tune` or `sensitivity`, which the What if page shows."""
    return not run.manifest.as_written and bool(load_tuning(run) or load_sensitivity(run))


def _line(run: Run) -> list[page.Entry]:
    row = overview(run)
    counts = {name: count for name, count in row.items() if name in VERDICTS and count}
    verdicts = [f"{count:,} {verdict}" for verdict, count in counts.items()]
    tones = {BAND_TONES[verdict] for verdict in counts}
    share = f", {row['trials'] / max(run.manifest.planned, 1):.0%}" if run.status == "running" else ""
    status = Span(run.status + share, {"running": "unsure", "incomplete": "bad"}.get(run.status, ""))
    return [
        page.Link(
            run_picker.name(run), links.url("what_if" if _has_search_result(run) else "balance", run=run.id)
        ),
        run_picker.started(run),
        short_commit(run),
        row["branch"] or "",
        Span(f"{status.text}, does not repeat", "bad") if run.unrepeatable else status,
        f"{row['trials']:,}",
        Span(", ".join(verdicts), next((tone for tone in ("bad", "unsure", "good") if tone in tones), "")),
        Span(run.id, "faint"),
    ]


if __name__ == "__main__":
    show()
