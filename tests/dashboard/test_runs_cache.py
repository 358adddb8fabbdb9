import shutil
from types import SimpleNamespace

from steelyard.dashboard.data import runs as cache
from support.pages import write_game


def test_a_complete_run_is_read_again_only_after_a_while(project, monkeypatch):
    write_game(project)
    played = project.run(trials=5)
    monkeypatch.setenv("STEELYARD_STORE", str(project.store_path))
    (first,) = cache.list_runs().runs
    assert cache.list_runs().runs[0] is first

    folder = project.store_path / "runs" / played.id
    (folder / "run.json").write_bytes(b"{")
    later = cache.time.monotonic() + 61
    monkeypatch.setattr(cache, "time", SimpleNamespace(monotonic=lambda: later))
    listed = cache.list_runs()
    assert listed.runs == [] and "is damaged" in listed.unreadable[0]

    shutil.rmtree(folder)
    assert cache.list_runs() == ([], [])
