"""Do the intervals of `calibrate` hold the truth, and does it tell a wrong game from the right one?

The search is the real one. Its games are drawn from exactly known means, so that many seeds are cheap.
With --real N, N seeds are also played end to end on the built-in duel.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from harness import scratch

import steelyard

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.exact_calibrations import CASES, LADDER, calibrate_on, ladder

USUAL_CASES = ["duel: hero.hit", "another game", "product"]
PLANTED_HIT, PLAYERS = 70, 1000
SPEC = """tables = { enemies = "enemies.csv", telemetry = "telemetry.csv" }
sweep = [{ model = "duel", vary.enemy = { table = "enemies" } }]
calibrate = { observed = "telemetry", fit = { "hero.hit" = { from = 40, to = 100 } } }
"""


def end_to_end(seed: int) -> dict[str, float]:
    """Calibrate the built-in duel to players whose wins are drawn from its exact chances."""
    chances = ladder(hit=PLANTED_HIT)
    wins = np.random.default_rng(seed).binomial(PLAYERS, chances[:-1])
    enemies = (f"E{place},{','.join(map(str, enemy))}\n" for place, enemy in enumerate(LADDER))
    observed = (f"E{place},{count / PLAYERS},{PLAYERS}\n" for place, count in enumerate(wins))
    with scratch() as folder:
        (folder / "enemies.csv").write_text("name,hp,hit,min,max\n" + "".join(enemies))
        (folder / "telemetry.csv").write_text("enemy,win,games\n" + "".join(observed))
        (folder / "spec.toml").write_text(SPEC)
        found = steelyard.calibrate(
            folder / "spec.toml", seed=seed, store=folder / "store", engine="local", workers=1
        )
    knob, forecast = found.fit["hero.hit"], found.rows[-1]
    return {
        "knobs held": knob["low"] <= PLANTED_HIT <= knob["high"],
        "forecast held": forecast["low"] <= chances[-1] <= forecast["high"],
        "misfit": not found.fits,
    }


def summarize(name: str, outcomes: list[dict[str, float]]) -> None:
    means = {key: np.mean([each[key] for each in outcomes], axis=0).round(3) for key in outcomes[0]}
    print(
        f"{name}, {len(outcomes)} seeds:", ", ".join(f"{k} {mean}" for k, mean in means.items()), flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases", nargs="*", default=USUAL_CASES, help='a part of the name of each case to study; "" for all'
    )
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--real", type=int, default=0)
    options = parser.parse_args()
    for name, case in CASES.items():
        if options.seeds and any(part in name for part in options.cases):
            summarize(name, [calibrate_on(case, seed) for seed in range(options.seeds)])
    if options.real:
        summarize("the real duel: hero.hit", [end_to_end(seed) for seed in range(options.real)])


if __name__ == "__main__":
    main()
