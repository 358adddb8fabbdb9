"""The `tour` spec, which plays every built-in game: cold, warm, and unchanged."""

import json
import os
import subprocess
import time

from harness import STEELYARD, print_machine, report, scratch, steelyard


def main() -> None:
    with scratch() as folder:
        env = {"STEELYARD_CACHE": str(folder / "cache"), "STEELYARD_STORE": str(folder / "store")}
        began = time.perf_counter()
        command = [*STEELYARD, "run", "tour", "--out", "tour.json"]
        with subprocess.Popen(command, cwd=folder, env=os.environ | env, stderr=subprocess.DEVNULL) as cold:
            while cold.poll() is None and not any(folder.glob("store/runs/*/trials/*/*.parquet")):
                time.sleep(0.1)
            first = time.perf_counter() - began
        seconds, played = (
            time.perf_counter() - began,
            json.loads((folder / "tour.json").read_bytes())["played"],
        )
        report("Cold, seconds to the first stored games", first, at_most=20)
        report("Cold, seconds in all", seconds, at_most=120, detail=f"{played:,} games")
        report(
            "Warm with --no-reuse, seconds",
            steelyard(folder, "run", "tour", "--no-reuse", env=env).seconds,
            at_most=45,
        )
        again = steelyard(folder, "run", "tour", "--format", "json", env=env)
        report(
            "Unchanged, games played",
            json.loads(again.stdout)["played"],
            at_most=0,
            detail=f"{again.seconds:.1f} s",
        )


if __name__ == "__main__":
    print_machine()
    main()
