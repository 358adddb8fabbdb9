"""Things that go wrong in the middle of a run. The tests take the quick ones, `benchmarks/faults.py` all."""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

import steelyard
from steelyard.core.variables import environment
from steelyard.results.runs.run import UnreadableRun
from support.cluster import family, tell
from support.project import COMMAND, wait_for

GAME = """
import os, time
from typing import NamedTuple
from steelyard.sims import Rng, model

class Table(NamedTuple):
    sides: int = 6

@model(compile=False)
def roll(p: Table, rng: Rng):
    if os.path.exists("SIGNALS/slow"):
        open(f"SIGNALS/{os.getpid()}", "w").close()
        time.sleep(0.02)
    return {"six": rng.between(1, p.sides) == 6, "luck": rng.random()}
"""
SPEC = """
trials = 8000
[[sweep]]
model = "game.py:roll"
vary = { sides = [6, 8, 12, 20] }
"""


def can_mount():
    """Whether a process may have a small disk of its own here."""
    command = ["unshare", "-rm", "mount", "-t", "tmpfs", "none", tempfile.gettempdir()]
    return bool(shutil.which("unshare")) and not subprocess.run(command, capture_output=True).returncode


class Drill:
    """A run that crawls until `hurry`, so that a fault is sure to meet it. Its rows do not depend on that."""

    def __init__(self, project, cluster, s3=None):
        self.project, self.cluster, self.s3 = project, cluster, s3
        self.store = s3.new_store() if s3 else str(project.folder / "store")
        self.env = cluster.env | (s3.env if s3 else {}) | {"STEELYARD_STORE": self.store}
        self._signals = Path(tempfile.mkdtemp(dir="/dev/shm"))  # a game's look there is in no snapshot
        project.write("game.py", GAME.replace("SIGNALS", str(self._signals)))
        project.write("spec.toml", SPEC)
        self.undisturbed = project.trials(project.run(workers=1))
        (self._signals / "slow").touch()
        self.driver = None

    def __enter__(self):
        return self

    def __exit__(self, *error):
        shutil.rmtree(self._signals)
        if self.driver and self.driver.poll() is None:
            tell(family(self.driver.pid), "kill")

    def start(self, *flags):
        flags = ("--address", self.cluster.address, "--format", "json", *flags)
        self.driver = self.project.start("run", "spec.toml", *flags, env=self.env)

    def cli(self, *arguments, **options):
        return self.project.cli(*arguments, env=self.env, **options)

    def open(self):
        with environment(self.s3.env if self.s3 else {}):
            return steelyard.open_store(self.store)

    def run(self):
        with environment(self.s3.env if self.s3 else {}), contextlib.suppress(UnreadableRun):
            run = next(iter(self.open().runs()), None)
            return run and run.status and run

    def players(self, node):
        """The node's processes that have played a slow trial, and are still there."""
        return [each for each in family(node) if (self._signals / str(each.pid)).exists()]

    def wait_for(self, condition):
        def holds():
            assert not self.driver or self.driver.poll() is None, self.driver.communicate()
            time.sleep(0.2)
            return condition()

        return wait_for(holds, 400)

    def under_way(self):
        self.wait_for(lambda: all(map(self.players, self.cluster.nodes)))
        self.wait_for(lambda: (run := self.run()) and run.manifest.parts)

    def hurry(self):
        (self._signals / "slow").unlink(missing_ok=True)

    def finish(self):
        """Gives what the driver said."""
        self.hurry()
        out, said = self.driver.communicate(timeout=600)
        assert self.driver.returncode == 0 and "Traceback" not in said, said
        assert json.loads(out)["engine"] == "ray"
        self.check()
        return said

    def check(self):
        """The run has exactly the rows of the undisturbed one, and no file beside them."""
        with environment(self.s3.env if self.s3 else {}):
            run = self.run()
            assert (run.status, run.manifest.failures) == ("complete", [])
            rows = self.open().sql("SELECT * EXCLUDE (run) FROM trials ORDER BY cell, trial")
            assert rows == self.undisturbed
            assert len((run.folder / "trials").sizes()) == len(run.manifest.parts)

    def log(self):
        with environment(self.s3.env if self.s3 else {}), contextlib.suppress(FileNotFoundError):
            return self.run().folder.read("log.txt").decode()
        return ""


def worker_killed(drill, times=1):
    drill.start()
    drill.under_way()
    for _ in range(times):
        victim = drill.wait_for(lambda: [p for node in drill.cluster.nodes for p in drill.players(node)])[0]
        with contextlib.suppress(psutil.Error):
            worker = victim.parent()  # of an orphan, that would be a process that is not the cluster's
            tell(
                [each for node in drill.cluster.nodes for each in family(node)[1:] if each == worker], "kill"
            )
        drill.wait_for(lambda: not victim.is_running() or victim.status() == psutil.STATUS_ZOMBIE)  # noqa: B023
    drill.finish()
    assert "A worker was lost" in drill.log()


def node_killed(drill):
    drill.start()
    drill.under_way()
    drill.cluster.kill_node(drill.cluster.nodes[-1])
    drill.finish()
    assert "A worker was lost" in drill.log()


def node_frozen(drill):
    """It wakes once its work has gone elsewhere, and may then write what it was playing."""
    drill.start()
    drill.under_way()
    frozen = family(node := drill.cluster.nodes[-1])
    tell(frozen, "suspend")
    drill.wait_for(lambda: "its node stopped answering" in drill.log())
    tell(frozen, "resume")
    drill.finish()
    drill.cluster.kill_node(node)


def node_added(drill):
    drill.start()
    drill.under_way()
    node = drill.cluster.add_node()
    drill.wait_for(lambda: drill.players(node))
    drill.finish()


def driver_killed(drill):
    drill.start()
    drill.under_way()
    drill.driver.kill()
    drill.driver.communicate()
    drill.driver = None
    assert drill.run().status == "incomplete"
    drill.wait_for(lambda: not any(map(drill.players, drill.cluster.nodes)))
    drill.hurry()
    assert json.loads(drill.cli("resume", "--address", drill.cluster.url, "--format", "json").stdout)[
        "reused"
    ]
    drill.check()


def s3_restarted(drill):
    drill.start()
    drill.under_way()
    drill.s3.stop()
    time.sleep(3)  # longer than a shard
    drill.s3.start()
    drill.finish()


def disk_full(drill):
    """The driver alone has the disk, so this is also a store that no node reaches."""
    store, copy = Path(drill.store), drill.project.folder / "copy"
    store.mkdir()
    command, flags = shlex.join(COMMAND), f"--address {drill.cluster.address}"
    script = f"""
        mount -t tmpfs -o size=8m none "$0" || exit 9
        {command} run spec.toml {flags} &
        until [ -n "$(find "$0" -name 'c*-t*.parquet')" ] || ! kill -0 $!; do sleep 0.2; done
        while kill -0 $! 2>/dev/null; do cat /dev/zero >>"$0/ballast" 2>/dev/null; sleep 0.1; done
        wait $!; echo "run: $?"
        rm "$0/ballast" "$1/slow"
        {command} resume {flags} >/dev/null; echo "resume: $?"
        cp -r "$0" {shlex.quote(str(copy))}
    """
    done = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, store, drill._signals],
        cwd=drill.project.folder,
        env=os.environ | drill.env,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert done.stdout == "run: 3\nresume: 0\n" and "Traceback" not in done.stderr, done.stdout + done.stderr
    assert "the disk is full" in done.stderr and "its parts come through Ray" in done.stderr
    assert not list(store.iterdir()), "a node wrote to its own folder of that name"
    drill.store = str(copy)
    drill.check()
