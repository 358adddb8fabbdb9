"""Do the intervals of `calibrate` hold the truth, and does it tell a wrong game from the right one?

The search is the real one. Its games are drawn from exactly known means, so that many seeds are cheap.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.exact_calibrations import CASES, calibrate_on


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[""], help="a part of the name of each case to study")
    parser.add_argument("--seeds", type=int, default=200)
    options = parser.parse_args()
    for name, case in CASES.items():
        if any(part in name for part in options.cases):
            outcomes = [calibrate_on(case, seed) for seed in range(options.seeds)]
            means = {key: np.mean([each[key] for each in outcomes], axis=0) for key in outcomes[0]}
            print(f"{name}:", ", ".join(f"{key} {mean.round(3)}" for key, mean in means.items()), flush=True)


if __name__ == "__main__":
    main()
