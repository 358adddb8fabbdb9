"""The Runs page lists what has been played, newest first."""

import math
from collections.abc import Sequence

import streamlit as st

from steelyard.dashboard.data import versions
from steelyard.dashboard.data.runs import list_runs, open_run
from steelyard.dashboard.panels import tuning
from steelyard.dashboard.widgets import links, live, page, run_picker
from steelyard.results.analysis.band_status import band_status
from steelyard.results.analysis.overview import overview
from steelyard.results.reports.document import Span
from steelyard.results.reports.phrases import BAND_TONES
from steelyard.results.runs.run import Run
from steelyard.results.stats.verdicts import VERDICTS

_PAGE_ROWS = 50
_ANY = "any"
_FILTERS = {"spec": "Spec", "branch": "Branch", "status": "Status", "purpose": "Made by"}


def show() -> None:
    """Draw the page. Only its answer and its list follow the store, so that a download is never redrawn."""
    runs = run_picker.require_runs()
    _answer()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = _filters(runs)
        first = _PAGE_ROWS * links.page_number("page", math.ceil(len(_passing(runs, chosen)) / _PAGE_ROWS))
        page.downloads(page.lazy_report("Runs", lambda: _rows(chosen)), "runs")
    _list(chosen, first)


@st.fragment(run_every=live.LIVE_SECONDS)
def _answer() -> None:
    with page.guarded():
        found = list_runs()
        if not found.runs:
            st.rerun()
        for problem in found.unreadable[:5]:
            page.note(problem, "bad")
        page.partial_notice(5, len(found.unreadable), "unreadable runs", "List them with: steelyard runs")
        latest = open_run(run_picker.newest(found.runs).id)
        state = band_status(latest)
        so_far = {"running": ", still playing", "incomplete": ", incomplete"}.get(latest.status, "")
        page.answer(f"Latest run, {run_picker.name(latest)}{so_far}: {state.sentence}", state.tone)
        links.button("See its balance", "balance", run=latest.id)


@st.fragment(run_every=live.LIVE_SECONDS)
def _list(chosen: dict[str, str], first: int) -> None:
    with page.guarded():
        every = list_runs().runs
        runs = _passing(every, chosen)
        shown = runs[first : first + _PAGE_ROWS]
        if not shown:
            return page.note("No run fits these filters.")
        page.partial_notice(len(shown), len(runs), "runs", "Choose another page, or narrow the filters.")
        specs, subjects = versions.spec_titles(every), versions.commit_subjects(every)
        header = ["Spec", "Verdicts", "Started", "Commit", "Branch", "Status", "Games", "Run"]
        page.table(header, [_line(run, specs[run.id], subjects) for run in shown])


def _rows(chosen: dict[str, str]) -> list[dict[str, object]]:
    """Return the rows of a download, from the store as it is at the click."""
    every = list_runs().runs
    subjects = versions.commit_subjects(every)
    return [
        {
            **overview(run),
            "set": versions.set_text(run.manifest.overrides),
            "subject": subjects.get(run.manifest.commit or ""),
        }
        for run in _passing(every, chosen)
    ]


def _facts(runs: Sequence[Run]) -> list[dict[str, str]]:
    """Return what each run has for each of the `_FILTERS`."""
    specs = versions.spec_titles(runs)
    return [
        dict(zip(_FILTERS, (specs[run.id], run.manifest.branch or "", run.status, run.manifest.purpose)))
        for run in runs
    ]


def _filters(runs: Sequence[Run]) -> dict[str, str]:
    """Draw the filters, and return what is chosen in each."""
    chosen, facts = {}, _facts(runs)
    for name, label in _FILTERS.items():
        options = sorted({*(each[name] for each in facts), links.read(name)} - {"", _ANY})
        chosen[name] = links.choice(label, name, [_ANY, *options], resets=["page"])
    return chosen | {"find": links.words("Commit or run", "find", "starts with", resets=["page"]).lower()}


def _passing(runs: Sequence[Run], chosen: dict[str, str]) -> list[Run]:
    kept = []
    for run, facts in zip(runs, _facts(runs)):
        if chosen["spec"] == run.manifest.name:  # A link may give only the name that several specs share.
            facts["spec"] = run.manifest.name
        is_found = any(each.startswith(chosen["find"]) for each in (run.id, run.manifest.commit or ""))
        if is_found and all(chosen[name] in (_ANY, fact) for name, fact in facts.items()):
            kept.append(run)
    return kept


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
            links.url("what_if" if tuning.has_result(run) else "balance", run=run.id),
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
