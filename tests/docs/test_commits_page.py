import os

import pytest

from support.docs import follow

pytestmark = pytest.mark.slow


def test_the_page_on_commits_shows_what_the_commands_print(tmp_path, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    assert follow("commits.md", tmp_path)
