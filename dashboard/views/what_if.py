"""What if: change a few numbers, play, and see what that does."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import streamlit as st

from steelyard.core import wording
from steelyard.dashboard.panels import diff, tuning
from steelyard.dashboard.widgets import links, page, run_picker
from steelyard.results.analysis.diff.diff import Diff
from steelyard.results.runs.run import Run
from steelyard.verbs.what_if import Adjustable, settings_of, what_if
from steelyard.workers.progress import Progress, Status
from steelyard.workers.runner import Runner

_RESULT = ("played", *diff.STATE)
_SUGGESTED = 4


class _Bar(Progress):
    """Drawing is also how Streamlit stops the work when the visitor leaves."""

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
            played = run_picker.opened(links.read("played"))
            run_picker.say_state(played)
            found = _in_plain_words(diff.difference(run, played))
            with top:
                diff.answer(found)
            with controls:
                diff.downloads(found)
            diff.details(found)
    else:
        with top:
            page.answer("Change a few numbers, and play the same games again. Your files stay as they are.")
    tuning.show(runs, run)


@st.cache_resource(max_entries=6, show_spinner=False)
def _settings(location: str, _run: Run) -> dict[str, Adjustable]:
    return settings_of(_run)


def _in_plain_words(found: Diff) -> Diff:
    """The diff knows a change as a `--set` that the base lacks, and so not what the value was."""
    settings, before = _settings(found.base.folder.location, found.base), found.base.manifest.overrides
    texts = {
        name: f"{_title(name, settings[name])} {settings[name].now or '(varies)'} -> {wording.label(value)}"
        for name, value in found.head.manifest.overrides.items()
        if name in settings and name not in before
    }
    named = ((edit, edit["name"].removeprefix("--set ")) for edit in found.edits)
    return replace(found, edits=[edit | {"text": texts.get(name, edit["text"])} for edit, name in named])


def _form(run: Run, controls: Any) -> None:
    settings = _settings(run.folder.location, run)
    if st.session_state.get("suggested for") != run.id and not (_chosen(settings) or links.read("played")):
        for name in [name for name, setting in settings.items() if setting.knob][:_SUGGESTED]:
            st.query_params[f"set.{name}"] = ""
    st.session_state["suggested for"] = run.id
    if st.session_state.get("chosen") != _chosen(settings):
        st.session_state["chosen"] = _chosen(settings)
    with controls:
        st.multiselect(
            "Values to change",
            list(settings),
            format_func=lambda name: _title(name, settings[name]),
            placeholder="Type a name, such as hp",
            select_all=False,
            key="chosen",
            on_change=_choose,
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        written = {name: _field(name, settings[name]) for name in _chosen(settings)}
        trials = st.number_input("Games a cell", 1, value=None, step=1000, placeholder="as before", width=170)
        typed = links.as_typed(*(f"set.{name}" for name in written))
        play = st.button("Play", type="primary", icon=":material/play_arrow:", on_click=typed)
    changes = {name: text for name, text in written.items() if text}
    for name in (name for name in changes if settings[name].axis_of):
        where = ", ".join(settings[name].axis_of)
        page.text(f"{name} is an axis of {where}. There, this one value takes the axis's place.", "faint")
    if play:
        with Runner(run_picker.store(), engine="local", progress=_Bar()) as runner:
            played = what_if(runner, run, changes, trials)
        links.forget(*_RESULT)
        st.query_params.update(run=run.id, played=played.id)
        st.rerun()


def _chosen(settings: Mapping[str, Adjustable]) -> list[str]:
    return [key[4:] for key in st.query_params if key.startswith("set.") and key[4:] in settings]


def _choose() -> None:
    written = {f"set.{name}": links.read(f"set.{name}") for name in st.session_state["chosen"]}
    links.forget("set.", *_RESULT)
    st.query_params.update(written)


def _title(name: str, setting: Adjustable) -> str:
    return name + " (assumption)" * setting.param.assumption


def _field(name: str, setting: Adjustable) -> str:
    param, key, now = setting.param, f"set.{name}", setting.now or "varies"
    label = f"{_title(name, setting)}, now {now}"
    if options := ["true", "false"] if param.kind == "bool" else list(map(wording.label, param.choices)):
        return links.choice(
            label, key, ["", *options], show=lambda v: v or "as it is", resets=_RESULT, width=280
        )
    return links.words(label, key, param.accepts, resets=_RESULT, width=280)


if __name__ == "__main__":
    show()
