"""Shards that know nothing of each other still give one summary, or a clear failure."""

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.experiments.planning.plan import PlannedCell
from steelyard.experiments.sources.snapshot import Snapshot
from steelyard.results.format.manifest import Manifest, ModelRecord, SweepRecord
from steelyard.results.format.parts import PartWriter, TrialBlock
from steelyard.results.runs.recorder import cells_table, create_run
from steelyard.results.runs.run import Run
from steelyard.results.sql.views import register_views
from steelyard.results.store import open_store
from steelyard.sims.python.outcomes import to_columns

KEYS = st.sampled_from(["a", "A", "a]b", ""])
NUMBERS = st.sampled_from([0, 1, -3, 2.5, float("inf")])
FIELDS = [KEYS, st.lists(KEYS, max_size=3), st.lists(NUMBERS, max_size=3), st.dictionaries(KEYS, NUMBERS)]


def recorded(folder, values, size, order=list):
    """Store one field of one cell, from shards of `size` games that arrive in the given order."""
    store = open_store(folder)
    sweep = SweepRecord("made", ModelRecord("made"), [], {}, [], 0, 1, len(values))
    manifest = Manifest("made", "made.toml", 0, 0.95, [sweep], {}, {})
    cells = [PlannedCell({}, "{}", (), "key")]
    recorder = create_run(
        store.new_run_folder(), manifest, Snapshot({}).to_zip(), cells_table(manifest.sweeps, cells)
    )
    for start in order(range(0, len(values), size)):
        games = [{"x": value} for value in values[start : start + size]]
        writer = PartWriter(recorder.run.folder, sweep.folder)
        writer.add(TrialBlock([0], start, len(games), to_columns(games, {}, start)))
        recorder.add(*writer.finish())
    recorder.finish()
    return Run(recorder.run.folder)


@settings(max_examples=30)
@given(st.sampled_from(FIELDS).flatmap(lambda field: st.lists(st.none() | field, min_size=1, max_size=6)))
def test_the_split_changes_neither_the_summary_nor_the_games(tmp_path_factory, values):
    folder = tmp_path_factory.mktemp("store")
    whole, split = recorded(folder, values, len(values)), recorded(folder, values, 1, reversed)
    assert whole.rows() == split.rows()
    assert [split.stored_trial(0, trial)["x"] for trial in range(len(values))] == values


@pytest.mark.parametrize(
    "values", [[None, [], ["a"]], [None, [], [1], [1.5]], [None, {}, {"a": 1}], [None, "a"]]
)
def test_sql_gives_one_type_to_parts_that_knew_less(tmp_path, values):
    run = recorded(tmp_path, values, 1)
    query = "SELECT x FROM trials ORDER BY trial"
    assert open_store(tmp_path).sql(query)["x"].to_pylist(maps_as_pydicts="strict") == values
    with duckdb.connect() as connection:
        register_views(connection, [run])
        assert [row[0] for row in connection.sql(query).fetchall()] == values


@pytest.mark.parametrize(("one", "other"), [("a", ["a"]), (1, "a"), ([1], ["a"]), ({"a": 1}, 2)])
def test_a_shape_that_changes_between_shards_fails_the_cell(tmp_path, one, other):
    (failure,) = recorded(tmp_path, [None, one, None, other], 2).manifest.failures
    assert failure.trial == 3
    assert f"the metric x is {other!r}, but in other games" in failure.message
    assert open_store(tmp_path).sql("SELECT count(x) AS n FROM trials")["n"].to_pylist() == [1]
