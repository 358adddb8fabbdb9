"""Looks in a plan's tables for numbers that a designer wrote and the game never gets."""

from collections.abc import Iterator

from steelyard.core.errors import suggest
from steelyard.core.wording import some
from steelyard.experiments.planning.plan import Plan, SweepPlan
from steelyard.experiments.spec import Spec
from steelyard.experiments.tables import Table
from steelyard.results.reports.doctor import Finding

_CHECK = "unread-column"


def table_findings(plan: Plan, spec: Spec) -> Iterator[Finding]:
    """Report tables that may hold a misnamed column.

    A spare column is usual, and so is a parameter left at its default, but one table with both is suspect.
    """
    for name, written in spec.table_specs.items():
        readers = [
            sweep_plan for sweep_plan in plan.sweep_plans if name in sweep_plan.param_names.fills.columns_read
        ]
        if not readers:
            continue
        table, sweep = readers[0].param_names.tables[name], readers[0].sweep.name
        read = {
            column for sweep_plan in readers for column in sweep_plan.param_names.fills.columns_read[name]
        }
        unread = [column for column in table.columns if column != table.key and column not in read]
        if not unread:
            continue
        unfilled = list(
            dict.fromkeys(field for sweep_plan in readers for field in _unfilled(sweep_plan, table))
        )
        if not unfilled:
            continue
        misses = {header: target for header, target in written.columns.items() if target in unread}
        for header, target in misses.items():
            problem = f'{table.file}: `columns` maps "{header}" to "{target}", which no parameter reads.'
            yield Finding(sweep, _CHECK, "fault", f"{problem} {suggest(target, unfilled)}")
        if not misses:
            message = (
                f"{table.file}: no parameter reads {some(unread, 20)}, and no column fills "
                f"{some(unfilled, 20)}, where the model's defaults stand. If a column holds one of those, "
                'rename it, or give the table columns = { "its header" = "the parameter" }.'
            )
            yield Finding(sweep, _CHECK, "advice", message)


def _unfilled(sweep_plan: SweepPlan, table: Table) -> Iterator[str]:
    """Yield the columns that the table lacks, for parameters that keep their default in every cell."""
    params = sweep_plan.param_names.params
    fed = (
        slot
        for cell in sweep_plan.sweep_cells.slots
        for slot in cell
        if (slot.source or "").startswith(f"{table.name}.")
    )
    # Each pair is a parameter's name, and whether the table gives it a single value.
    slots = {(slot.name, slot.row is None) for slot in fed}
    groups = {name.rpartition(".")[0] for name, single in slots if single}
    for name, param in params.items():
        group, _, field = name.rpartition(".")
        if (name, False) in slots:
            fields = [column.name for column in param.columns]
        elif group in groups and all(cell.params.get(name) == param.default for cell in sweep_plan.cells):
            fields = [field]
        else:
            continue
        yield from (
            field for field in fields if table.find_column(field) is None and (name, True) not in slots
        )
