"""Turns an experiment and its models into a plan: numbered cells with their parameters, bands and keys."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from steelyard.core.errors import InputError, at, key_text, suggest
from steelyard.core.members import member_of
from steelyard.core.wording import some
from steelyard.experiments.experiment import Experiment
from steelyard.experiments.planning.bands import assign_bands
from steelyard.experiments.planning.cells import Cell, SweepCells
from steelyard.experiments.planning.matchup import check_sides, is_narrowed
from steelyard.experiments.planning.names import ParamNames
from steelyard.experiments.planning.overrides import read_overrides
from steelyard.experiments.planning.table_use import TableUse
from steelyard.experiments.sources.dependencies import versions
from steelyard.experiments.sources.snapshot import Snapshot
from steelyard.experiments.sources.source import parent
from steelyard.experiments.spec import MAX_CELLS, SweepSpec
from steelyard.experiments.tables import Table, table_files
from steelyard.results.format.bands import FIELD, Band
from steelyard.results.format.manifest import Manifest, ModelRecord, SweepRecord
from steelyard.sims.params import ModelInfo

DEFAULT_TRIALS = 10_000
_encode = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, separators=(",", ":"), default=str
).encode


class PlannedCell(NamedTuple):
    """One cell of a plan, with all that a run needs to play and judge it."""

    labels: dict[str, Any]
    params_json: str  # The parameters are encoded once, since the key, the store and the workers take text.
    bands: tuple[Band, ...]
    key: str  # Cells with equal keys play equal trials.

    @property
    def labels_json(self) -> str:
        return _encode(self.labels)


@dataclass
class SweepPlan:
    """A sweep whose cells are built, and wait for the model's `check` and its metrics."""

    spec: SweepSpec
    sweep: SweepRecord
    info: ModelInfo
    sweep_cells: SweepCells
    cells: list[Cell]
    params_json: list[str]  # It has an entry for each cell.

    @property
    def param_names(self) -> ParamNames:
        return self.sweep_cells.param_names


@dataclass
class Plan:
    """All that is decided before a run starts. A cell's number is its place in `cells`."""

    manifest: Manifest
    snapshot: Snapshot
    cells: list[PlannedCell]
    notices: list[str]
    sweep_plans: Sequence[SweepPlan] = ()
    table_uses: Sequence[TableUse] = ()

    def cells_of(self, sweep: SweepRecord) -> list[PlannedCell]:
        return self.cells[sweep.first : sweep.cells.stop]


