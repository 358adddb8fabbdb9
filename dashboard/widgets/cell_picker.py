"""Lets the visitor find cells by name, and choose one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st

from steelyard.dashboard.data.runs import RunState, state_of
from steelyard.dashboard.widgets import links, page, sweep_table
from steelyard.results.analysis.band_status import Urgency, urgency, worst_first
from steelyard.results.format.arrow import to_numpy
from steelyard.results.reports.phrases import shortened
from steelyard.results.runs.run import Run

_OFFERED_CELLS = 200
_TITLE_LETTERS = 60
_NOTES = {
    Urgency.FAILED: "failed",
    Urgency.OUTSIDE: "outside",
    Urgency.UNDECIDED: "undecided",
    Urgency.ACCEPTED: "accepted",
}


def search_field(resets: Sequence[str]) -> None:
    links.words("Find by name", "find", "such as: Witch, Rat", resets=resets)


def search_terms() -> list[str]:
    """Return the parts of the visitor's search, which commas divide."""
    return [term for part in links.read("find").split(",") if (term := part.strip().casefold())]


def matching(run: Run, cells: np.ndarray) -> np.ndarray:
    """Return for each of these cells whether its name holds every part of the search."""
    found = np.ones(len(cells), bool)
    for term in search_terms():
        found &= _names(state_of(run), run).iloc[cells].str.contains(term, regex=False).to_numpy(bool)
    return found


@st.cache_resource(max_entries=3, show_spinner=False)
def _names(state: RunState, _run: Run) -> pd.Series:
    cells = ((sweep, cell) for sweep in _run.manifest.sweeps for cell in sweep.cells)
    labels = _run.cell_labels
    return pd.Series([f"{s.name}: {sweep_table.cell_name(s, labels[cell])}".casefold() for s, cell in cells])


def pick_cell(run: Run, default: int = 0) -> int:
    """Draw the choice of a cell, with the worst first, and return its number."""
    size = run.manifest.size
    if size > _OFFERED_CELLS or links.read("find"):
        search_field(["cell", "trial"])
    urgencies, ranked = _ranked_cells(state_of(run), run)
    found = ranked[matching(run, ranked)].tolist()
    if not found:
        page.note(f'No cell\'s name holds "{links.read("find")}".', "unsure")
    chosen = links.whole("cell", found[0] if found and search_terms() else default, size)
    names = _titles(run, [*found[:_OFFERED_CELLS], chosen], urgencies)
    label = f"Cell (the worst {_OFFERED_CELLS} of {len(found):,})" if len(found) > _OFFERED_CELLS else "Cell"
    return int(
        links.choice(label, "cell", list(names), str(chosen), show=names.__getitem__, resets=["trial"])
    )


def _titles(run: Run, cells: Sequence[int], urgencies: np.ndarray) -> dict[str, str]:
    """Return a title for each cell that is short enough to be told from the others in a menu."""
    sweeps = {cell: run.manifest.sweep_of(cell) for cell in cells}
    names = {cell: sweep_table.cell_name(sweep, run.labels(cell)) for cell, sweep in sweeps.items()}
    short = shortened((name for name in names.values() if len(name) > _TITLE_LETTERS), _TITLE_LETTERS)
    titles = {}
    for cell, name in names.items():
        title = ": ".join(dict.fromkeys([sweeps[cell].name, short.get(name, name)]))
        titles[str(cell)] = " · ".join(filter(None, [title, _NOTES.get(urgencies[cell])]))
    return titles


@st.cache_resource(max_entries=6, show_spinner=False)
def _ranked_cells(state: RunState, _run: Run) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's `Urgency`, and the cells' numbers with the furthest from their band first."""
    cell, urgencies = to_numpy(_run.measures["cell"]), np.full(_run.manifest.size, Urgency.NO_BAND)
    np.minimum.at(urgencies, cell, urgency(_run))
    ranked = cell[worst_first(_run, np.arange(len(cell)))]
    return urgencies, pd.unique(np.append(ranked, np.arange(_run.manifest.size)))
