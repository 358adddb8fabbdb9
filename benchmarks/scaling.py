"""How a run scales with workers, cells and trials, and how many cores one driver can feed."""

import argparse
import sys
import time
from pathlib import Path

from harness import print_machine, report, scratch, steelyard

from steelyard.core.variables import environment
from steelyard.experiments.experiment import Experiment
from steelyard.workers.progress import Progress, Status
from steelyard.workers.runner import Runner
from steelyard.workers.scheduling.scheduler import SHARDS_A_SECOND

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.cluster import Cluster

ENGINES = ["local", "ray"]
SLEEPER = """
import time
from typing import NamedTuple
from steelyard.sims import Rng, model

class Nap(NamedTuple):
    seconds: float = 0.01

@model(compile=False)
def nap(p: Nap, rng: Rng):
    time.sleep(p.seconds)
    return {"win": rng.chance(0.5)}
"""


def duels(folder: Path, trials: float, *flags: object, axes: str = "", memory: bool = False):
    """One run from start to exit. Its rows are then deleted, to spare the disk."""
    spec = f'trials = {max(1, int(trials))}\n[[sweep]]\nmodel = "duel"\n[sweep.vary]\n{axes}'
    (folder / "duels.toml").write_text(spec, "utf-8")
    measured = steelyard(folder, "run", "duels.toml", "--no-reuse", *flags, memory=memory)
    steelyard(folder, "delete", "latest")
    return measured


def workers(folder: Path, scale: float) -> None:
    for engine in ENGINES:
        one, two = (duels(folder, 1e9 * scale, "--engine", engine, "--workers", n).seconds for n in (1, 2))
        detail = f"{1e9 * scale:,.0f} duels: {one:.1f} s and {two:.1f} s"
        report(f"two workers against one, {engine}", one / two, at_least=1.8, detail=detail)


def cells(folder: Path, scale: float) -> None:
    rows = max(1, round(1000 * scale))
    many = '"hero.hp" = { from = 1, to = 100, step = 1 }\n'
    many += f"max_turns = {{ from = 201, to = {200 + rows}, step = 1 }}"
    few = '"hero.hp" = { from = 5, to = 95, step = 10 }'
    small, large = duels(folder, 100, axes=many).seconds, duels(folder, rows * 1000, axes=few).seconds
    what = f"{rows * 100:,} cells of 100 trials against 10 of {rows * 1000:,}"
    report(what, small / large, at_most=5, detail=f"{small:.1f} s and {large:.1f} s")


def memory(folder: Path, scale: float) -> None:
    """One engine at a time: `auto` would start Ray for the longer run alone."""
    for engine in ENGINES:
        short, long = (
            duels(folder, n * scale, "--engine", engine, memory=True).peak_bytes for n in (1e8, 1e9)
        )
        what = f"peak memory of {1e9 * scale:,.0f} duels against a tenth, {engine}"
        report(what, long / short, at_most=1.2, detail=f"{long / 1e6:,.0f} MB and {short / 1e6:,.0f} MB")


class Meter(Progress):
    def __init__(self) -> None:
        super().__init__()
        self.readings: list[tuple[int, float, float]] = []

    def say(self, text: str) -> None:
        pass

    def update(self, status: Status) -> None:
        self.readings.append((status.done, time.perf_counter(), time.process_time()))


def driver(folder: Path, scale: float) -> None:
    """Each shard is one trial that sleeps. The nodes share this machine, so they slow the driver down."""
    shards, meter = max(2000, int(20_000 * scale)), Meter()
    (folder / "nap.py").write_text(SLEEPER, "utf-8")
    (folder / "nap.toml").write_text(f'trials = {shards}\n[[sweep]]\nmodel = "nap.py:nap"\n', "utf-8")
    with Cluster(dashboard=False) as cluster, environment(cluster.env):
        for _ in range(2):
            cluster.add_node(cpus=max(2, round(12 * min(scale, 1))))
        with Runner(folder / "naps", address=cluster.address, progress=meter, shard_rows=1) as runner:
            assert len(runner.run(Experiment.load(folder / "nap.toml")).manifest.parts) == shards
    steady = [reading for reading in meter.readings if reading[0] >= shards / 3]
    done, seconds, cpu = (last - first for first, last in zip(steady[0], steady[-1]))
    report(
        "shards a second, sustained", done / seconds, detail=f"{1000 * cpu / done:.2f} ms of driver CPU each"
    )
    report("shards a second for one core of the driver's own", done / cpu)
    detail = f"an estimate for 10-second shards; on 2,000 cores they last up to {2000 / SHARDS_A_SECOND:g} s"
    report("cores fed at the sustained rate", 10 * done / seconds, at_least=2000, detail=detail)
    report("cores fed by a driver with a core of its own", 10 * done / cpu, at_least=2000, detail=detail)


def main() -> None:
    parts = {part.__name__: part for part in (workers, cells, memory, driver)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--engine", choices=ENGINES, help="default: both")
    options = parser.parse_args()
    ENGINES[:] = [options.engine] if options.engine else ENGINES
    print_machine()
    with scratch() as folder:
        duels(folder, 10)  # compiles
        for name in options.only:
            parts[name](folder, options.scale)


if __name__ == "__main__":
    main()
