"""How a store bears a year of use: thousands of runs, a large data file, and a million cells."""

import argparse
import contextlib
import io
import random
import secrets
import shutil
import statistics
import subprocess
import time
from pathlib import Path

import psutil
from harness import STEELYARD, print_machine, report, scratch, steelyard

from steelyard import open_store, run
from steelyard.core.variables import environment
from steelyard.results.runs.pruning import Room
from steelyard.results.storage.local import LocalFolder

SHORT_RUN = ("run", "warden", "--trials", 2000)  # Its games take so little that reuse gains nothing.
GAME = """
import random
from steelyard.sims import model

with open("terrain.bin", "rb") as file:
    TERRAIN = file.read()

@model(compile=False)
def play(p):
    return {"win": random.choice(TERRAIN) > THRESHOLD + p["level"]}
"""
SPEC = """
trials = 1000
[[sweep]]
model = { function = "game.py:play", files = ["terrain.bin"] }
vary = { level = [1, 2, 3] }
"""


def cpu_seconds(folder: Path, *arguments: object) -> float:
    """Return the CPU time of a whole command, with its children."""
    before = psutil.Process().cpu_times()
    steelyard(folder, *arguments)
    after = psutil.Process().cpu_times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def crowded(folder: Path, scale: float) -> None:
    """Each timed run has an edit of its own, so it looks through every stored run for the trials it lacks."""
    full, count = folder / "full", round(3000 * scale)
    full.mkdir()
    steelyard(full, *SHORT_RUN)
    (first,) = (full / "store/runs").iterdir()
    for _ in range(count - 1):
        shutil.copytree(first, first.with_name(secrets.token_hex(4)))
    times = []
    for hp in range(25, 30):
        (empty := folder / str(hp)).mkdir()
        command = (*SHORT_RUN, "--set", f"heroes.Witch.hp={hp}")
        times.append([cpu_seconds(place, *command) for place in (empty, full)])
    alone, among = map(statistics.median, zip(*times))
    what = f"CPU time of a short run among {count:,} stored ones against one in an empty store"
    report(what, among / alone, at_most=2, detail=f"{among:.2f} s and {alone:.2f} s, medians of five")


def large_file(folder: Path, scale: float) -> None:
    """Then `prune` is killed again and again, each time just after it has begun on another run."""
    store, cache, count = open_store(folder / "store"), folder / "cache", round(200 * scale)
    (folder / "terrain.bin").write_bytes(random.randbytes(20_000_000))
    (folder / "spec.toml").write_text(SPEC, "utf-8")
    with environment({"STEELYARD_CACHE": str(cache)}):
        for edit in range(count):
            (folder / "game.py").write_text(GAME.replace("THRESHOLD", str(edit)), "utf-8")
            with contextlib.redirect_stderr(io.StringIO()):  # Each run has the same notice.
                run(folder / "spec.toml", store=store, workers=1)
        for name, place in (("store", store.folder), ("cache", LocalFolder(cache.as_posix()))):
            taken = Room(file for file in place.files() if "/trials/" not in file.name).taken
            report(f"MB in the {name} after {count} edits, besides trials", taken / 1e6, at_most=100)
        figures, kills = {each.id: each.rows() for each in store.runs()}, 0
        for victim in store.runs()[:0:-10]:
            command = [*STEELYARD, "prune", "--keep", "1", "--store", store.folder.location]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as pruning:
                while pruning.poll() is None and not victim.folder.exists("leases"):
                    time.sleep(0.001)
                time.sleep(random.uniform(0, 0.03))
                kills += pruning.poll() is None
                pruning.kill()
            runs = store.runs()
            assert {each.id: each.rows() for each in runs if each.status == "complete"} == figures
            rows = store.sql("SELECT count(*) FROM trials")[0][0].as_py()
            assert rows == 3000 * sum(not each.manifest.pruned for each in runs)
    print(f"prune was killed {kills} times, and every run stayed readable")


def many_cells(folder: Path, scale: float) -> None:
    rows = round(10_000 * scale)
    axes = '"hero.hp" = { from = 1, to = 100, step = 1 }\n'
    axes += f"max_turns = {{ from = 201, to = {200 + rows}, step = 1 }}"
    (folder / "many.toml").write_text(
        f'trials = 10\n[[sweep]]\nmodel = "duel"\n[sweep.vary]\n{axes}', "utf-8"
    )
    peak = steelyard(folder, "run", "many.toml", "--engine", "local", "--workers", 2, memory=True).peak_bytes
    report(f"GB of memory for {rows * 100:,} cells, driver and workers together", peak / 1e9)


def main() -> None:
    parts = {part.__name__: part for part in (crowded, large_file, many_cells)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the runs and the cells")
    options = parser.parse_args()
    print_machine()
    for name in options.only:
        with scratch() as folder:
            parts[name](folder, options.scale)


if __name__ == "__main__":
    main()
