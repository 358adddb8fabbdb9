"""How often does `best` keep the truly best cell, in how many games, and does its winner's interval hold?

The race is the real one. Its games are drawn from exact win chances, so that many seeds are cheap.
With --real N, N seeds are also played end to end on the built-in duel.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from harness import report, scratch

import steelyard
from steelyard.results.stats.intervals import wilson

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.exact_searches import BUILDS, build_chances, race_on


def study(name: str, chances: np.ndarray, trials: int, shared: float, seeds: int) -> None:
    kept, games, covered = [], [], []
    for seed in range(seeds):
        finish = race_on(chances, trials, seed, shared)
        truth = chances[finish.leaders[0]]
        low, high = wilson(np.random.default_rng([seed, 1]).binomial(trials, truth) / trials, trials, 0.05)
        kept.append(chances.argmax() in finish.leaders)
        games.append((finish.games + trials) / (trials * len(chances)))
        covered.append(low <= truth <= high)
    summarize(f"{name}, {trials:,} trials, {shared:.0%} of dice shared", kept, games, covered)


def end_to_end(seeds: int) -> None:
    chances, kept, games, covered = build_chances(), [], [], []
    axes = "\n".join(f'"hero.{name}" = {list(values)}' for name, values in BUILDS.items())
    for seed in range(seeds):
        with scratch() as folder:
            spec = folder / "builds.toml"
            spec.write_text(f'[[sweep]]\nmodel = "duel"\nset."hero.min" = 2\n[sweep.vary]\n{axes}\n')
            found = steelyard.best(spec, seed=seed, store=folder / "store", engine="local")
        kept.append(chances.argmax() in [row["cell"] for row in found.rows[: 1 + len(found.ties)]])
        games.append(found.played / found.full_sweep)
        covered.append(found.best["low"] <= chances[found.best["cell"]] <= found.best["high"])
    summarize("1,100 builds of the real duel, 10,000 trials", kept, games, covered)


def summarize(name: str, kept: list[bool], games: list[float], covered: list[bool]) -> None:
    detail = f"{np.mean(games):.1%} of a full sweep; the winner's interval held in {np.mean(covered):.1%}"
    report(
        f"{name}: share of {len(kept)} seeds that kept the best", np.mean(kept), at_least=0.95, detail=detail
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--real", type=int, default=0)
    options = parser.parse_args()
    crowded = np.random.default_rng(0).normal(0.5, 0.05, 1100)
    level = np.append(0.501, np.full(199, 0.5))
    for shared in (0, 0.7):
        study("1,100 builds of the duel", build_chances(), 10_000, shared, options.seeds)
        study("1,100 cells around 50%, sd 5 points", crowded, 10_000, shared, options.seeds)
        study("200 cells, the best ahead by 0.1 point", level, 2000, shared, options.seeds)
    if options.real:
        end_to_end(options.real)


if __name__ == "__main__":
    main()
