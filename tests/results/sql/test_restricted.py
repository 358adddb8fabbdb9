import numpy as np
import pytest

from steelyard.core.errors import InputError
from steelyard.results.sql.restricted import Limits, bounded_query
from steelyard.results.store import open_store
from support.made_runs import made_run


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("queried")
    made_run(folder / "store", {"a": {"score": np.arange(100)}})
    (folder / "private.csv").write_text("a\n1\n", encoding="utf-8")
    return open_store(folder / "store")


def test_it_answers_and_says_when_rows_are_cut(store):
    query = "WITH t AS (FROM trials) SELECT score, score FROM t ORDER BY score DESC; -- the best"
    answer = bounded_query(store.runs(), query, Limits(seconds=600, rows=3))
    assert answer.cut and answer.table[0].to_pylist() == [99, 98, 97]
    assert len(set(answer.table.column_names)) == 2


@pytest.mark.parametrize(
    "query",
    [
        "WITH x AS (COPY (SELECT 1) TO '{run}/summary.parquet') SELECT 1",
        "EXPLAIN ANALYZE COPY (SELECT 1) TO '{run}/new.csv'",
        "SELECT 1; ATTACH '{run}/new.db'",
        "FROM read_csv('{run}/../../../private.csv')",
    ],
)
def test_it_touches_no_file(store, query):
    before = store.folder.sizes()
    with pytest.raises(InputError, match="Write one SELECT"):
        bounded_query(store.runs(), query.format(run=store.run().folder.location), Limits(seconds=600))
    assert store.folder.sizes() == before


@pytest.mark.parametrize(
    ("query", "limits", "said"),
    [
        ("SELECT sum(hash(range)) FROM range(1e15::BIGINT)", Limits(seconds=2), "stopped after 2 seconds"),
        (
            "SELECT len(repeat('x', 900_000_000 + range)) FROM range(2)",
            Limits(600, 400_000_000),
            "(?i)memory",
        ),
        ("SELECT repeat('x', 5000)", Limits(600, result_bytes=1000), "Select less"),
    ],
)
def test_it_is_bounded(store, query, limits, said):
    with pytest.raises(InputError, match=said):
        bounded_query(store.runs(), query, limits)
