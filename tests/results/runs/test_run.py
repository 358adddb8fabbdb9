import numpy as np

from steelyard.core.metrics import MetricKind
from support.made_runs import made_run


def test_some_rows_are_those_of_the_whole_summary(tmp_path):
    run = made_run(tmp_path, {name: {"x": np.arange(5), "y": np.ones(5)} for name in "abc"})
    rows = run.rows()
    assert [row["labels"]["name"] for row in rows] == list("aabbcc")
    assert run.rows([5, 0, 4]) == [rows[5], rows[0], rows[4]]
    assert run.rows([]) == []
    assert run.cell_labels == [run.labels(cell) for cell in range(3)]


def test_a_manifest_is_read_back_with_kinds(tmp_path):
    manifest = made_run(tmp_path, {"a": {"win": np.ones(5, np.int8)}}).manifest
    assert manifest.sweeps[0].metrics["win"] is manifest.parts[0].kinds["win"] is MetricKind.BOOL
    assert b'"metrics": {"win": "bool"}' in manifest.to_bytes()
