"""Plays on a cluster of separate machines with no shared disk, and cuts some of them off the network.

Every run is held to the rows of a local one. It needs Linux, `ip`, `unshare` and SeaweedFS's `weed`, and root
or user namespaces. The game sleeps, so the figures do not depend on how busy the host is.
"""

import argparse
import os
import secrets
import shlex
import shutil
import signal
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path

import numpy as np
from harness import print_machine, report, scratch
from namespaces import HOME, Machine, become_switch

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.wheels import write_wheel

NAMES = ("head", "w1", "w2", "laptop", "s3")
HEAD, S3 = "10.44.0.1", "10.44.0.5"
GCS, JOBS, CLIENT = f"{HEAD}:6379", f"http://{HEAD}:8265", f"ray://{HEAD}:10001"
CUT_SECONDS = 100
NAP_SECONDS = 0.05
CRAWL = "/dev/shm/crawl"  # A game sleeps while its machine has this file.
TIMES = "/dev/shm/times"  # It then notes here when it played.
GAME = f"""
import json, os, random, time
from steelyard.sims import model

@model(compile=False)
def play(p):
    if os.path.exists("{CRAWL}"):
        time.sleep({NAP_SECONDS})
        with open("{TIMES}", "a") as times:
            print(time.time(), file=times)
    with open("drops.json") as drops:
        return {{"gold": sum(random.choices(json.load(drops), k=p["chests"]))}}
"""
SPEC = 'trials = 6000\n[[sweep]]\nmodel = "game.py:play"\nvary = { chests = [2, 4, 6] }\n'
PINNED = {
    "requirements.txt": "--no-index\n--find-links wheels\narmoury\n",
    "game.toml": '[[sweep]]\nmodel = { function = "game.py:play", requirements = "requirements.txt" }\n',
    "game.py": """
import armoury, numpy, random

def play(p):
    assert numpy.__version__ == "0.1"
    return {"gold": random.randrange(armoury.DAMAGE)}
""",
}
UNPINNED = {
    "game.toml": '[[sweep]]\nmodel = "game.py:play"\n',
    "game.py": 'import armoury\n\ndef play(p):\n    return {"gold": armoury.DAMAGE}\n',
}
ROWS = "SELECT count(*), sum(hash(cell, trial, gold)) FROM trials"
MAKE_BUCKET = f"""
from pyarrow.fs import S3FileSystem
s3 = S3FileSystem(endpoint_override='http://{S3}:8333', region='us-east-1', allow_bucket_creation=True)
s3.create_dir('studio')
"""


