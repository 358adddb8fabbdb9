"""A stored run, for reading. Nothing here runs its code."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from steelyard.core.errors import InputError, SteelyardError
from steelyard.results.format.manifest import FORMAT, Manifest, Part
from steelyard.results.storage.folder import Folder
from steelyard.results.storage.lease import holders

if TYPE_CHECKING:
    import pyarrow as pa

    from steelyard.results.format.parts import TrialBlock
    from steelyard.results.format.tallies import Tallies


class UnreadableRun(InputError):
    """It was deleted, is damaged, or comes from a later release."""


class Run:
    """A run as it was when opened. Open it again to see more of one in progress."""

    def __init__(self, folder: Folder, manifest: Manifest | None = None) -> None:
        self.folder = folder
        self.id = folder.location.rpartition("/")[2]
        self.manifest = manifest or self._read_manifest()

    def __repr__(self) -> str:
        return f"<Run {self.id} of {self.manifest.name}, {self.status}>"

    @cached_property
    def status(self) -> str:
        """`complete`, `running` or `incomplete`."""
        if self.manifest.status == "running" and not holders(self.folder):
            self.manifest = self._read_manifest()  # it may have finished just now
            if self.manifest.status == "running":
                return "incomplete"
        return (
            "incomplete" if self.manifest.status == "complete" and self.lost_parts else self.manifest.status
        )

    @cached_property
    def lost_parts(self) -> list[Part]:
        """Parts that are missing or have the wrong size. `resume` also checks their contents."""
        sizes = (self.folder / "trials").sizes()
        return [
            part for part in self.manifest.parts if sizes.get(part.name.removeprefix("trials/")) != part.size
        ]

    @cached_property
    def cells(self) -> "pa.Table":
        """Row i is cell i: sweep, model, cell, key, and as JSON text labels, params and bands."""
        return self.table("cells")

    @cached_property
    def measures(self) -> "pa.Table":
        """The summary without labels and params, which are most of its size."""
        return self.table("summary")

    @cached_property
    def summary(self) -> "pa.Table":
        """One row for each metric of each cell. `labels` and `params` are JSON text."""
        table = self.measures
        for place, name in enumerate(("labels", "params"), 3):
            table = table.add_column(place, name, self.cells[name].take(table["cell"]))
        return table

    @cached_property
    def histograms(self) -> "Tallies":
        from steelyard.results.format.tallies import Tallies

        return Tallies.from_table(self.table("histograms"))

    def rows(self) -> list[dict[str, Any]]:
        """The summary as the JSON of `show` has it."""
        labels, params = (
            [json.loads(text) for text in self.cells[name].to_pylist()] for name in ("labels", "params")
        )
        rows = []
        for row in self.measures.to_pylist():
            band = [row.pop("band_low"), row.pop("band_high")]
            first = {"sweep": row["sweep"], "model": row["model"], "cell": row["cell"]}
            named = {"labels": labels[row["cell"]], "params": params[row["cell"]]}
            rows.append(first | named | row | {"band": None if band == [None, None] else band})
        return rows

    def labels(self, cell: int) -> dict[str, Any]:
        return json.loads(self.cells["labels"][cell].as_py())

    def params(self, cell: int) -> dict[str, Any]:
        return json.loads(self.cells["params"][cell].as_py())

    def blocks(self, cell: int, metrics: Sequence[str] | None = None) -> Iterator["TrialBlock"]:
        """A cell's stored trials, in order, a bounded number at a time."""
        for part in sorted((p for p in self.manifest.parts if p.holds(cell)), key=lambda part: part.start):
            yield from self.read_part(part, metrics, cell)

    def read_part(
        self, part: Part, metrics: Sequence[str] | None = None, cell: int | None = None
    ) -> Iterator["TrialBlock"]:
        from steelyard.results.format.parts import read_blocks

        try:
            yield from read_blocks(self.folder, part, metrics, cell)
        except (OSError, ValueError) as error:
            raise SteelyardError(self.lost_message([part])) from error

    def stored_trial(self, cell: int, trial: int) -> dict[str, Any] | None:
        from steelyard.core.columns import row_at

        for part in self.manifest.parts:
            if part.start <= trial < part.start + part.count and part.holds(cell):
                for block in self.read_part(part, cell=cell):
                    if trial < block.start + block.count:
                        return row_at(block.columns, trial - block.start)
        return None

    def lost_message(self, parts: Sequence[Part]) -> str:
        more = f" and {len(parts) - 1} more" if len(parts) > 1 else ""
        cure = f"Play those trials again with: steelyard resume {self.id}"
        return f"Run {self.id} has a damaged or missing part: {parts[0].name}{more}. {cure}"

    def table(self, name: str) -> "pa.Table":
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
        except (ValueError, KeyError, TypeError):
            cure = f"Remove it with: steelyard delete {self.id}"
            raise UnreadableRun(f"Run {self.id} is damaged: its run.json cannot be read. {cure}") from None
        raise UnreadableRun(
            f"Run {self.id} has store format {data['format']}, and this Steelyard reads up to {FORMAT}. "
            "Upgrade Steelyard."
        )
