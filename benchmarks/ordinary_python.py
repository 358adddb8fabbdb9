"""Ordinary Python games, with classes, dicts and tables, against the scripts that their authors would write.

    python benchmarks/ordinary_python.py [--only cpython|pypy] [--seconds 20]

On CPython, one worker that stores every row meets a bare loop that neither seeds nor stores. The ratio is of
games a CPU-second, over all processes. Its first form leaves start-up out, by taking off a very short run.
The two play at the same time on one core, so that a machine whose speed varies slows both alike.

On PyPy, a run of about three times `--seconds` on every core meets a CPython `multiprocessing` script. The
ratio is of games a second, from start to exit. It needs `pypy3` on the PATH.
"""

import argparse
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import psutil
from harness import STEELYARD, print_machine, report, scratch
from ordinary_games import Game, natural_games, skirmish

SHORT = 8  # trials a cell
BARE_LOOP = """
import sys
for cell in cells:
    for _ in range(int(sys.argv[1])):
        play(cell)
"""
POOL = """
import multiprocessing, random, sys

def some(job):
    place, seed, count = job
    random.seed(seed)
    for _ in range(count):
        play(cells[place])

if __name__ == "__main__":
    jobs = [(place, seed, int(sys.argv[1]) // 64) for place in range(len(cells)) for seed in range(64)]
    with multiprocessing.Pool() as pool:
        pool.map(some, jobs, 1)
"""


class Cost(NamedTuple):
    wall: float
    cpu: float


def cost_of(command: Sequence[object], folder: Path) -> Cost:
    """Time a process. Its descendants are watched, since one that is killed reports its time to nobody."""
    began, seen = time.perf_counter(), {}
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        process = psutil.Popen(list(map(str, command)), cwd=folder, stdout=output, stderr=subprocess.STDOUT)
        family, looks = [process], 0
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = family if looks % 10 else [process, *process.children(recursive=True)]
            for each in family:
                with contextlib.suppress(psutil.Error):
                    seen[each.pid] = sum(each.cpu_times()[:2])
            looks += 1
            time.sleep(0.03)
        if process.returncode:
            output.seek(0)
            raise SystemExit(f"{command} failed:\n{output.read()}")
    return Cost(time.perf_counter() - began, sum(seen.values()))


def script(game: Game, body: str, trials: int, folder: Path) -> Cost:
    (folder / "script.py").write_text(game.setup + body, "utf-8")
    return cost_of([sys.executable, "script.py", trials], folder)


def run(game: Game, trials: int, folder: Path, *flags: object) -> Cost:
    shutil.rmtree(folder / "store", ignore_errors=True)
    options = ["--trials", trials, "--engine", "local", "--store", "store", *flags]
    return cost_of([*STEELYARD, "run", game.spec, *options], folder)


def trials_for(game: Game, seconds: float, folder: Path) -> int:
    """Return the trials a cell, in multiples of 64, that a bare loop plays in about this much CPU time."""
    idle, trials = script(game, BARE_LOOP, 0, folder).cpu, 64
    while (spent := script(game, BARE_LOOP, trials, folder).cpu - idle) < 0.3:
        trials *= 4
    return max(1, round(trials * seconds / spent / 64)) * 64


def on_one_core(game: Game, trials: int, folder: Path) -> tuple[Cost, Cost]:
    """Return the costs of the bare loop and of one worker, which take turns on one core."""

    def pin() -> None:
        if sys.platform == "linux":  # This pins the calling thread, and the processes that it starts.
            os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    with ThreadPoolExecutor(2, initializer=pin) as threads:
        bare = threads.submit(script, game, BARE_LOOP, trials, folder)
        ours = threads.submit(run, game, trials, folder, "--workers", 1)
        return bare.result(), ours.result()


def against_bare_loop(game: Game, seconds: float, folder: Path) -> None:
    trials = trials_for(game, seconds, folder)
    run(game, SHORT, folder, "--workers", 1)  # It fills the caches.
    (bare_start, our_start), (bare, ours) = (on_one_core(game, each, folder) for each in (SHORT, trials))
    each = (bare.cpu - bare_start.cpu) / (trials - SHORT) / game.cells
    report(
        f"CPython, {game.name}",
        (bare.cpu - bare_start.cpu) / (ours.cpu - our_start.cpu),
        at_least=0.9,
        detail=f"{each * 1e6:,.0f} µs a game; with start-up {bare.cpu / ours.cpu:.2f}: "
        f"{ours.cpu:.1f} s against {bare.cpu:.1f} s",
    )


def against_pool(game: Game, seconds: float, folder: Path) -> None:
    trials = trials_for(game, seconds * (os.cpu_count() or 1), folder)
    theirs = script(game, POOL, trials, folder)

    def compare(what: str, times: int, target: float | None) -> Cost:
        ours = run(game, trials * times, folder, "--python", "pypy3")
        speed, their_speed = (
            n * game.cells / cost.wall for n, cost in ((trials * times, ours), (trials, theirs))
        )
        report(
            f"PyPy, {game.name}, {what}",
            speed / their_speed,
            at_least=target,
            detail=f"{speed:,.0f} games/s for {ours.wall:.0f} s, against {their_speed:,.0f}; "
            f"by CPU time {theirs.cpu * times / ours.cpu:.2f}",
        )
        return ours

    first = compare(f"as many games as the script plays in {3 * theirs.wall:.0f} s", 3, None)
    compare("a long run", max(3, round(3 * 3 * theirs.wall / first.wall * 1.3)), 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["cpython", "pypy"])
    parser.add_argument("--seconds", type=float, default=20, help="of each script")
    parser.add_argument("--games", default="", help="only those whose names hold this text")
    options = parser.parse_args()
    print_machine()
    with scratch() as folder:
        natural = natural_games(folder)
        tables = [
            skirmish(folder, rows, form, team)
            for rows, form, team in [
                (1000, "frozen dataclasses", 5),
                (1000, "dataclasses", 5),
                (1000, "dicts", 5),
                (20_000, "dataclasses", 5),
                (1000, "frozen dataclasses", 1),
            ]
        ]
        for game in natural + tables if options.only != "pypy" else ():
            if options.games in game.name:
                against_bare_loop(game, options.seconds, folder)
        if options.only != "cpython" and not shutil.which("pypy3"):
            print("PyPy: skipped, pypy3 is not installed")
        elif options.only != "cpython":
            for game in (game for game in natural if options.games in game.name):
                against_pool(game, options.seconds, folder)


if __name__ == "__main__":
    main()
