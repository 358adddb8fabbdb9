import numpy as np
import pytest

from steelyard.results.runs.derived import cached_json
from support.made_runs import made_run


@pytest.fixture
def run(tmp_path):
    return made_run(tmp_path, {"a": {"score": np.arange(5)}})


def test_a_cache_serves_only_its_own_version(run):
    assert cached_json(run, "answer", 1, lambda _: [1]) == [1]
    assert cached_json(run, "answer", 1, lambda _: ["worked out again"]) == [1]
    assert cached_json(run, "answer", 2, lambda _: [2]) == [2]


def test_a_damaged_cache_is_worked_out_again(run):
    run.folder.write("answer-v1.json", b"[1,")
    assert cached_json(run, "answer", 1, lambda _: [2]) == [2]


def test_an_incomplete_run_keeps_no_cache(run):
    run.folder.remove(run.manifest.parts[0].name)
    cached_json(run, "answer", 1, lambda _: [1])
    assert cached_json(run, "answer", 1, lambda _: [2]) == [2]
