"""Reads back from a run's snapshot what the run was played from. None of its code is run."""

from pathlib import Path

from steelyard.experiments.experiment import Experiment, read_spec
from steelyard.experiments.sources.snapshot import Snapshot
from steelyard.experiments.tables import Table, table_files
from steelyard.results.runs.run import Run
from steelyard.sims.params import Param


class StoredExperiment:
    """The spec, tables and files of a stored run."""

    def __init__(self, run: Run) -> None:
        self.manifest = manifest = run.manifest
        snapshot = Snapshot.of_run(run)
        self.files = {name: data for name, data in snapshot.files.items() if data is not None}
        source = snapshot.as_source(Path(manifest.project))
        self.spec = read_spec(source, manifest.spec)
        self.experiment = Experiment(
            source,
            manifest.spec,
            self.spec,
            manifest.overrides,
            manifest.trials,
            manifest.seed,
            lenient=True,
            python=manifest.python,
        )
        self.sweeps = {sweep.name: written for sweep, written in zip(manifest.sweeps, self.spec.sweep)}
        self.tables = self.spec.game_tables
        self.table_files = {name: self._files_of(table.path) for name, table in self.tables.items()}
        self.model_files = {name for sweep in manifest.sweeps for name in sweep.model.files} & set(self.files)

    def table(self, name: str) -> Table:
        params = {sweep.name: map(Param.from_json, sweep.params) for sweep in self.manifest.sweeps}
        return self.experiment.load_table(
            name, [(spec, params[sweep]) for sweep, spec in self.sweeps.items()]
        )

    def _files_of(self, path: str) -> list[str]:
        try:
            return table_files(path, self.experiment.source, self.experiment.folder)
        except ValueError:  # A path from the home folder has another name on another machine.
            return []
