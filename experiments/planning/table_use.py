"""Sums up what the sweeps took from a table, and what they left on either side."""

from collections.abc import Sequence
from dataclasses import dataclass

from steelyard.core.errors import suggest
from steelyard.core.wording import some
from steelyard.experiments.planning.cells import Cell
from steelyard.experiments.planning.table_fills import TableFills
from steelyard.experiments.spec import CalibrateSpec
from steelyard.experiments.tables import Table
from steelyard.experiments.tables.name_matching import loose
from steelyard.sims.params import Param


@dataclass(frozen=True)
class TableUse:
    table: Table
    sweeps: list[str]  # These read it.
    feeds: dict[str, dict[str, Param]]  # It gives, by column, the parameters that were filled, by name.
    unfilled: list[str]  # The table lacks these columns, and no cell gives their parameters another value.
    observations: list[str]  # `calibrate` reads these columns.

    @classmethod
    def of(
        cls,
        table: Table,
        sweeps: Sequence[tuple[str, TableFills, Sequence[Cell]]],
        calibrate: CalibrateSpec | None,
    ) -> "TableUse":
        """Gather it from each sweep's name, fills and cells."""
        readers, unfilled = [], []
        feeds: dict[str, dict[str, Param]] = {}
        for sweep, fills, cells in sweeps:
            for column in (column for name, column in fills.budgeted if name == table.name):
                feeds.setdefault(column, {})["a budget"] = Param(column, "float")
            for match in fills.matches(table.name):
                readers.append(sweep)
                for name, (column, param) in match.found.items():
                    feeds.setdefault(column, {})[name] = param
                for column in match.groups:
                    feeds.setdefault(column, {})[column] = Param(column, "text")
                for column, param in match.lacking.items():
                    if match.is_whole or all(cell.params.get(param.name) == param.default for cell in cells):
                        unfilled.append(column)
        names = calibrate.columns if calibrate and calibrate.observed == table.name else []
        observations = [column for column in table.columns if loose(column) in map(loose, names)]
        return cls(table, list(dict.fromkeys(readers)), feeds, list(dict.fromkeys(unfilled)), observations)

    @property
    def unread(self) -> list[str]:
        used = {*self.feeds, *self.table.name_columns, *self.observations}
        return [column for column in self.table.columns if column not in used]

    def check_targets(self) -> None:
        """Raise ValueError if `columns` maps a header to a parameter that the table does not fill."""
        request = self.table.request
        for header, target in request.spec.columns.items():
            # A header that is a parameter's name may be renamed only to keep it from being read.
            if self.sweeps and target in self.unread and not request.is_parameter(header):
                cure = suggest(target.rpartition(".")[2], self.unfilled or request.params)
                raise ValueError(
                    f'`columns` maps "{header}" to "{target}", but the table fills no such parameter. {cure}'
                )

    def mismatch(self) -> str:
        """Say so if a column goes unused while a parameter keeps its default, since it may be misnamed."""
        if not (self.unread and self.unfilled):
            return ""
        return (
            f"{self.table.file}: no parameter reads {some(self.unread, 20)}, and no column fills "
            f"{some(self.unfilled, 20)}, where the model's defaults stand. If a column holds one of those, "
            f"rename it, or map it as in: {self.table.mapping_line(self.unread, self.unfilled)}"
        )

    def notices(self) -> list[str]:
        notices = self.table.notes
        if self.sweeps and self.unread:
            ignored = f"{self.table.file}: ignored, since no parameter reads them: {some(self.unread, 20)}."
            notices.append(self.mismatch() or ignored)
        return notices
