"""The Runs page lists what has been played, newest first."""

import math
from collections.abc import Sequence

import streamlit as st

from steelyard.dashboard.data import versions
from steelyard.dashboard.data.runs import RunList, list_runs, open_run, state_of
from steelyard.dashboard.widgets import links, live, page, run_picker
from steelyard.results.analysis.band_status import band_status
from steelyard.results.analysis.overview import overview
from steelyard.results.analysis.tuning import load_sensitivity, load_tuning
from steelyard.results.reports.document import Span
from steelyard.results.reports.phrases import BAND_TONES
from steelyard.results.runs.run import Run
from steelyard.results.stats.verdicts import VERDICTS

_PAGE_ROWS = 50
_ANY = "any"


def show() -> None:
    found = list_runs()
    live.redraw_on_change(lambda: _state(list_runs()), _state(found))
    if not found.runs:
        return run_picker.say_empty(found)
    with page.guarded():
        _answer(found.runs)
    for problem in found.unreadable[:5]:
        page.note(problem, "bad")
    page.partial_notice(5, len(found.unreadable), "unreadable runs", "List them with: steelyard runs")
    specs, subjects = versions.spec_titles(found.runs), versions.commit_subjects(found.runs)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        runs = _filtered(found.runs, specs)
        first = _PAGE_ROWS * links.page_number("page", math.ceil(len(runs) / _PAGE_ROWS))
        page.downloads(page.lazy_report("Runs", lambda: [_row(run, subjects) for run in runs]), "runs")
    shown = runs[first : first + _PAGE_ROWS]
    if not shown:
        return page.note("No run fits these filters.")
    page.partial_notice(len(shown), len(runs), "runs", "Choose another page, or narrow the filters.")
    header = ["Spec", "Verdicts", "Started", "Commit", "Branch", "Status", "Games", "Run"]
    page.table(header, [_line(run, specs[run.id], subjects) for run in shown])


def _state(found: RunList) -> object:
    return list(map(state_of, found.runs)), found.unreadable


def _row(run: Run, subjects: dict[str, str]) -> dict[str, object]:
    """Return the run's row in a download."""
    return {
        **overview(run),
        "set": versions.set_text(run.manifest.overrides),
        "subject": subjects.get(run.manifest.commit or ""),
    }


def _answer(runs: Sequence[Run]) -> None:
    latest = open_run(run_picker.newest(runs).id)
    state = band_status(latest)
    so_far = {"running": ", still playing", "incomplete": ", incomplete"}.get(latest.status, "")
    page.answer(f"Latest run, {run_picker.name(latest)}{so_far}: {state.sentence}", state.tone)
    links.button("See its balance", "balance", run=latest.id)


def _filtered(runs: list[Run], specs: dict[str, str]) -> list[Run]:
    """Draw the filters, and return the runs that pass them."""
    facts = {
        "spec": lambda run: run.manifest.name if run.manifest.name == links.read("spec") else specs[run.id],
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


def _line(run: Run, spec_title: str, subjects: dict[str, str]) -> list[page.Entry]:
    row = overview(run)
    counts = {name: count for name, count in row.items() if name in VERDICTS and count}
    verdicts = [f"{count:,} {verdict}" for verdict, count in counts.items()]
    tones = {BAND_TONES[verdict] for verdict in counts}
    share = f", {row['trials'] / max(run.manifest.planned, 1):.0%}" if run.status == "running" else ""
    status = Span(run.status + share, {"running": "unsure", "incomplete": "bad"}.get(run.status, ""))
    return [
        page.Link(
            f"{run_picker.name(run, spec_title)} {versions.set_text(run.manifest.overrides)}".strip(),
            links.url("what_if" if _has_search_result(run) else "balance", run=run.id),
        ),
        Span(", ".join(verdicts), next((tone for tone in ("bad", "unsure", "good") if tone in tones), "")),
        run_picker.started(run),
        run_picker.commit(run, subjects),
        row["branch"] or "",
        Span(f"{status.text}, does not repeat", "bad") if run.unrepeatable else status,
        f"{row['trials']:,}",
        Span(run.id, "faint"),
    ]


if __name__ == "__main__":
    show()
