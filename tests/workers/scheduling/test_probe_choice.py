"""A probe's windows are true to the store, cover its cells, and include its rare games."""

import numpy as np
import pytest

from steelyard.core.columns import length
from steelyard.workers.scheduling.probe_choice import choose_windows
from support.made_runs import made_run


def windows_of(run, cells, trials):
    return choose_windows(run, run.manifest.parts, set(cells), trials, seconds=600)


@pytest.mark.parametrize(
    ("size", "games", "layout"),
    [(1, 1, {}), (5, 700, {"step": 64}), (200, 30, {"together": 50}), (4, 60_000, {})],
)
def test_windows_hold_the_stored_rows_of_every_wanted_cell_and_no_others(tmp_path, size, games, layout):
    cells = {str(cell): {"id": cell * 10**6 + np.arange(games)} for cell in range(size)}
    wanted, trials = range(0, size, 2), games // 2 + 1
    windows = windows_of(made_run(tmp_path, cells, **layout), wanted, trials)
    assert {window.cell for window in windows} == set(wanted)
    for cell, start, columns in windows:
        assert columns["id"].tolist() == [cell * 10**6 + start + n for n in range(length(columns))]
        assert start + length(columns) <= trials


def test_rare_games_come_among_the_first_and_the_others_vary(tmp_path):
    gold, turns = np.arange(20_000) % 2 * 10, np.ones(20_000)
    gold[[123, 4567]] = 1000, 5
    turns[19_000] = np.nan
    run = made_run(tmp_path, {"a": {"gold": gold, "turns": turns}})
    one, other = ([window.start for window in windows_of(run, [0], 20_000)] for _ in range(2))
    assert set(one[1:6:2]) == {123, 4567, 19_000}
    assert set(one) != set(other) and max(one[::2]) - min(one[::2]) > 10_000
