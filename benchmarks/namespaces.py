"""Makes separate machines on one Linux host. Each has its own network, processes, name, /tmp and home.

They share the installed programs, and a switch that is joined to nothing else, so none has a route out.
"""

import os
import shlex
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path

import psutil

HOME = "/tmp/home"
_OWN = ("--net", "--mount", "--pid", "--uts", "--ipc")
_AS_INIT = ("--fork", "--kill-child", "--mount-proc")
_INSIDE = "STEELYARD_BENCHMARK_SWITCH"


def become_switch() -> None:
    """Start this script again with a network and processes of its own. All that it starts ends with it."""
    if os.environ.get(_INSIDE) != str(os.getpid()):
        rights = ["--map-root-user"] if os.geteuid() else []
        command = ["unshare", *rights, *_OWN, *_AS_INIT, sys.executable, *sys.argv]
        os.execvpe("unshare", command, os.environ | {_INSIDE: "1"})
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this network is not empty"
    _ip("link add name switch up type bridge")


class Machine:
    """One machine. Its /tmp is the folder `disk`, and each of its commands gets just the variables `env`."""

    def __init__(self, name: str, address: str, disk: Path, env: Mapping[str, str]) -> None:
        self.name, self.address, self.home = name, address, disk / "home"
        self.home.mkdir(parents=True)
        (disk / "hosts").write_text(f"127.0.0.1 localhost\n{address} {name}\n", "utf-8")
        # A shell is its first process, since a shell reaps orphans.
        keeper = subprocess.Popen(
            ["unshare", *_OWN, *_AS_INIT, "bash", "-c", "echo; while sleep 3600; do :; done"],
            stdout=subprocess.PIPE,
        )
        keeper.stdout.readline()
        self.pid = psutil.Process(keeper.pid).children()[0].pid
        self._enter = ["nsenter", f"--target={self.pid}", *_OWN]
        settings = [f"{key}={value}" for key, value in {**env, "HOME": HOME}.items()]
        self.prefix = [*self._enter, "env", "--ignore-environment", f"--chdir={HOME}", *settings]

        _ip(f"link add name to-{name} up master switch type veth peer name cable netns {self.pid}")
        steps = [["hostname", name], ["mount", "--bind", disk / "hosts", "/etc/hosts"]]
        for path in _programs_in_tmp():
            (inside := disk / path.relative_to("/tmp")).mkdir(parents=True, exist_ok=True)
            steps.append(["mount", "--bind", path, inside])
        steps += [["mount", "--rbind", disk, "/tmp"], ["mount", "-t", "tmpfs", "memory", "/dev/shm"]]
        steps += [["ip", "link", "set", each, "up"] for each in ("lo", "cable")]
        steps += [["ip", "address", "add", f"{address}/24", "dev", "cable"]]
        for step in steps:
            subprocess.run([*self._enter, *step], check=True)
        routes = self.run("ip route").stdout.splitlines()
        assert len(routes) == 1 and "via" not in routes[0], routes

    def start(self, command: str, **options: object) -> "subprocess.Popen[str]":
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*self.prefix, *shlex.split(command)], encoding="utf-8", **pipes | options)

    def run(self, command: str, code: int | None = 0) -> "subprocess.CompletedProcess[str]":
        """Run a command, and hold it to its exit code unless that is None."""
        process = self.start(command)
        done = subprocess.CompletedProcess(command, None, *process.communicate(timeout=900))
        done.returncode = process.returncode
        assert code in (None, done.returncode), f"{self.name}: {command}\n{done.stdout}{done.stderr}"
        return done

    def file(self, path: str) -> Path:
        """Return where this process finds one of the machine's files."""
        return Path(f"/proc/{self.pid}/root{path}")

    def cut_off(self, seconds: float) -> None:
        """Lose every packet to and from the machine for a while, with no sign at either end."""
        _ip(f"link set to-{self.name} nomaster")
        time.sleep(seconds)
        _ip(f"link set to-{self.name} master switch")


def _ip(arguments: str) -> None:
    subprocess.run(["ip", *arguments.split()], check=True)


def _programs_in_tmp() -> list[Path]:
    """Return the folders of this Python, its packages and the PATH that a machine's own /tmp would hide."""
    named = [Path(__file__).parents[1], sys.prefix, *sys.path, *os.get_exec_path()]
    paths = {Path(path).resolve() for path in named if os.path.isdir(path)}
    hidden = {path for path in paths if Path("/tmp") in path.parents}
    return sorted(path for path in hidden if hidden.isdisjoint(path.parents))
