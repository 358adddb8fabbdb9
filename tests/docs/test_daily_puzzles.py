"""Follows docs/daily-puzzles.md, with the very commands and files that the page shows."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

import pytest

from support import docs
from support.number_puzzles import SumPuzzle, verify_king_math

pytestmark = pytest.mark.slow

PAGE = (Path(__file__).parents[2] / "docs" / "daily-puzzles.md").read_text("utf-8")
DAYS_PRINTED = 7  # Replays are interpreted, and a whole year of them would only be slower.


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def follow(command, folder):
    program, *arguments = shlex.split(command)
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    program = sys.executable if program == "python" else shutil.which(program, path=path)
    environment = os.environ | {"PATH": path, "STEELYARD_STORE": str(folder / "store")}
    subprocess.run([program, *arguments], cwd=folder, env=environment, check=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("daily")
    (folder / "daily.toml").write_text(blocks("toml")[0], "utf-8")
    (folder / "print_year.py").write_text(blocks("python")[0], "utf-8")
    follow(blocks("sh")[0], folder)
    return folder


def printed_days(folder, game):
    """Return, for each day, the lines of its puzzle and of its solution."""
    (select,) = (block for block in blocks("sh") if f"--out {game}.json" in block)
    follow(select, folder)
    picks = json.loads((folder / f"{game}.json").read_bytes())
    assert len({pick["trial"] for pick in picks}) == 365
    (folder / f"{game}.json").write_text(json.dumps(picks[:DAYS_PRINTED]), "utf-8")
    (command,) = (line for line in blocks("sh")[-1].splitlines() if game in line)
    follow(command, folder)
    files = [
        [day.splitlines() for day in (folder / f"{game}-{name}.txt").read_text("utf-8").split("\n\n")]
        for name in ("puzzles", "solutions")
    ]
    for days in files:
        assert [day[0] for day in days] == [str(date(2027, 1, 1) + timedelta(n)) for n in range(DAYS_PRINTED)]
    assert len({tuple(day[1:]) for day in files[0]}) == DAYS_PRINTED
    return list(zip(*files))


def test_sum_paths(folder):
    days = printed_days(folder, "sum_paths")
    for puzzle, solution in days:
        assert len(puzzle) == 7  # It has the date, the targets and the grid, and gives nothing away.
        day = SumPuzzle(puzzle + solution)
        day.verify(day.printed_solution())
    puzzle, solution = days[0]
    assert "\n".join([*puzzle, "", *solution]) in PAGE


def test_king_math(folder):
    for puzzle, solution in printed_days(folder, "king_math"):
        assert len(puzzle) == 5
        verify_king_math(puzzle + solution)


def test_daily_words(folder):
    for puzzle, solution in printed_days(folder, "daily_words"):
        rack = re.search(r"rack ([A-Z]{20})\b", puzzle[1])[1]
        placed = Counter(re.findall("[A-Z]", "".join(solution[2:])))
        assert placed and placed <= Counter(rack)


def test_real_scores_give_the_mix_of_players_and_the_tile_factor(project):
    assert docs.follow("daily-puzzles.md", project.folder)
