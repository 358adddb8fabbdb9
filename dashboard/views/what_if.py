"""The What if page changes a few numbers, plays again, and shows what that does."""

import threading
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

import streamlit as st

from steelyard.core import wording
from steelyard.dashboard.data.runs import open_run
from steelyard.dashboard.panels import diff, tuning
from steelyard.dashboard.widgets import links, page, run_picker
from steelyard.results.analysis.diff.diff import Diff
from steelyard.results.runs.run import Run
from steelyard.verbs.what_if import Adjustable, adjustables_of, what_if
from steelyard.workers.progress import Progress, Status

_RESULT = ("played", *diff.STATE)  # These names in the link describe the last result.
_SUGGESTED = 4  # An empty form offers this many of the spec's knobs.


class _ProgressBar(Progress):
    """Shows progress on the page. Drawing is also how Streamlit stops the work when the visitor leaves."""

    def __init__(self) -> None:
        super().__init__()
        self._bar, self._due = st.progress(0.0, "Getting ready"), 0.0

    def say(self, text: str) -> None:
        page.text(text, "faint")

    def update(self, status: Status) -> None:
        if time.monotonic() > self._due:
            self._due = time.monotonic() + 0.5
            left = "" if status.seconds_left is None else f", {wording.duration(status.seconds_left)} left"
            words = f"{status.doing}: {status.done:,} of {status.total:,} games{left}"
            self._bar.progress(min(1.0, status.done / max(status.total, 1)), page.plain(words))

    def close(self) -> None:
        self._bar.empty()


def show() -> None:
    runs = run_picker.require_runs()
    top, controls = st.container(), st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        run = run_picker.pick("Starting from", "run", runs, run_picker.current(runs), ["set.", *_RESULT])
    if page.allowed("Trying a change"):
        with page.guarded():
            _form(run, controls)
    if links.read("played"):
        with page.guarded():
            played = open_run(links.read("played"))
            run_picker.say_state(played)
            diff.draw(run, played, top, controls, _in_plain_words)
    else:
        with top:
            page.answer("Change a few numbers, and play the same games again. Your files stay as they are.")
    tuning.show(runs, run)


@st.cache_resource(max_entries=6, show_spinner=False)
def _adjustables(location: str, _run: Run) -> dict[str, Adjustable]:
    return adjustables_of(_run)


def _in_plain_words(found: Diff) -> Diff:
    """Name each edit with the value that it replaced. The diff knows only that the base lacks a `--set`."""
    adjustables = _adjustables(found.base.folder.location, found.base)
    before = found.base.manifest.overrides
    texts = {}
    for name, value in found.head.manifest.overrides.items():
        if name in adjustables and name not in before:
            was = adjustables[name].now or "(varies)"
            texts[f"--set {name}"] = f"{_title(name, adjustables[name])} {was} -> {wording.label(value)}"
    edits = [edit.copy() for edit in found.edits]
    for edit in edits:
        edit["text"] = texts.get(edit["name"], edit["text"])
    return replace(found, edits=edits)


def _form(run: Run, controls: Any) -> None:
    """Draw a field for each chosen value, and play the changes when the visitor asks."""
    adjustables = _adjustables(run.folder.location, run)
    if st.session_state.get("suggested for") != run.id and not (_chosen(adjustables) or links.read("played")):
        knobs = [name for name, adjustable in adjustables.items() if adjustable.knob]
        links.write({f"set.{name}": "" for name in knobs[:_SUGGESTED]})
    st.session_state["suggested for"] = run.id
    chosen = _chosen(adjustables)
    if st.session_state.get("chosen") != chosen:
        st.session_state["chosen"] = chosen
    with controls:
        st.multiselect(
            "Values to change",
            list(adjustables),
            default=chosen,  # Without it, a box that loads late starts empty and clears every field.
            format_func=lambda name: _title(name, adjustables[name]),
            placeholder="Type a name, such as hp",
            select_all=False,
            key="chosen",
            on_change=_store_choice,
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        written = {name: _field(name, adjustables[name]) for name in chosen}
        links.words("Games a cell", "trials", "as before", width=170)
        play = links.pressed("Play", type="primary", icon=":material/play_arrow:")
    changes = {name: adjustables[name].meant(text) for name, text in written.items() if text}
    for name, text in changes.items():
        if text != written[name]:
            page.text(f"{name} is a percentage, so {written[name]} is read as {text}.", "faint")
        if where := ", ".join(adjustables[name].axis_of):
            page.text(f"{name} is an axis of {where}. There, this one value takes the axis's place.", "faint")
    trials = links.typed_whole("trials", "Games a cell", least=1)
    if play:
        # A second click starts this again before the first has stopped. It waits, then goes on from there.
        with st.session_state.setdefault("playing", threading.Lock()), closing(_ProgressBar()) as bar:
            played = what_if(run, changes, trials=trials, engine="local", progress=bar)
        links.write({"run": run.id, "played": played.id}, without=_RESULT)
        st.rerun()


def _chosen(adjustables: Mapping[str, Adjustable]) -> list[str]:
    """Return the names that the link has a field for."""
    names = [key.removeprefix("set.") for key in st.query_params if key.startswith("set.")]
    return [name for name in names if name in adjustables]


def _store_choice() -> None:
    """Write the chosen names into the link, keeping what is typed for them."""
    links.catch_up()
    written = {f"set.{name}": links.read(f"set.{name}") for name in st.session_state["chosen"]}
    links.write(written, without=["set.", *_RESULT])


def _title(name: str, adjustable: Adjustable) -> str:
    return f"{name} (assumption)" if adjustable.param.assumption else name


def _field(name: str, adjustable: Adjustable) -> str:
    """Draw the field for one value, and return what is written there."""
    param, key, now = adjustable.param, f"set.{name}", adjustable.now or "varies"
    label = f"{_title(name, adjustable)}, now {now}"
    options = ["true", "false"] if param.kind == "bool" else list(map(wording.label, param.choices))
    if options:
        return links.choice(
            label, key, ["", *options], show=lambda v: v or "as it is", resets=_RESULT, width=280
        )
    return links.words(label, key, param.accepts, resets=_RESULT, width=280)


if __name__ == "__main__":
    show()
