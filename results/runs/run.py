"""Reads a stored run. Nothing here runs its code."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from steelyard.core.errors import InputError, SteelyardError
from steelyard.results.format.bands import Band, decode_bands
from steelyard.results.format.manifest import FORMAT, Manifest, Part, SweepRecord
from steelyard.results.format.rows import FEW_GAMES, UNPRODUCED, Labels, SummaryRow
from steelyard.results.format.shown import Shown
from steelyard.results.storage.folder import Folder
from steelyard.results.storage.lease import holders

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa

    from steelyard.results.format.parts import TrialBlock
    from steelyard.results.format.tallies import Tallies


class UnreadableRun(InputError):
    """The run was deleted, is damaged, or comes from a later release."""


class TrialsPruned(SteelyardError):
    """What was asked for needs trials that `prune` has removed."""


class Run(Shown):
    """A run as it was when opened. Open it again to see more of one in progress."""

    def __init__(self, folder: Folder, manifest: Manifest | None = None) -> None:
        self.folder = folder
        self.id = folder.location.rpartition("/")[2]
        self.manifest = manifest or self._read_manifest()
        self.shown_metrics: Sequence[str] = ()  # Its report shows only these, if `run` was given some.

    def __repr__(self) -> str:
        mark = ", does not repeat" if self.unrepeatable else ""
        return f"<Run {self.id} of {self.manifest.name}, {self.status}{mark}>"

    @cached_property
    def status(self) -> str:
        """Whether the run is `complete`, `running` or `incomplete`."""
        if self.manifest.status == "running" and not holders(self.folder):
            self.manifest = self._read_manifest()  # it may have finished just now
            if self.manifest.status == "running":
                return "incomplete"
        is_damaged = self.manifest.status == "complete" and not self.manifest.pruned and self.lost_parts
        return "incomplete" if is_damaged else self.manifest.status

    @property
    def unrepeatable(self) -> dict[str, str]:
        """By name, the sweeps whose games do not repeat, each with how one trial ended in two ways."""
        return {sweep.name: sweep.unrepeatable for sweep in self.manifest.unrepeatable}

    @cached_property
    def lost_parts(self) -> list[Part]:
        """The parts that are pruned, missing or of the wrong size. `resume` also checks their contents."""
        if self.manifest.pruned:
            return self.manifest.parts
        sizes = self.folder.sizes_of("trials", [part.name for part in self.manifest.parts])
        return [part for part in self.manifest.parts if sizes.get(part.name) != part.size]

    @cached_property
    def cells(self) -> "pa.Table":
        """A table with each cell's sweep, model, cell and key, and its labels, params and bands as JSON."""
        return self.table("cells")

    @cached_property
    def measures(self) -> "pa.Table":
        """The summary without labels and params, which are most of its size."""
        from steelyard.results.format.summary import with_later_columns

        return with_later_columns(self.table("summary"))

    @cached_property
    def summary(self) -> "pa.Table":
        """A table with one row for each metric of each cell. `labels` and `params` are JSON text."""
        table = self.measures
        for place, name in enumerate(("labels", "params"), 3):
            table = table.add_column(place, name, self.cells[name].take(table["cell"]))
        return table

    @cached_property
    def histograms(self) -> "Tallies":
        from steelyard.results.format.tallies import Tallies

        return Tallies.from_table(self.table("histograms"))

    @cached_property
    def cell_labels(self) -> list[Labels]:
        """Every cell's labels, by its number. All callers share them, so do not change them."""
        return _decode(self.cells["labels"])

    @cached_property
    def cell_params(self) -> list[dict[str, Any]]:
        """Every cell's parameters, by its number. All callers share them, so do not change them."""
        return _decode(self.cells["params"])

    @cached_property
    def cell_bands(self) -> list[tuple[Band, ...]]:
        """Every cell's bands, by its number."""
        return [decode_bands(text) for text in self.cells["bands"].to_pylist()]

    @cached_property
    def carried_by_few(self) -> "np.ndarray":
        """For each summary row, whether it is a mean that rests on a few games with rare large values."""
        from steelyard.results.format.arrow import to_numpy
        from steelyard.results.format.looks import mean_rows
        from steelyard.results.stats.means import few_games_carry

        figures = (to_numpy(self.measures[name]) for name in ("n", "mean", "sd", "min", "max"))
        return mean_rows(self.measures) & few_games_carry(*figures)

    def trials(self) -> "pa.Table":
        """Return this run's games as the `trials` view has them, without the columns of other runs."""
        from steelyard.results.sql.views import run_query

        return run_query([self], "SELECT * FROM trials ORDER BY cell, trial")

    def labels(self, cell: int) -> Labels:
        """Return one cell's labels, without decoding those of the others."""
        return json.loads(self.cells["labels"][cell].as_py())

    def params(self, cell: int) -> dict[str, Any]:
        """Return one cell's parameters, without decoding those of the others."""
        return json.loads(self.cells["params"][cell].as_py())

    def rows(self, places: "Sequence[int] | np.ndarray | None" = None) -> list[SummaryRow]:
        """Return the summary as the JSON of `show` has it, or only its rows at `places`."""
        from steelyard.results.format.arrow import take_rows

        stored = (self.measures if places is None else take_rows(self.measures, places)).to_pylist()
        numbers = list({row["cell"] for row in stored})
        cells = take_rows(self.cells.select(["labels", "params"]), numbers)
        labels = dict(zip(numbers, _decode(cells["labels"])))
        params = dict(zip(numbers, _decode(cells["params"])))
        sweeps = {cell: self.manifest.sweep_of(cell) for cell in numbers}
        carried = self.carried_by_few if places is None else self.carried_by_few[list(places)]
        return [
            _summary_row(row, labels[row["cell"]], params[row["cell"]], sweeps[row["cell"]], is_carried)
            for row, is_carried in zip(stored, carried.tolist())
        ]

    def blocks(self, cell: int, metrics: Sequence[str] | None = None) -> Iterator["TrialBlock"]:
        """Yield a cell's stored trials in order, a bounded number at a time.

        `metrics` may name members, which come as plain columns, and whole families.
        """
        for part in sorted((p for p in self.manifest.parts if p.holds(cell)), key=lambda part: part.start):
            yield from self.read_part(part, metrics, cell)

    def read_part(
        self, part: Part, metrics: Sequence[str] | None = None, cell: int | None = None
    ) -> Iterator["TrialBlock"]:
        from steelyard.results.format.parts import read_blocks

        if self.manifest.pruned:
            raise TrialsPruned(self.lost_message([part]))
        fields = self.manifest.sweep_of(part.spans[0][0]).fields
        try:
            yield from read_blocks(self.folder, part, metrics, cell, fields)
        except (OSError, ValueError) as error:
            raise SteelyardError(self.lost_message([part])) from error

    def stored_trial(self, cell: int, trial: int) -> dict[str, Any] | None:
        """Return one trial's metrics, or None if the run does not hold that trial."""
        from steelyard.core.columns import row_at

        for part in () if self.manifest.pruned else self.manifest.parts:
            if part.start <= trial < part.start + part.count and part.holds(cell):
                for block in self.read_part(part, cell=cell):
                    if trial < block.start + block.count:
                        return row_at(block.columns, trial - block.start)
        return None

    def lost_message(self, parts: Sequence[Part]) -> str:
        if self.manifest.pruned:
            return (
                f"The trials of run {self.id} were pruned. Bring them back with: steelyard resume {self.id}"
            )
        more = f" and {len(parts) - 1} more" if len(parts) > 1 else ""
        cure = f"Play those trials again with: steelyard resume {self.id}"
        return f"Run {self.id} has a damaged or missing part: {parts[0].name}{more}. {cure}"

    def table(self, name: str) -> "pa.Table":
        """Read one of the Parquet files beside the manifest."""
        try:
            return self.folder.read_table(f"{name}.parquet")
        except (OSError, ValueError) as error:
            verb = "delete" if name == "cells" else "resume"
            raise UnreadableRun(
                f"Run {self.id}: {name}.parquet is damaged or missing. Use: steelyard {verb} {self.id}"
            ) from error

    def _read_manifest(self) -> Manifest:
        try:
            data = json.loads(self.folder.read("run.json"))
            if data["format"] <= FORMAT:
                return Manifest.from_json(data)
        except FileNotFoundError:
            raise UnreadableRun(f"Run {self.id} is not in the store. It may have been deleted.") from None
        except (ValueError, KeyError, TypeError, AttributeError):
            cure = f"Remove it with: steelyard delete {self.id}"
            raise UnreadableRun(f"Run {self.id} is damaged: its run.json cannot be read. {cure}") from None
        raise UnreadableRun(
            f"Run {self.id} has store format {data['format']}, and this Steelyard reads up to {FORMAT}. "
            "Upgrade Steelyard."
        )


def _decode(texts: "pa.ChunkedArray") -> list[dict[str, Any]]:
    """Decode a column of JSON objects. One call for them all is several times quicker than a call each."""
    return json.loads(f"[{','.join(texts.to_pylist())}]")


def _summary_row(
    stored: dict[str, Any], labels: Labels, params: dict[str, Any], sweep: SweepRecord, is_carried: bool
) -> SummaryRow:
    ends = [stored.pop("band_low"), stored.pop("band_high")]
    band = None if ends == [None, None] else ends
    cell = {"sweep": stored["sweep"], "model": stored["model"], "cell": stored["cell"]}
    warning = UNPRODUCED if stored["metric"] in sweep.unproduced else FEW_GAMES if is_carried else None
    added = {"band": band, "planned_trials": sweep.trials, "warning": warning}
    return cast(SummaryRow, {**cell, "labels": labels, "params": params, **stored, **added})
