"""What probes add to a first run and to a wholly reused run of a user's game.

    python benchmarks/probes.py path/to/another/steelyard

The figure is the CPU time of the whole command and all its processes, as a ratio to that of the other
Steelyard, such as one from before probes. Each is the least of a few turns. Needs Linux or macOS.
"""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from harness import STEELYARD, measure, print_machine, report, scratch

TURNS = 3
SWEEP = "trials = 5000\n[[sweep]]\nvary.sides = [4, 6, 8, 10, 12, 20]\nmodel = "
FILES = {
    "game.py": """
import random
from typing import NamedTuple

class Rules(NamedTuple):
    sides: int = 6

class Result(NamedTuple):
    win: bool
    total: int

def interpreted(rules: Rules):
    total = sum(random.randrange(rules.sides) for _ in range(20))
    return Result(total > 60, total)

def compiled(rules: Rules, rng) -> Result:
    total = 0
    for _ in range(20):
        total += rng.below(rules.sides)
    return Result(total > 60, total)
""",
    "engine.js": """
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { params, seeds } = JSON.parse(line);
  const reply = (seed) => JSON.stringify({ seed, metrics: { win: seed % params.sides > 2, roll: seed % 6 } });
  console.log(seeds.map(reply).join("\\n"));
});
""",
    "interpreted.toml": f'{SWEEP}"game.py:interpreted"',
    "compiled.toml": f'{SWEEP}"game.py:compiled"',
    "node.toml": SWEEP + '{ command = ["node", "engine.js"], files = ["engine.js"] }',
}


def cpu_seconds(command: Sequence[str], spec: Path, store: Path) -> float:
    began = sum(os.times()[2:4])
    measure([*command, "run", spec, "--store", store, "--engine", "local"], spec.parent)
    return sum(os.times()[2:4]) - began


def first_and_reused(command: Sequence[str], spec: Path) -> tuple[float, float]:
    with scratch() as store:
        return cpu_seconds(command, spec, store), cpu_seconds(command, spec, store)


def main() -> None:
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    print_machine()
    commands = STEELYARD, [sys.argv[1]]
    with scratch() as folder:
        for file, text in FILES.items():
            (folder / file).write_text(text, "utf-8")
        for game in ["interpreted", "compiled"] + ["node"] * bool(shutil.which("node")):
            spec = folder / f"{game}.toml"
            turns = [[first_and_reused(command, spec) for command in commands] for _ in range(TURNS)]
            for place, (what, limit) in enumerate([("first", None), ("wholly reused", 1.3)]):
                ours, theirs = (min(turn[side][place] for turn in turns) for side in (0, 1))
                detail = f"{ours:.2f} s against {theirs:.2f} s"
                report(f"{game}, {what} run", ours / theirs, at_most=limit, detail=detail)


if __name__ == "__main__":
    main()
