"""Measures each built-in game at its defaults on one core: compile time, speed and gain from compiling."""

import argparse
import importlib
import os
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from harness import print_machine, report, scratch

from steelyard.experiments.catalog import built_in_games
from steelyard.experiments.sources.source import DiskSource


def speed(play: Any, inputs: Any, seconds: float) -> float:
    from steelyard.sims.backends.base import private_clock

    count = 1
    while True:
        began = time.process_time()
        play(inputs, 0, count, private_clock())
        if (spent := time.process_time() - began) > seconds:
            return count / spent
        count = min(count * 4, int(count * 1.3 * seconds / max(spent, 1e-6)) + 1)


def measure_game(name: str, module: str, seconds: float) -> tuple[float, float, float]:
    from steelyard.sims.backends.base import CellInputs
    from steelyard.sims.compiler.backend import CompiledBackend
    from steelyard.sims.python.model import PythonModel

    model = PythonModel(getattr(importlib.import_module(module), name))
    params = model.info.params
    inputs = CellInputs(
        [param.name for param in params], [param.default for param in params], 0, model.info.metrics
    )
    model.prepared(inputs.names, inputs.values)
    began = time.process_time()
    backend = CompiledBackend(model, name, inputs)
    return (
        time.process_time() - began,
        speed(backend.play, inputs, seconds),
        speed(backend.interpreter.play, inputs, seconds),
    )


def main(names: list[str], scale: float) -> None:
    games, gains = built_in_games(DiskSource(Path.cwd())), []
    print("| Game | Compile, s | Games a second | Times interpreted |\n|---|---:|---:|---:|")
    with scratch() as folder:
        os.environ["STEELYARD_CACHE"] = str(folder)
        for name in names or sorted(games):
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:  # A new process has compiled nothing.
                compiling, fast, slow = pool.submit(measure_game, name, games[name], 0.3 * scale).result()
            gains.append(fast / slow)
            print(
                f"| `{name}` | {compiling:.1f} | {float(f'{fast:.2g}'):,.0f} | {fast / slow:.0f} |",
                flush=True,
            )
    report("Least gain from compiling", min(gains), at_least=30)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="default: every game")
    parser.add_argument("--scale", type=float, default=1.0, help="a share of the full measuring time")
    print_machine()
    main(**vars(parser.parse_args()))
