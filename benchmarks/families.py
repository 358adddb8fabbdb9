"""What families add to a run, in time and in memory.

    python benchmarks/families.py

The time is the CPU time of whole runs of the tests' economy: as it is, with its 60-step series and its two
breakdowns, and with a result that has only its three scalars. The memory is the peak of all processes for a
compiled game with a 200-step series, at two lengths of run. Needs Linux or macOS.
"""

import os
import shutil
from pathlib import Path

from harness import print_machine, report, scratch, steelyard

ECONOMY = Path(__file__).parents[1] / "tests/support/natural"
REPEATS = 5
SHORT, LONG = 500_000, 5_000_000
ONLY_SCALARS = """

def scalars(cfg: Config):
    life = simulate(cfg)
    return {"day_level_20": life.day_level_20, "level": life.level, "usd": life.usd}
"""
WALK = """
from typing import NamedTuple
from steelyard.sims import Rng

class Params(NamedTuple):
    days: int = 200

class Life(NamedTuple):
    gold: list[int]

def walk(p: Params, rng: Rng) -> Life:
    gold, curve = 0, []
    for _ in range(p.days):
        gold += rng.below(100)
        curve.append(gold)
    return Life(curve)
"""


def cpu_seconds(folder: Path, spec: str) -> float:
    began = sum(os.times()[:4])
    steelyard(folder, "run", spec, "--engine", "local", "--workers", 1, "--no-reuse")
    spent = sum(os.times()[:4]) - began
    shutil.rmtree(folder / "store")
    return spent


def time_of_families(folder: Path) -> None:
    shutil.copytree(ECONOMY, folder, dirs_exist_ok=True)
    with (folder / "economy.py").open("a", encoding="utf-8") as game:
        game.write(ONLY_SCALARS)
    spec = (folder / "economy.toml").read_text("utf-8")
    (folder / "scalars.toml").write_text(spec.replace(":simulate", ":scalars"), "utf-8")
    pairs = [[cpu_seconds(folder, name) for name in ("economy.toml", "scalars.toml")] for _ in range(REPEATS)]
    whole, scalars = map(min, zip(*pairs))
    detail = f"{whole:.2f} s against {scalars:.2f} s"
    report("the economy with its families, against its scalars", whole / scalars, at_most=1.15, detail=detail)


def memory_of_a_series(folder: Path) -> None:
    (folder / "walk.py").write_text(WALK, "utf-8")
    (folder / "walk.toml").write_text('[[sweep]]\nmodel = "walk.py:walk"', "utf-8")
    options = ("--engine", "local", "--workers", 1, "--no-reuse")
    _, short, long = (  # The first run compiles.
        steelyard(folder, "run", "walk.toml", "--trials", trials, *options, memory=True).peak_bytes
        for trials in (10, SHORT, LONG)
    )
    detail = f"{long / 1e6:,.0f} MB against {short / 1e6:,.0f} MB"
    report(f"memory for {LONG:,} series, against {SHORT:,}", long / short, at_most=1.25, detail=detail)


def main() -> None:
    print_machine()
    for benchmark in (time_of_families, memory_of_a_series):
        with scratch() as folder:
            benchmark(folder)


if __name__ == "__main__":
    main()