class Studio:
    """A head with no CPUs, two workers with one each, a laptop and an S3 server."""

    def __init__(self, folder: Path) -> None:
        env = {
            "PATH": os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()]),
            "LANG": "C.UTF-8",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "disabled",
            "RAY_raylet_start_wait_time_s": "60",  # These four allow for a busy host.
            "RAY_CLIENT_SERVER_CHECK_CHANNEL_TIMEOUT_S": "300",
            "RAY_agent_register_timeout_ms": "300000",
            "RAY_worker_register_timeout_seconds": "300",
            "AWS_ACCESS_KEY_ID": "benchmark",
            "AWS_SECRET_ACCESS_KEY": "benchmark",
            "AWS_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": f"http://{S3}:8333",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.machines = [Machine(name, f"10.44.0.{n}", folder / name, env) for n, name in enumerate(NAMES, 1)]
        self.head, self.w1, self.w2, self.laptop, s3 = self.machines
        serving = f"-s3 -ip={S3} -ip.bind={S3} -master.telemetry=false -s3.port.iceberg=0"
        sizes = "-master.volumeSizeLimitMB=256 -volume.max=100"
        s3.start(
            f"weed server -dir=. {serving} {sizes}", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        self.start_ray(self.head, f"--head --num-cpus=0 --dashboard-host={HEAD}")
        for machine in (self.head, self.laptop):
            for name, text in {"game.py": GAME, "drops.json": "[0, 1, 1, 5, 20]", "game.toml": SPEC}.items():
                (machine.home / name).write_text(text, "utf-8")
        wait_for(lambda: not self.laptop.run(f'python -c "{MAKE_BUCKET}"', code=None).returncode)
        self.laptop.run("steelyard run game.toml --engine local --store local")
        self.local_rows = self.rows(self.laptop, "local")

    def start_ray(self, machine: Machine, options: str) -> None:
        (machine.home / "ray_bootstrap_config.yaml").write_text("{}", "utf-8")  # Ray then asks no cloud.
        fixed = f"--node-ip-address={machine.address} --num-gpus=0 --object-store-memory=100000000"
        command = f"""ray start {fixed} --resources='{{"TPU": 0}}' {options}"""
        # A node gives its agent a fixed time to start, which a busy host may miss.
        for _ in range(1 if machine is self.head else 3):
            with (machine.home / "ray.log").open("w", encoding="utf-8") as log:
                if not machine.start(command, stdout=log, stderr=log).wait():
                    return
        raise AssertionError((machine.home / "ray.log").read_text("utf-8"))

    def join(self, machine: Machine, cpus: int) -> None:
        """Make the machine a node, unless it is one. A node that Ray has marked dead ends itself."""
        if machine.run("pgrep --runstates R,S,D -x raylet", code=None).returncode:
            self.start_ray(machine, f"--address={GCS} --num-cpus={cpus}")

    def make_ready(self) -> None:
        for worker in (self.w1, self.w2):
            self.join(worker, cpus=1)
        self.hurry()

    def start_crawling(self, machine: Machine, flags: str) -> "subprocess.Popen[str]":
        """Start a slow run, and return once both workers have played for a while."""
        for worker in (self.w1, self.w2):
            worker.file(TIMES).write_bytes(b"")
            worker.file(CRAWL).touch()
        run = machine.start(f"steelyard run game.toml {flags}")
        wait_for(lambda: run.poll() is not None or min(map(len, map(times_of, (self.w1, self.w2)))) > 300)
        assert run.poll() is None, run.communicate()
        return run

    def hurry(self) -> None:
        for worker in (self.w1, self.w2):
            worker.file(CRAWL).unlink(missing_ok=True)

    def rows(self, machine: Machine, store: str) -> str:
        return machine.run(f'steelyard sql "{ROWS}" --store {store} --format csv').stdout

    def check_rows(self, machine: Machine, store: str) -> None:
        statuses = f'steelyard sql "SELECT status FROM runs" --store {store}'
        wait_for(lambda: "running" not in machine.run(statuses).stdout)
        assert self.rows(machine, store) == self.local_rows


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(1)


def times_of(worker: Machine) -> np.ndarray:
    return np.array(worker.file(TIMES).read_text("utf-8").split("\n")[:-1], float)


def new_store(*, bucket: bool) -> str:
    return "s3://studio/" * bucket + secrets.token_hex(4)


def routes(studio: Studio) -> None:
    for machine, flags, bucket in [
        (studio.head, "--address auto", False),
        (studio.laptop, f"--address {CLIENT}", False),
        (studio.laptop, f"--address {JOBS}", True),
        (studio.laptop, f"--address {JOBS} --detach", True),
    ]:
        store = new_store(bucket=bucket)
        machine.run(f"steelyard run game.toml {flags} --store {store}")
        studio.check_rows(machine, store)
        print(f"  from the {machine.name} with {flags}: the same rows", flush=True)


def own_environment(studio: Studio) -> None:
    """The game needs a package and a NumPy that no node has. Only the laptop has their wheels."""
    laptop, project = studio.laptop, studio.laptop.home / "pinned"
    write_wheel(project / "wheels", "armoury", "1.0", "DAMAGE = 7", ["numpy<1"])
    write_wheel(project / "wheels", "numpy", "0.1", "")
    for name, text in PINNED.items():
        (project / name).write_text(text, "utf-8")
    found = set()
    for flags in ("--engine local", f"--address {CLIENT}", f"--address {JOBS}"):
        store = new_store(bucket=True)
        laptop.run(f"steelyard run pinned/game.toml {flags} --store {store}")
        found.add(studio.rows(laptop, store))
    assert len(found) == 1
    print("  from `requirements` alone, through Ray Client and the Jobs API: the same rows", flush=True)


def package_missing(studio: Studio) -> None:
    """The game has no `requirements`, and imports a package that only the laptop has."""
    laptop, project = studio.laptop, studio.laptop.home / "unpinned"
    wheel = write_wheel(project, "armoury", "1.0", "DAMAGE = 7")
    laptop.run(f"uv pip install --no-index --python python --target site-packages unpinned/{wheel.name}")
    for name, text in UNPINNED.items():
        (project / name).write_text(text, "utf-8")
    for address, node in ((JOBS, "node head"), (CLIENT, "node w")):
        command = f"steelyard run unpinned/game.toml --address {address} --store {new_store(bucket=True)}"
        done = laptop.run(f"env PYTHONPATH={HOME}/site-packages {command}", code=None)
        said = done.stderr.splitlines()[-1]
        print(f"  | {said}\n  exit code {done.returncode}", flush=True)
        assert done.returncode in (2, 3) and node in said and "requirements" in said


def worker_cut_off(studio: Studio) -> None:
    store = new_store(bucket=False)
    run, began = studio.start_crawling(studio.head, f"--address auto --store {store}"), time.time()
    studio.w1.cut_off(1.5 * CUT_SECONDS)
    games, _ = np.histogram(times_of(studio.w2), np.arange(began - 10, time.time()))
    studio.hurry()
    said = run.communicate()[1]
    assert run.returncode == 0, said
    studio.check_rows(studio.head, store)
    before, during = games[:10].mean(), games[10:]
    longest = np.diff(np.flatnonzero(np.r_[True, during >= before / 2, True])).max() - 1
    detail = f"{before:.1f} games a second before, {during.mean():.1f} during {len(during)} s"
    report("  longest time in seconds that the other played below half", longest, at_most=10, detail=detail)
    assert longest <= 10


def _lose_laptop(studio: Studio, flags: str, seconds: float) -> tuple[int, str]:
    """Cut the laptop off in the middle of its run. Return its exit code, and what it said of that."""
    run = studio.start_crawling(studio.laptop, flags)
    studio.laptop.cut_off(seconds)
    studio.hurry()
    said = [line for line in run.communicate(timeout=600)[1].splitlines() if not line.startswith("playing")]
    print("".join(f"  | {line}\n" for line in said) + f"  exit code {run.returncode}", flush=True)
    assert "Traceback" not in "".join(said)
    return run.returncode, "\n".join(said)


def follower_cut_off(studio: Studio) -> None:
    """The laptop waits out a short loss, and gives up on a long one. The job plays on through both."""
    for seconds, wanted, words in ((CUT_SECONDS, 0, "is back"), (2 * CUT_SECONDS, 3, "steelyard show")):
        store = new_store(bucket=True)
        code, said = _lose_laptop(studio, f"--address {JOBS} --store {store}", seconds)
        assert code == wanted and "goes on" in said and words in said
        studio.check_rows(studio.laptop, store)


def _driver_cut_off(studio: Studio, address: str, *, bucket: bool) -> None:
    store = new_store(bucket=bucket)
    code, said = _lose_laptop(studio, f"--address {address} --store {store}", CUT_SECONDS)
    assert code == 3 and "steelyard resume" in said
    studio.laptop.run(f"steelyard resume --engine local --store {store}")
    studio.check_rows(studio.laptop, store)


def client_cut_off(studio: Studio) -> None:
    _driver_cut_off(studio, CLIENT, bucket=False)


def driver_cut_off(studio: Studio) -> None:
    """The laptop is a node with no CPUs, and drives the run itself."""
    for bucket in (False, True):
        studio.join(studio.laptop, cpus=0)
        _driver_cut_off(studio, GCS, bucket=bucket)


def main() -> None:
    checks = {
        check.__name__: check
        for check in (
            routes,
            own_environment,
            package_missing,
            worker_cut_off,
            follower_cut_off,
            client_cut_off,
            driver_cut_off,
        )
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=list(checks), default=list(checks))
    parser.add_argument(
        "--hold", action="store_true", help="then keep the machines, for commands of your own"
    )
    options, failed = parser.parse_args(), []
    if missing := [name for name in ("ip", "unshare", "nsenter", "pgrep", "weed") if not shutil.which(name)]:
        raise SystemExit(f"Install these programs first: {', '.join(missing)}")
    become_switch()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print_machine()
    with scratch() as folder:
        studio = Studio(folder)
        for name in options.only:
            print(f"{name}:", flush=True)
            studio.make_ready()
            try:
                checks[name](studio)
            except AssertionError:
                traceback.print_exc()
                failed.append(name)
        print(
            f"FAILED: {', '.join(failed)}" if failed else "Every run had the rows of the local one.",
            flush=True,
        )
        if options.hold:
            studio.make_ready()
            hold(studio, folder)
    sys.exit(bool(failed))


def hold(studio: Studio, folder: Path) -> None:
    """Run each line of input, such as `laptop steelyard runs`, on the machine that its first word names."""
    print(f"Type a machine ({', '.join(NAMES)}) and a command. Their disks are in {folder}.", flush=True)
    for line in sys.stdin:
        name, _, command = line.strip().partition(" ")
        for machine in (machine for machine in studio.machines if machine.name == name):
            code = machine.start(f"sh -c {shlex.quote(command)}", stdout=None, stderr=None).wait()
            print(f"exit code {code}", flush=True)


if __name__ == "__main__":
    main()
