import duckdb
import pytest

from steelyard.core.errors import SteelyardError
from steelyard.results.sql.restricted import bounded_query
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


def test_a_damaged_run_fails_the_queries_that_need_it_and_no_others(project):
    project.write("game.py", "def play(p, rng):\n    return {'win': True, 'gold': 7, 'bag': ['axe']}")
    project.write("spec.toml", 'trials = 40\n[[sweep]]\nmodel = "game.py:play"')
    damaged, sound = (project.run(seed=seed, workers=1) for seed in range(2))
    damaged.folder.remove(damaged.manifest.parts[0].name)
    for query in (
        f"SELECT trials FROM runs WHERE run = '{sound.id}'",
        f"SELECT count(*) FROM trials WHERE run = '{sound.id}' AND gold > 5",
        f"SELECT sum(win) FROM trials JOIN cells USING (run, cell) WHERE run <> '{damaged.id}'",
        f"SELECT count(*) FROM trials WHERE run IN ('{sound.id}', 'other')",
        "SELECT count(*) FROM trials WHERE run = (SELECT run FROM runs WHERE seed = 1) AND gold > 5",
        "SELECT count(*) FROM trials WHERE run IN (SELECT run FROM runs WHERE status = 'complete')",
    ):
        assert project.store.sql(query)[0].to_pylist() == [40]
    for where in (
        "true",
        "gold > 5",
        "gold IS NOT NULL",
        "win = 1",
        "trial = 3",
        "cell = 0",
        "len(bag) = 1",
        f"run = '{damaged.id}'",
        "run IN (SELECT run FROM runs)",
        "run = (SELECT run FROM runs WHERE seed = 0)",
    ):
        with pytest.raises(SteelyardError, match=f"steelyard resume {damaged.id}") as failure:
            project.store.sql(f"SELECT count(*) FROM trials WHERE {where}")
        assert failure.value.exit_code == 3
    runs = project.store.runs()
    assert bounded_query(runs, f"FROM trials WHERE run = '{sound.id}'").table.num_rows == 40
    with pytest.raises(SteelyardError, match="damaged or missing"):
        bounded_query(runs, "FROM trials")


def test_views_that_cannot_be_replaced_are_said_to_be_out_of_date(project, capsys):
    (project.store_path / "store.duckdb").mkdir()  # A rename fails on it, as on a file that Windows has open.
    project.store.refresh_views()
    assert "store.duckdb is out of date" in capsys.readouterr().err
    assert not list(project.store_path.glob("*.unfinished"))
