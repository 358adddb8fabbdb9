"""A store is a folder of self-contained runs."""

import os
import secrets
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from steelyard.core.errors import InputError
from steelyard.results.runs.run import Run, UnreadableRun
from steelyard.results.storage.folder import Folder
from steelyard.results.storage.lease import holders
from steelyard.results.storage.local import LocalFolder

if TYPE_CHECKING:
    import pyarrow as pa

    from steelyard.results.analysis.lifts import Lifts

_NAME = ".steelyard"


def open_store(path: "str | os.PathLike[str] | Store | None" = None) -> "Store":
    """Open the store at `path`; else at STEELYARD_STORE; else the nearest `.steelyard` at or above here.

    With none of these it is a new one at the git root, or here. Nothing is created until a run is.
    """
    if isinstance(path, Store):
        return path
    chosen = os.fspath(path or os.environ.get("STEELYARD_STORE", ""))
    if chosen.lower().startswith("s3://"):
        from steelyard.results.storage.s3 import open_bucket

        return Store(open_bucket(chosen))
    if "://" in chosen:
        raise InputError(f"--store {chosen.partition('://')[0]}://...: give a folder, or s3://bucket/folder.")
    folder = Path(chosen).expanduser().resolve() if chosen else _nearest()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--store {chosen or folder}: that is a file. Name a folder.")
    return Store(LocalFolder(folder.as_posix()))


def _nearest() -> Path:
    places = [Path.cwd(), *Path.cwd().parents]
    found = next((place for place in places if (place / _NAME).is_dir()), None)
    return (found or next((place for place in places if (place / ".git").exists()), places[0])) / _NAME


class Store:
    """Lists, opens, queries and deletes the runs in one folder or bucket."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder

    def __repr__(self) -> str:
        return f"<Store {self.folder.location}>"

    def runs(self) -> list[Run]:
        """Return the runs that can be read, newest first."""
        return self.scan()[0]

    def scan(self, known: Mapping[str, Run] | None = None) -> tuple[list[Run], dict[str, str]]:
        """Return the runs that can be read, newest first, and what is wrong with each of the others.

        `known` holds, by id, runs that need not be read again.
        """
        already_read = known or {}
        runs, problems = [], {}

        def read(name: str) -> None:
            try:
                runs.append(already_read.get(name) or Run(self.folder / f"runs/{name}"))
            except UnreadableRun as error:
                if self.folder.exists(f"runs/{name}/run.json"):  # else it is being made or deleted
                    problems[name] = str(error)

        with ThreadPoolExecutor(16) as threads:  # in a bucket each read is a round trip
            list((threads.map if self.folder.remote else map)(read, self._ids()))
        return sorted(runs, key=lambda run: run.manifest.created, reverse=True), problems

    def run(self, name: str | Run = "latest") -> Run:
        """Open a run by its id, by a unique prefix of its id, or as `latest`."""
        return name if isinstance(name, Run) else Run(self.folder / f"runs/{self._resolve(name)}")

    def sql(self, query: str) -> "pa.Table":
        """Run a DuckDB query over the views `runs`, `cells`, `summary` and `trials`."""
        from steelyard.results.sql.views import run_query

        return run_query(self.runs(), query)

    def lifts(self, name: str | Run = "latest") -> "Lifts":
        """Return a run's `lifts` and `item_pairs`, as its JSON has them, with `notes` on what is left out."""
        from steelyard.results.analysis.lifts import lifts_of

        return lifts_of(self.run(name))

    def delete(self, name: str) -> str:
        """Remove a run, also a damaged one, and give its id. Runs that reused its trials keep theirs."""
        run = self._resolve(name)
        if holders(self.folder / f"runs/{run}"):
            raise InputError(f"Run {run} is being played. Stop it first: steelyard cancel {run}")
        self.folder.remove(f"runs/{run}/run.json")
        self.folder.remove(f"runs/{run}")
        self.refresh_views()
        return run

    def new_run_folder(self) -> Folder:
        # Only a folder of our own is hidden from git: `--store .` must not hide the user's project.
        if not self.folder.remote and not self.folder.names():
            self.folder.write(".gitignore", b"*\n")
        letters = "abcdefghjkmnpqrstuvwxyz"
        name = secrets.choice(letters) + "".join(secrets.choice(letters + "23456789") for _ in range(7))
        return self.folder / f"runs/{name}"

    def refresh_views(self) -> None:
        """Rebuild `store.duckdb`. A bucket has none, since its views would need an extension and keys."""
        if self.folder.remote:
            return
        from steelyard.results.sql.views import write_database

        write_database(self.runs, Path(self.folder.path("store.duckdb")))

    def _ids(self) -> list[str]:
        return [name for name in (self.folder / "runs").names() if not name.startswith(".")]

    def _resolve(self, name: str) -> str:
        ids = self._ids()
        if name == "latest":
            matches = [run.id for run in self.runs()[:1]]
        else:
            matches = [name] if name in ids else [each for each in ids if name and each.startswith(name)]
        if len(matches) > 1:
            raise InputError(f'"{name}" fits several runs: {", ".join(matches[:8])}. Give more of the id.')
        if not matches:
            cure = "List them with: steelyard runs" if ids else "Start one with: steelyard run SPEC"
            raise InputError(f'There is no run "{name}" in {self.folder.location}. {cure}')
        return matches[0]
