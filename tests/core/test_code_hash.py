import pytest

from steelyard.core import code_hash


@pytest.fixture
def hashes_after_edit(tmp_path, monkeypatch):
    """Gives a function that edits a file of a pretend package, and says which of the two hashes changed."""
    monkeypatch.setattr(code_hash, "_PACKAGE", tmp_path)

    def edit(name, before=b"x = 1\n", after=b"x = 2\n"):
        (tmp_path / name).parent.mkdir(parents=True)
        seen = []
        for text in (before, after):
            (tmp_path / name).write_bytes(text)
            seen.append((code_hash.runtime_digest.__wrapped__(), code_hash.fingerprint.__wrapped__()))
        return tuple(old != new for old, new in zip(*seen))

    return edit


@pytest.mark.parametrize(
    "name",
    ["core/a.py", "sims/a.py", "sims/compiler/lowering/a.py", "workers/child/a.py", "workers/jobs/a.py"],
)
def test_code_that_plays_games_is_in_both_hashes(hashes_after_edit, name):
    assert hashes_after_edit(name) == (True, True)


@pytest.mark.parametrize(
    "name", ["results/format/a.py", "workers/engines/ray/a.py", "experiments/sources/a.py"]
)
def test_other_code_on_a_node_is_only_in_the_fingerprint(hashes_after_edit, name):
    assert hashes_after_edit(name) == (False, True)


@pytest.mark.parametrize("name", ["sims/games/rpg/a.py", "experiments/specs/a.py"])
def test_what_snapshots_hold_is_in_neither_hash(hashes_after_edit, name):
    assert hashes_after_edit(name) == (False, False)


def test_windows_line_endings_change_neither_hash(hashes_after_edit):
    assert hashes_after_edit("sims/a.py", after=b"x = 1\r\n") == (False, False)