class Planner:
    """Makes a plan in two steps, `plan_sweeps` and `finish`. Between them the game checks the cells."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.files = {experiment.file}  # These are the spec and its tables.
        self.data_files: set[str] = set()  # These are the files that path parameters name.
        self.overrides: dict[str, Any] = {}  # `plan_sweeps` reads them, since their types follow the models.
        self.tables: dict[str, Table] = {}  # They are read once the models' parameters are known.
        for name, table in experiment.spec.table_specs.items():
            with at(self._table_place(name)):
                self.files.update(table_files(table.path, experiment.source, experiment.folder))

    def place(self, name: str) -> str:
        """Name a sweep for a message."""
        return f'{self.experiment.shown}: sweep "{name}"'

    def plan_sweeps(self, models: Sequence[tuple[ModelRecord, ModelInfo]]) -> list[SweepPlan]:
        """Build the cells of every sweep. `models` has an entry for each sweep."""
        experiment, spec = self.experiment, self.experiment.spec
        names = [sweep.name or model.name for sweep, (model, _) in zip(spec.sweep, models)]
        self._check_names(names)
        readers = [(sweep, info.params) for sweep, (_, info) in zip(spec.sweep, models)]
        self.tables = {name: experiment.load_table(name, readers) for name in spec.game_tables}
        all_names = []
        for name, (_, info) in zip(names, models):
            with at(self.place(name)):
                all_names.append(
                    ParamNames(self._with_named_files(info), self.tables, cache(self._name_file))
                )
        with at(experiment.shown):
            self.overrides = read_overrides(experiment.overrides, all_names)
        all_sweep_cells = []
        for name, written, param_names in zip(names, spec.sweep, all_names):
            with at(self.place(name)):
                all_sweep_cells.append(
                    SweepCells(written, param_names, dict(param_names.entries(self.overrides)))
                )
        self._check_size(names, all_sweep_cells)
        sweep_plans: list[SweepPlan] = []
        for name, written, (model, info), sweep_cells in zip(names, spec.sweep, models, all_sweep_cells):
            with at(self.place(name)):
                cells = sweep_cells.cells()
                self._add_data_files(sweep_cells, cells)
            if experiment.variants is not None:
                cells = [Cell(each.labels, each.params) for each in experiment.variants.get(name, ())]
                if not cells:
                    continue
            sweep = SweepRecord(
                name,
                model,
                params=[asdict(param) for param in sweep_cells.param_names.params.values()],
                metrics={},
                fields=dict(info.metrics),
                axes=sweep_cells.labels,
                first=sweep_plans[-1].sweep.cells.stop if sweep_plans else 0,
                size=len(cells),
                trials=experiment.trials or written.trials or spec.trials or DEFAULT_TRIALS,
                until=written.until or spec.until,
                precision=written.precision or spec.precision,
                timeout=written.timeout or spec.timeout or SweepRecord.timeout,
                matchup=written.matchup,
                baseline=sweep_cells.baseline,
                row_axes={axis: rows.record() for axis, rows in sweep_cells.row_axes.items()},
            )
            if experiment.variants is not None:
                axes = list(dict.fromkeys(axis for cell in cells for axis in cell.labels))
                sweep = replace(sweep, axes=axes, until=None, precision=None, matchup=None)
                sweep = replace(sweep, baseline={}, row_axes={})
            if len(sweep.folder) > 200:
                raise InputError(f"{self.place(name)}: the name is too long for a folder. Shorten it")
            sweep_plans.append(
                SweepPlan(written, sweep, info, sweep_cells, cells, [_encode(cell.params) for cell in cells])
            )
        if not experiment.lenient:
            self._check_overrides(all_names)
        return sweep_plans

    def finish(self, sweep_plans: Sequence[SweepPlan], code: Snapshot) -> Plan:
        """Add the manifest, the bands and the keys. `code` holds the models' files and the data files."""
        experiment, spec, source = self.experiment, self.experiment.spec, self.experiment.source
        snapshot = Snapshot(code.files | Snapshot.take(source, self.files).files)
        manifest = Manifest(
            experiment.name,
            experiment.file,
            spec.seed if experiment.seed is None else experiment.seed,
            spec.confidence,
            [sweep_plan.sweep for sweep_plan in sweep_plans],
            snapshot.hashes,
            versions(),
            project=source.root.as_posix(),
            commit=source.commit,
            branch=source.branch,
            dirty=source.is_dirty([name for name, digest in snapshot.hashes.items() if digest]),
            overrides=json.loads(_encode(self.overrides)),
            trials=experiment.trials,
            margin=spec.margin,
            has_knobs=bool(spec.tune),
            planned=sum(sweep_plan.sweep.size * sweep_plan.sweep.trials for sweep_plan in sweep_plans),
        )
        uses = self._table_uses(sweep_plans)
        plan = Plan(manifest, snapshot, [], self._notices(sweep_plans, uses), sweep_plans, uses)
        for sweep_plan in sweep_plans:
            with at(self.place(sweep_plan.sweep.name)):
                bands = self._bands(sweep_plan, plan.notices)
            labels = [cell.labels for cell in sweep_plan.cells]
            keys = _reuse_keys(sweep_plan, manifest)
            plan.cells += map(PlannedCell, labels, sweep_plan.params_json, bands, keys)
        known = {name: kind for sweep in manifest.sweeps for name, kind in sweep.fields.items()}
        for name in spec.margin if known and not experiment.lenient else ():
            if name not in known and not member_of(name, known):
                raise InputError(
                    f'{experiment.shown}: margin: there is no metric "{name}". {suggest(name, known)}'
                )
        return plan

    def _bands(self, sweep_plan: SweepPlan, notices: list[str]) -> list[tuple[Band, ...]]:
        """Return the bands of each cell, and add a notice if some had to be left out."""
        if self.experiment.variants is not None:
            return [variant.bands for variant in self.experiment.variants[sweep_plan.sweep.name]]
        bands, sides, lenient = sweep_plan.spec.band, sweep_plan.sweep.matchup, self.experiment.lenient
        on_field = any(band.against == FIELD for band in bands)
        if sides and not lenient:
            with at("matchup"):
                check_sides(sides, sweep_plan.sweep_cells, sweep_plan.cells, sweep_plan.sweep.fields, bands)
        if sides and on_field and is_narrowed(sides, sweep_plan.sweep_cells, sweep_plan.cells):
            bands = [band for band in bands if band.against != FIELD]
            notices.append(
                f"{sweep_plan.sweep.name}: --set narrows a side, so no pick is judged against the field."
            )
        return assign_bands(
            bands, sweep_plan.sweep_cells, sweep_plan.cells, sweep_plan.sweep.fields, sides, lenient=lenient
        )

    def _table_place(self, name: str) -> str:
        return f"{self.experiment.shown}: tables, {key_text(name)}"

    def _table_uses(self, sweep_plans: Sequence[SweepPlan]) -> list[TableUse]:
        if self.experiment.variants is not None:  # The experiment that they alter has had them checked.
            return []
        sweeps = [(each.sweep.name, each.param_names.fills, each.cells) for each in sweep_plans]
        uses = [TableUse.of(table, sweeps, self.experiment.spec.calibrate) for table in self.tables.values()]
        for use in () if self.experiment.lenient else uses:
            with at(self._table_place(use.table.name)):
                use.check_targets()
        return uses

    def _name_file(self, written: str) -> str:
        """Return the source's name for a path in the spec, or raise ValueError if there is no such file."""
        source = self.experiment.source
        name = source.name_of(written, self.experiment.folder)
        if not source.is_file(name):
            near = suggest(name.rpartition("/")[2], source.entries(parent(name)) or ())
            raise ValueError(f"{source.show(name)} does not exist. Paths start at the spec. {near}")
        return name

    def _with_named_files(self, info: ModelInfo) -> ModelInfo:
        """Give each default path its name in the snapshot, or an absolute one if it lies outside."""
        name_of = self.experiment.source.name_of
        params = (
            replace(p, default=name_of(p.default)) if p.kind == "path" and p.default else p
            for p in info.params
        )
        return replace(info, params=tuple(params))

    def _add_data_files(self, sweep_cells: SweepCells, cells: list[Cell]) -> None:
        for name, param in sweep_cells.param_names.params.items():
            for file in {cell.params[name] for cell in cells} - {None} if param.kind == "path" else ():
                if not self.experiment.source.is_file(file):
                    shown = self.experiment.source.show(file)
                    raise ValueError(
                        f"the default of {name}, {shown}, does not exist. Name a file under [sweep.set]"
                    )
                self.data_files.add(file)

    def _check_names(self, names: list[str]) -> None:
        folded = [name.casefold() for name in names]
        for i, name in enumerate(names):
            if folded.index(folded[i]) < i:
                raise InputError(
                    f'{self.experiment.shown}: two sweeps are named "{name}". Give each its own `name`'
                )

    def _check_size(self, names: list[str], all_sweep_cells: list[SweepCells]) -> None:
        if (total := sum(sweep_cells.size for sweep_cells in all_sweep_cells)) > MAX_CELLS:
            name, largest = max(zip(names, all_sweep_cells), key=lambda pair: pair[1].size)
            cure = "Use larger steps or fewer axes, or try a spread of them with: sample = 1000"
            if largest.row_axes:
                cure = f"Add sample = 50, a `budget` or `rows` to {some(list(largest.row_axes), 5, ' and ')}"
            raise InputError(
                f"{self.place(name)}: vary makes {total:,} cells in all, and the limit is {MAX_CELLS:,}. "
                + cure
            )

    def _check_overrides(self, sweeps: list[ParamNames]) -> None:
        """Refuse a `--set` that no sweep would notice."""
        for name, _ in sweeps[0].entries(self.overrides):
            with at(f"{self.experiment.shown}: --set {name}"):
                if not any(sweep.knows(name) for sweep in sweeps):
                    row = name.rpartition(".")[0]
                    known = [param for sweep in sweeps for param in sweep.params]
                    known += [f"{key}.{name}" for key, table in self.tables.items() if table.find_row(row)]
                    cure = suggest(name, dict.fromkeys(known))
                    raise ValueError(f'no model here has a parameter "{name}". {cure}')
                if address := sweeps[0].address(name):
                    read = (sweep.fills.columns_read.get(address.table, ()) for sweep in sweeps)
                    if not any(address.column in columns for columns in read):
                        raise ValueError("it would change nothing: no parameter is filled from that column")

    def _notices(self, sweep_plans: Sequence[SweepPlan], uses: Sequence[TableUse]) -> list[str]:
        """Say what was skipped, ignored or empty in the tables, and what the sweeps fall short of."""
        if self.experiment.variants is not None:  # The experiment that they alter has said it all.
            return []
        notices = [notice for use in uses for notice in use.notices()]
        blanks = list(dict.fromkeys(blank for each in sweep_plans for blank in each.param_names.fills.blanks))
        if blanks:
            places = [self.tables[table].place(row, column) for table, row, column in blanks[:3]]
            notices.append(f"Empty, so the model's default stands: {some([*places, *blanks[3:]], 3, '; ')}.")
        for each in sweep_plans:
            notices += [f"{each.sweep.name}: {text}" for text in each.sweep_cells.notices(len(each.cells))]
        return notices


def _reuse_keys(sweep_plan: SweepPlan, manifest: Manifest) -> Iterator[str]:
    """Yield for each cell a hash of its model, the seed, its parameters and the files that they name."""
    paths = [name for name, param in sweep_plan.param_names.params.items() if param.kind == "path"]
    stem = f"{sweep_plan.sweep.model.key} {manifest.seed} "
    for cell, params_json in zip(sweep_plan.cells, sweep_plan.params_json):
        text = stem + params_json
        for name in paths:
            text += manifest.files.get(cell.params[name], "")
        yield hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
