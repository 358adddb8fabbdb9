import duckdb
import pytest

from steelyard.results.sql.views import OFFLINE, register_views

SPEC = """
trials = 40
[[sweep]]
name = "it's 100%"
model = "duel"
vary = { "hero.hp" = [20, 30] }
band = [{ metric = "win", low = 0.1 }]
"""


@pytest.mark.parametrize("played", [0, 2])
def test_registered_views_equal_the_file_views_with_no_right_to_a_file(project, played):
    project.write("spec.toml", SPEC)
    runs = [project.run(seed=seed) for seed in range(played)]
    with duckdb.connect(config=OFFLINE) as connection:
        register_views(connection, project.store.runs())
        connection.execute("SET enable_external_access = false")
        queries = [f"FROM {view} ORDER BY ALL" for view in ("runs", "cells", "summary", "trials")]
        queries += [f"FROM trials WHERE run = '{run.id}' AND trial < 3 ORDER BY ALL" for run in runs]
        for query in queries:
            assert connection.sql(query).to_arrow_table() == project.store.sql(query)
        assert connection.sql("SELECT count(*) FROM trials").fetchall() == [(80 * played,)]
