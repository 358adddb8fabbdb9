"""A paired diff of two large runs against playing one: time, and memory as the rows grow."""

import argparse
import json
from pathlib import Path

from harness import Measured, print_machine, report, scratch, steelyard

ROWS, CELLS = 50_000_000, 10
SPEC = """
[[sweep]]
model = "duel"
vary = { "hero.hp" = { from = 36, to = 45, step = 1 } }
"""


def play(folder: Path, rows: int, enemy_hp: int) -> tuple[str, Measured]:
    flags = ("--trials", rows // CELLS, "--set", f"enemy.hp={enemy_hp}", "--no-reuse", "--engine", "local")
    played = steelyard(folder, "run", "spec.toml", *flags, "--format", "json")
    return json.loads(played.stdout)["run"], played


def play_and_diff(folder: Path, rows: int) -> tuple[Measured, Measured, Measured]:
    """Every cell differs, so every row is scanned. Memory is watched in a diff of its own, the other way."""
    (base, one), (head, other) = play(folder, rows, 54), play(folder, rows, 52)
    timed = steelyard(folder, "diff", base, head, "--format", "json")
    assert all(row["n"] == rows // CELLS and row["flipped"] for row in json.loads(timed.stdout)["rows"])
    return min(one, other), timed, steelyard(folder, "diff", head, base, memory=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="share of 50 million rows a run")
    rows = int(ROWS * parser.parse_args().scale)
    print_machine()
    with scratch() as folder:
        (folder / "spec.toml").write_text(SPEC, "utf-8")
        play(folder, 10_000, 54)  # compiles
        small = play_and_diff(folder, rows // 5)[2]
        playing, diffing, large = play_and_diff(folder, rows)
    times = f"{diffing.seconds:.2f} s against {playing.seconds:.2f} s, {rows:,} rows a run"
    report("diff / playing one run", diffing.seconds / playing.seconds, at_most=0.25, detail=times)
    sizes = f"{large.peak_bytes / 1e6:.0f} MB against {small.peak_bytes / 1e6:.0f} MB"
    report(
        "diff's memory at 5 times the rows", large.peak_bytes / small.peak_bytes, at_most=1.25, detail=sizes
    )


if __name__ == "__main__":
    main()
