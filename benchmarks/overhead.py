"""What Steelyard adds to each trial of an interpreted Python game and of a Node engine.

    python benchmarks/overhead.py

Both games are trivial. The figure is the CPU time of Steelyard's own processes (seeding, messages, summaries
and Parquet), as the difference between a long run and a short one, so start-up cancels. For Python the time
of a bare loop over the same function is taken off; Node's time is never counted. Needs Linux or macOS.
"""

import os
import runpy
import shutil
import time
from pathlib import Path

from harness import print_machine, report, scratch

import steelyard

SHORT, LONG, REPEATS = 10_000, 310_000, 3
FILES = {
    "game.py": """
import random
from dataclasses import dataclass

@dataclass
class Rules:
    sides: int = 6

def play(rules: Rules):
    roll = random.randint(1, rules.sides)
    return {"win": roll > 3, "roll": roll}
""",
    "engine.js": """
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const reply = (seed) => JSON.stringify({ seed, metrics: { win: seed % 6 > 2, roll: seed % 6 } });
  console.log(JSON.parse(line).seeds.map(reply).join("\\n"));
});
""",
    "python.toml": '[[sweep]]\nmodel = "game.py:play"',
    "node.toml": '[[sweep]]\nmodel = { command = ["node", "engine.js"], files = ["engine.js"] }',
}


def cpu_seconds(spec: Path, trials: int) -> float:
    began = sum(os.times()[:4])
    run = steelyard.run(
        spec, trials=trials, store=spec.parent / "store", engine="local", workers=1, no_reuse=True
    )
    assert run.manifest.played == trials
    return sum(os.times()[:4]) - began


def microseconds_a_trial(spec: Path) -> float:
    short, long = (min(cpu_seconds(spec, trials) for _ in range(REPEATS)) for trials in (SHORT, LONG))
    return (long - short) / (LONG - SHORT) * 1e6


def bare_microseconds(file: Path) -> float:
    game = runpy.run_path(str(file))
    play, rules, began = game["play"], game["Rules"](), time.process_time()
    for _ in range(LONG):
        play(rules)
    return (time.process_time() - began) / LONG * 1e6


def main() -> None:
    print_machine()
    with scratch() as folder:
        for file, text in FILES.items():
            (folder / file).write_text(text, "utf-8")
        added = microseconds_a_trial(folder / "python.toml") - bare_microseconds(folder / "game.py")
        report("interpreted Python, microseconds added a trial", added, at_most=20)
        if shutil.which("node"):
            report(
                "Node engine, microseconds added a trial",
                microseconds_a_trial(folder / "node.toml"),
                at_most=15,
            )
        else:
            print("Node engine: skipped, node is not installed")


if __name__ == "__main__":
    main()
