"""A store is a folder of self-contained runs."""

import contextlib
import os
import secrets
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from steelyard.core.errors import InputError
from steelyard.results.format.manifest import Manifest
from steelyard.results.runs.packs import PACKS, unused_packs
from steelyard.results.runs.run import Run, UnreadableRun
from steelyard.results.storage.folder import Folder, StoredFile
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
        self._manifests: dict[str, tuple[float, Manifest]] = {}  # by run, with the time of their file

    def __repr__(self) -> str:
        return f"<Store {self.folder.location}>"

    def runs(self) -> list[Run]:
        """Return the runs that can be read, newest first."""
        return self.scan()[0]

    def runs_to_consult(self) -> list[Run]:
        """Return what `runs` does, but read no manifest twice. All callers share them, so change none."""
        if self.folder.remote:  # Asking whether a file has changed would cost as much as reading it.
            return self.runs()
        known, times = {}, {}
        for name in self._ids():
            with contextlib.suppress(OSError):
                times[name] = self.folder.modified(f"runs/{name}/run.json")
                then, manifest = self._manifests.get(name, (None, None))
                if then == times[name]:
                    known[name] = Run(self.folder / f"runs/{name}", manifest)
        runs = self.scan(known)[0]
        finished = (run for run in runs if run.manifest.status != "running" and run.id in times)
        self._manifests = {run.id: (times[run.id], run.manifest) for run in finished}
        return runs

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
        """Open a run by its id or a unique prefix of it, as `latest`, or as the latest of a spec."""
        if isinstance(name, Run):
            return name
        of_spec = None if name == "latest" or name in self._ids() else self._latest_of(name)
        return of_spec or Run(self.folder / f"runs/{self._resolve(name)}")

    def sql(self, query: str) -> "pa.Table":
        """Run a DuckDB query over the views `runs`, `cells`, `summary` and `trials`."""
        from steelyard.results.sql.views import run_query

        return run_query(self.runs(), query)

    def lifts(self, name: str | Run = "latest") -> "Lifts":
        """Return a run's `lifts` and `item_pairs`, as its JSON has them, with `notes` on what is left out."""
        from steelyard.results.analysis.contrasts.row_lifts import all_lifts

        return all_lifts(self.run(name))

    def delete(self, name: str) -> str:
        """Remove a run, also a damaged one, and give its id. Runs that reused its trials keep theirs."""
        run = self._resolve(name)
        if holders(self.folder / f"runs/{run}"):
            raise InputError(f"Run {run} is being played. Stop it first: steelyard cancel {run}")
        self.folder.remove(f"runs/{run}/run.json")
        self.folder.remove(f"runs/{run}")
        for pack in self.unused_packs():
            self.folder.remove(pack)
        self.refresh_views()
        return run

    def files(self) -> list[StoredFile]:
        """List the files of the runs and of their packs."""
        return [
            file._replace(name=f"{name}/{file.name}")
            for name in ("runs", PACKS)
            for file in (self.folder / name).files()
        ]

    def unused_packs(self) -> list[str]:
        """Return the files of the packs that no run needs."""
        if not self.folder.exists(PACKS):
            return []
        runs, problems = self.scan()
        # A run that cannot be read, or that is being made, does not say which packs it needs.
        others = set(self._ids()) - {run.id for run in runs}
        if problems or any(self._may_hold_packs(name) for name in others):
            return []
        return unused_packs(self.folder, {pack for run in runs for pack in run.manifest.packs})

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

        if problem := write_database(self.runs_to_consult, Path(self.folder.path("store.duckdb"))):
            print(problem, file=sys.stderr)

    def _may_hold_packs(self, name: str) -> bool:
        folder = self.folder / f"runs/{name}"
        return bool(holders(folder)) or folder.exists("run.json")

    def _ids(self) -> list[str]:
        return [name for name in (self.folder / "runs").names() if not name.startswith(".")]

    def _latest_of(self, spec: str) -> Run | None:
        """Return the newest run of a spec, by its name or path. The runs that a search made up come last."""

        def is_named(run: Run) -> bool:
            path = Path(run.manifest.project, run.manifest.spec)
            is_short_name = spec in (run.manifest.name, path.name, path.stem)
            return is_short_name or os.path.normpath(path) == os.path.realpath(spec)

        runs = list(filter(is_named, self.runs()))
        return min(runs, key=lambda run: not run.manifest.as_written, default=None)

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
