"""Steelyard against a multiprocessing script, Ray Tune and Mesa. Needs the `peers` extra.

3 heroes x 4 enemies x 5 hero hp values, every row kept, two workers, whole processes.
"""

import argparse
import ast
import json
import sys
from pathlib import Path

from harness import measure, print_machine, report, scratch, steelyard
from peer_scripts import CELLS, ENEMIES, HERO_HP, HEROES

PEERS = {"multiprocessing": "A multiprocessing script", "tune": "Ray Tune", "mesa": "Mesa batch_run"}


def write_spec(folder: Path) -> None:
    heroes = ", ".join(f"{{ hit = {hit}, min = {low}, max = {high} }}" for hit, low, high in HEROES)
    enemies = ", ".join(
        f"{{ hp = {hp}, hit = {hit}, min = {low}, max = {high} }}" for hp, hit, low, high in ENEMIES
    )
    axes = f'hero = [{heroes}]\nenemy = [{enemies}]\n"hero.hp" = {HERO_HP}\n'
    (folder / "spec.toml").write_text(f'[[sweep]]\nmodel = "duel"\n[sweep.vary]\n{axes}', "utf-8")


def compare(folder: Path, games: int, at_least: float | None) -> None:
    each = games // len(CELLS)
    runs = [
        steelyard(
            folder, "run", "spec.toml", "--trials", each, "--workers", 2, "--no-reuse", "--format", "json"
        )
        for _ in range(3)
    ]
    ours = sorted(run.seconds for run in runs)[1]
    wins = sum(row["mean"] for row in json.loads(runs[0].stdout)["rows"] if row["metric"] == "win")
    times = {}
    for peer, name in PEERS.items():
        timed = measure([sys.executable, Path(__file__).with_name("peer_scripts.py"), peer, each], folder)
        theirs = sum(ast.literal_eval(timed.stdout.splitlines()[-1]))
        assert abs(theirs - wins) < 4 * (len(CELLS) / 2 / each) ** 0.5, f"{name} plays a different game"
        times[name] = timed.seconds
    detail = ", ".join(f"{name} {seconds:.1f} s" for name, seconds in {"Steelyard": ours, **times}.items())
    report(
        f"{games:,} games, speed against the fastest peer",
        min(times.values()) / ours,
        at_least=at_least,
        detail=detail,
    )


def main(scale: float) -> None:
    with scratch() as folder:
        write_spec(folder)
        steelyard(folder, "run", "spec.toml", "--trials", 10)  # compiles
        compare(folder, 60_000, 1)
        compare(folder, int(20_000_000 * scale), 11)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="a share of the full size")
    print_machine()
    main(parser.parse_args().scale)
