"""Plays built-in games at their defaults here and in another installation, and compares speed and rows.

Each plays whole runs on one worker, in turn. A speed is the games of a run over its CPU seconds, less those
of a run of one game, so starting and compiling are left out and storing is not.
"""

import argparse
import json
import os
import statistics
import sys
from pathlib import Path
from typing import Any

from harness import measure, print_machine, report, scratch

GAMES = ["cryptogram", "match3", "tiles"]
COMPARED_ROWS = 5000


class Installation:
    """One Python with Steelyard in it, and a folder for its store."""

    def __init__(self, python: str, folder: Path) -> None:
        self.python, self.folder = python, folder
        folder.mkdir(parents=True)

    def steelyard(self, *arguments: object) -> str:
        command = [self.python, "-P", "-m", "steelyard", *arguments]
        return measure(command, self.folder, env={"STEELYARD_STORE": str(self.folder / "store")}).stdout

    def cpu_seconds(self, game: str, trials: int) -> float:
        (self.folder / "spec.toml").write_text(f'[[sweep]]\nmodel = "{game}"\ntrials = {trials}\n', "utf-8")
        before = os.times()
        self.steelyard("run", "spec.toml", "--engine", "local", "--workers", 1, "--no-reuse")
        after = os.times()
        return after.children_user + after.children_system - before.children_user - before.children_system

    def speed(self, game: str, trials: int) -> float:
        start_up = self.cpu_seconds(game, 1)
        return trials / (self.cpu_seconds(game, trials) - start_up)

    def rows(self) -> list[dict[str, Any]]:
        """Return the first rows of the only run so far."""
        query = f"SELECT * EXCLUDE (run) FROM trials ORDER BY trial LIMIT {COMPARED_ROWS}"
        return json.loads(self.steelyard("sql", query, "--format", "json"))


def main(other: str, names: list[str], trials: int, rounds: int) -> None:
    for game in names or GAMES:
        with scratch() as folder:
            ours, theirs = Installation(sys.executable, folder / "a"), Installation(other, folder / "b")
            for each in (ours, theirs):
                each.cpu_seconds(game, COMPARED_ROWS)  # This compiles the game too.
            pairs = zip(ours.rows(), theirs.rows(), strict=True)
            differing = sum(any(new[metric] != old[metric] for metric in old) for new, old in pairs)
            speeds = [(ours.speed(game, trials), theirs.speed(game, trials)) for _ in range(rounds)]
        report(f"{game}, rows of {COMPARED_ROWS:,} that differ", differing, at_most=0)
        if speeds:
            detail = "; ".join(f"{new:,.0f} against {old:,.0f} games a second" for new, old in speeds)
            report(
                f"{game}, times as fast", statistics.median(new / old for new, old in speeds), detail=detail
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", help="the Python of the other installation")
    parser.add_argument("names", nargs="*", help=f"default: {', '.join(GAMES)}")
    parser.add_argument("--trials", type=int, default=20_000, help="games in a timed run")
    parser.add_argument("--rounds", type=int, default=2, help="0 compares only the rows")
    print_machine()
    main(**vars(parser.parse_args()))
