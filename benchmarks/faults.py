"""Breaks a three-node cluster in every way in turn, and holds each run to the rows of an undisturbed one.

It needs Linux, and SeaweedFS's `weed` on PATH. Ray keeps its default patience with a silent node.
"""

import argparse
import shutil
import sys
import time
import traceback
from pathlib import Path

from harness import print_machine, scratch

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import faults
from support.cluster import Cluster
from support.project import Project
from support.s3_server import S3Server

FAULTS = [
    "worker_killed",
    "driver_killed",
    "disk_full",
    "s3_restarted",
    "node_killed",
    "node_frozen",
    "node_added",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=FAULTS, default=FAULTS)
    parser.add_argument("--scale", type=float, help="has no effect: a fault has no size")
    chosen, failed = parser.parse_args().only, []
    if not shutil.which("weed"):
        raise SystemExit("Install SeaweedFS first: conda install -c conda-forge seaweedfs")
    print_machine()
    with scratch() as folder, S3Server(folder / "s3") as s3, Cluster(s3.env) as cluster:
        for name in chosen:
            if name == "disk_full" and not faults.can_mount():
                print(f"{name}: NOT RUN, since `unshare -rm` cannot mount a small disk here")
                continue
            while len(cluster.nodes) < 3:
                cluster.add_node()
            with faults.Drill(
                Project(folder / name), cluster, s3 if name == "s3_restarted" else None
            ) as drill:
                began = time.perf_counter()
                try:
                    getattr(faults, name)(drill)
                except AssertionError:
                    traceback.print_exc()
                    failed.append(name)
                outcome = "FAILED" if name in failed else f"the same {len(drill.undisturbed):,} rows"
                print(f"{name}: {outcome}  [{time.perf_counter() - began:.0f} s]", flush=True)
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
