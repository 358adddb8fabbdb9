"""Plays generated games both compiled and in Python, and prints each that differs.

python scripts/compare_compiled.py 3000 --first 10000
"""

import argparse
import gc
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

_BATCH = 50


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("games", type=int, help="how many games to generate")
    parser.add_argument("--first", type=int, default=0, help="the seed of the first game")
    parser.add_argument("--refusals", action="store_true", help="also print why games were refused")
    options = parser.parse_args()
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from support.random_programs import compare_games

    gc.set_threshold(
        200_000
    )  # Compiling makes many small objects, and collecting them takes much of the time.
    counts, stop = Counter[str](), options.first + options.games
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ["STEELYARD_CACHE"] = folder
        for first in range(options.first, stop, _BATCH):
            findings = compare_games(range(first, min(first + _BATCH, stop)), Path(folder))
            counts += findings.counts
            for text in findings.differences + (findings.refusals if options.refusals else []):
                print(text, end="\n\n")
            print(", ".join(f"{count:,} {name}" for name, count in sorted(counts.items())), flush=True)
    return 1 if counts["differed"] else 0


if __name__ == "__main__":
    sys.exit(main())
