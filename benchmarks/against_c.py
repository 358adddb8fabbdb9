"""Times Steelyard against the same duel in C at -O3, and measures its memory and start-up. It needs `cc`."""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from harness import measure, print_machine, report, scratch, steelyard

from steelyard.sims.backends.base import CellInputs, private_clock
from steelyard.sims.compiler.backend import CompiledBackend
from steelyard.sims.games.rpg import duel
from steelyard.sims.python.model import PythonModel

MODEL = PythonModel(duel.duel)
DEFAULTS = [param.default for param in MODEL.info.params]
ROSTER = '[[sweep]]\nmodel = "duel"\n[sweep.vary]\nhero.hp = [24, 32, 40]\nenemy.hp = [9, 18, 40, 54]\n'


def in_c(folder: Path, games: int, processes: int) -> tuple[float, int]:
    """Play the duels in C, and return the seconds that they took and the number of wins."""
    began, share = time.perf_counter(), games // processes
    commands = ([folder / "duel", *map(str, (i * share, share, *DEFAULTS))] for i in range(processes))
    running = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
    wins = sum(int(process.communicate()[0].split()[0]) for process in running)
    return time.perf_counter() - began, wins


def game_loop(folder: Path, games: int) -> None:
    inputs = CellInputs([param.name for param in MODEL.info.params], DEFAULTS, 0, MODEL.info.metrics)
    backend = CompiledBackend(MODEL, Path(duel.__file__).read_text("utf-8"), inputs)
    ours, theirs, block = [], [], 100_000
    for _ in range(3):
        began = time.perf_counter()
        wins = sum(
            int(backend.play(inputs, i, block, private_clock())["win"].sum()) for i in range(0, games, block)
        )
        ours.append(time.perf_counter() - began)
        seconds, c_wins = in_c(folder, games, 1)
        theirs.append(seconds)
        assert wins == c_wins, "the two play different games"
    detail = (
        f"{games / min(ours) / 1e6:.2f} against {games / min(theirs) / 1e6:.2f} million games/s, one core"
    )
    report("Compiled duel, speed against C", min(theirs) / min(ours), at_least=0.8, detail=detail)


def whole_run(folder: Path, games: int) -> None:
    run = ("run", "one.toml", "--workers", 2, "--no-reuse", "--format", "json", "--trials")
    c_seconds, c_wins = in_c(folder, games, 2)
    for engine, target in (("ray", 0.7), ("local", 0.8)):
        timed = steelyard(folder, *run, games, "--engine", engine)
        result = json.loads(timed.stdout)
        assert round(result["rows"][0]["mean"] * games) == c_wins, "the two play different games"
        what = f"{games:,} stored duels on {engine}, speed against two C processes"
        report(
            what,
            c_seconds / timed.seconds,
            at_least=target,
            detail=f"{timed.seconds:.1f} s against {c_seconds:.1f} s",
        )
    stored = sum(
        file.stat().st_size for file in (folder / "store/runs" / result["run"]).rglob("*") if file.is_file()
    )
    report("Bytes a row", stored / games, at_most=2)
    small, large = (
        steelyard(folder, *run, n, "--engine", "ray", memory=True).peak_bytes for n in (games // 10, games)
    )
    report(
        "Peak memory, ten times the trials",
        large / small,
        at_most=1.2,
        detail=f"{large / 1e6:.0f} against {small / 1e6:.0f} MB",
    )


def start_up(folder: Path) -> None:
    ours, imports = [], []
    for _ in range(7):
        ours.append(steelyard(folder, "run", "roster.toml", "--trials", 10_000, "--no-reuse").seconds)
        imports.append(
            measure([sys.executable, "-c", "import numba, pyarrow.parquet, duckdb"], folder).seconds
        )
    a, b = statistics.median(ours), statistics.median(imports)
    report(
        "Warm 12-cell run, time against three imports",
        a / b,
        at_most=3,
        detail=f"{a:.2f} s against {b:.2f} s",
    )


def main(scale: float) -> None:
    with scratch() as folder:
        subprocess.run(
            ["cc", "-O3", "-march=native", "-o", folder / "duel", Path(__file__).with_name("duel.c")],
            check=True,
        )
        (folder / "one.toml").write_text('[[sweep]]\nmodel = "duel"\n', "utf-8")
        (folder / "roster.toml").write_text(ROSTER, "utf-8")
        steelyard(folder, "run", "roster.toml")  # This run compiles the game.
        game_loop(folder, max(1, int(100 * scale)) * 100_000)
        start_up(folder)
        whole_run(folder, max(1, int(200 * scale)) * 1_000_000)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="a share of the full size")
    print_machine()
    main(parser.parse_args().scale)
