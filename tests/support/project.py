"""A user's project folder, and the real command run inside it."""

import json
import os
import subprocess
import sys
import textwrap
import time

import steelyard

COMMAND = [sys.executable, "-P", "-m", "steelyard"]


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.store_path = folder / ".steelyard"
        self.store_path.mkdir(parents=True, exist_ok=True)

    @property
    def store(self):
        return steelyard.open_store(self.store_path)

    def write(self, name, text):
        """Text is dedented; bytes are written as they are."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())
        return path

    def edit(self, name, old, new):
        data = (self.folder / name).read_bytes()
        assert old.encode() in data
        self.write(name, data.replace(old.encode(), new.encode()))

    def run(self, spec="spec.toml", **options):
        """Through the Python API, which is quicker than the command. `spec` may be a shipped spec's name."""
        path = self.folder / spec if spec.endswith(".toml") else spec
        return steelyard.run(path, **{"store": self.store_path, "engine": "local", **options})

    def cli(self, *arguments, code=0, env=None):
        """Run the command, and hold it to its exit code and to showing no traceback."""
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=900,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--format", "json", **options).stdout)

    def start(self, *arguments, env=None):
        """The command, left running."""
        return subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def trials(self, run):
        """Every stored row of a run, in order, without the run's id."""
        name = getattr(run, "id", run)
        query = f"SELECT * EXCLUDE (run) FROM trials WHERE run = '{name}' ORDER BY cell, trial"
        table = self.store.sql(query)
        return table.select(
            [column for column in table.column_names if table[column].null_count < len(table)]
        )

    def git(self, *arguments):
        identity = [
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.invalid",
            "-c",
            "commit.gpgsign=false",
        ]
        done = subprocess.run(["git", *identity, *arguments], cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message="change"):
        """Commit everything, making the repository if there is none. Gives the commit."""
        if not (self.folder / ".git").exists():
            self.git("init", "--initial-branch=main")
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")


def wait_for(condition, seconds=180):
    """The condition's first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value
