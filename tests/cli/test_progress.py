"""Progress is quiet at first, redraws one line in a terminal, and writes few lines to a log."""

import sys
from types import SimpleNamespace

import pytest

from steelyard.cli import progress
from steelyard.workers.progress import Status

STATUS = Status("playing [bold]duel", 1500, 20_000, 1234.5, None)
LINE = "playing [bold]duel: 1,500 of 20,000 games, 1,230 games/s"
ERASE_LINE = "\x1b[2K"


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_a_log_gets_a_plain_line_ever_less_often(clock, capsys):
    with progress.StderrProgress() as shown:
        for tenths in range(2000):
            clock.now = tenths / 10
            shown.update(STATUS)
    assert capsys.readouterr() == ("", f"{LINE}\n" * 4)


def test_a_terminal_gets_one_line_that_makes_way_for_notices(clock, capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress.StderrProgress() as shown:
        shown.update(STATUS)
        assert capsys.readouterr().err == ""
        clock.now = 1.5
        shown.update(STATUS)
        assert capsys.readouterr().err.endswith(LINE)
        shown.notice("Mind this.")
        assert capsys.readouterr().err.endswith(f"{ERASE_LINE}Mind this.\n")
        shown.update(STATUS)
    written = capsys.readouterr()
    assert written.out == "" and LINE in written.err and written.err.endswith(ERASE_LINE)
