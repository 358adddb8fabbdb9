"""Declares the keys of a spec, with the type and the limits of each."""

import math
import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Discriminator, Field, Tag

from steelyard.sims.params import percent

MAX_TRIALS = 2_000_000_000
SD = "sd"  # In a table of observations, this column holds the standard deviation of the players' games.
MAX_CELLS = 2_000_000


def _share(value: Any) -> Any:
    if isinstance(value, str) and percent(value) is None:
        raise ValueError(f'expected a number or a percentage such as "30%", got "{value}"')
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("expected a finite number. To leave an end open, leave it out")
    return percent(value) if isinstance(value, str) else value


def _whole(value: Any) -> Any:
    return (
        int(value) if isinstance(value, float) and value.is_integer() else value
    )  # TOML reads 1e6 as a float.


def _stat(value: str) -> str:
    if value not in ("mean", "median", "share") and not (
        re.fullmatch(r"p\d\d?(\.\d+)?", value) and float(value[1:]) > 0
    ):
        raise ValueError(f'expected "mean", "median", "share" or a percentile such as "p90", got "{value}"')
    return value


def _encoding(value: str) -> str:
    try:
        "a".encode(value)
    except (LookupError, ValueError):
        raise ValueError(f'"{value}" is no encoding. Try one such as "gbk", "cp932" or "cp1251"') from None
    return value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _one_or_more(value: Any) -> Any:
    return [value] if isinstance(value, dict) else value


def _variable(name: str) -> str:
    if not re.fullmatch(r"[^=\s\0$*]+", name):
        raise ValueError('expected only the name of a variable, such as "DIFFICULTY". Set it in your shell')
    return name


def _kind_of_model(model: Any) -> str | None:
    """Return which of the three ways of writing a model this is, or None if it cannot be told."""
    if not isinstance(model, dict):
        return type(model).__name__
    if "function" in model:
        return "FunctionSpec"
    return None if model.keys() <= {"files", "env", "python", "requirements"} else "EngineSpec"


_SHARE = BeforeValidator(_share, json_schema_input_type=float | str)
Number = Annotated[float, _SHARE]
Fraction = Annotated[float, Field(gt=0, lt=1), _SHARE]
Trials = Annotated[int, Field(ge=1, le=MAX_TRIALS), BeforeValidator(_whole)]
Seconds = Annotated[float, Field(gt=0, le=1e9)]
LineNumbers = Annotated[list[Annotated[int, Field(ge=1)]], BeforeValidator(_as_list)]
Values = dict[str, Any]
Variables = Annotated[
    list[Annotated[str, AfterValidator(_variable)]],
    Field(description="Environment variables that the game reads. Nodes are sent their values."),
]


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


class TableSpec(Keys):
    path: str = Field(description='The file, relative to the spec. "units/*.tres" gives one row a file.')
    sheet: str | None = Field(None, description="The workbook's sheet, or a dotted path in nested data.")
    key: str | Annotated[list[str], Field(min_length=1)] | None = Field(
        None, description="The column, or the columns, that name the rows."
    )
    columns: dict[str, str] = Field({}, description="The parameter that a header stands for.")
    encoding: Annotated[str, AfterValidator(_encoding)] | None = Field(
        None, description='Such as "gbk" or "cp932". Default: Unicode, or else Windows-1252.'
    )
    header: LineNumbers = Field([], description="The header's line, from 1. Several are joined with dots.")
    skip: LineNumbers = Field([], description="Lines that are not rows.")
    transpose: bool = Field(False, description="The parameters' names run down the first column.")
    links: dict[str, str] = Field({}, description="By column, the table whose rows that column names.")


RowCount = Annotated[int, Field(ge=1, le=1000)]
RowNames = Annotated[list[Any], BeforeValidator(_as_list)]


class RowAxisSpec(Keys):
    """An axis that fills a list of rows."""

    table: str
    choose: RowCount | None = None
    leave_out: RowCount | None = None
    add: RowCount | None = None
    rows: RowNames | None = None
    start: RowNames | None = None
    budget: dict[str, Number] = {}
    sample: Annotated[int, Field(ge=1, le=MAX_CELLS)] | None = None
    repeat: bool = False


class FunctionSpec(Keys):
    function: str = Field(description='A built-in game, "file.py:function" or "module:function".')
    python: str | None = Field(
        None, min_length=1, description='Such as "pypy3" or ".venv/bin/python". Default: Steelyard\'s own.'
    )
    requirements: str | None = Field(
        None, min_length=1, description="A requirements file. Each machine installs it once."
    )
    files: list[str] | None = Field(None, description="What to snapshot besides the files that Python opens.")
    env: Variables = []


class EngineSpec(Keys):
    command: list[str] = Field(min_length=1, description="Starts an engine that speaks JSON Lines.")
    files: list[str] | None = Field(
        None, description="What to snapshot. Without it the engine runs in place."
    )
    build: list[str] = Field([], description="Run once for each snapshot and node.")
    params: Values | None = Field(None, description="Defaults. With them, a misspelt name is an error.")
    env: Variables = []


Model = Annotated[
    Annotated[str, Tag("str")]
    | Annotated[FunctionSpec, Tag("FunctionSpec")]
    | Annotated[EngineSpec, Tag("EngineSpec")],
    Discriminator(
        _kind_of_model,
        custom_error_type="model_kind",
        custom_error_message="expected text in quotes, or a table with `function` or `command`",
    ),
]


class BandSpec(Keys):
    metric: str = Field(description="The metric to judge.")
    low: Number | None = Field(None, description='The least it may be, such as 0.3 or "30%".')
    high: Number | None = Field(None, description="The most it may be.")
    where: Values = Field({}, description="The cells it applies to: a value, or a list of them, by name.")
    stat: Annotated[str, AfterValidator(_stat)] = Field(
        "mean", description='"mean", "median", such as "p90", or "share" for a member of a breakdown.'
    )
    against: Literal["field", "baseline"] | None = Field(
        None,
        description='"baseline" judges the change from the baseline. In a matchup, "field" with '
        'metric = "score" judges each pick against all the others.',
    )
    accept: Annotated[list[Values], BeforeValidator(_one_or_more)] = Field(
        [], description="Cells, written as `where` is, whose known miss fails no gate."
    )


class Effort(Keys):
    trials: Trials | None = Field(
        None, description="Games a cell; with early stopping, the most. Default: 10,000."
    )
    until: Literal["decided"] | None = Field(None, description="Stop each cell once its bands have verdicts.")
    precision: Fraction | None = Field(
        None, description="Stop once each rate's interval is this narrow on either side."
    )
    timeout: Seconds | None = Field(None, description="Seconds that one trial may take. Default: 60.")


class SweepSpec(Effort):
    model: Model = Field(
        description='A built-in game, "file.py:function", "module:function", or a table of keys.'
    )
    name: str | None = Field(None, min_length=1, description="Default: the model's name.")
    set: Values = Field({}, description="Values for every cell.")
    vary: Values = Field(
        {},
        description="Axes: a list, { from, to, step }, { from, to, times }, { table, rows }, "
        "or { table } with choose, leave_out or add.",
    )
    baseline: Values = Field({}, description="Compare each cell with the one that has these labels instead.")
    cells: list[Values] | None = Field(None, description="Listed combinations, crossed with the axes.")
    exclude: list[Values] = Field([], description="Combinations to leave out.")
    sample: Annotated[int, Field(ge=1)] | None = Field(
        None, description="A Latin hypercube of this many cells."
    )
    matchup: Annotated[list[str], Field(min_length=2)] | None = Field(
        None, description="The groups, two or more, that are opposing sides."
    )
    band: Annotated[list[BandSpec], BeforeValidator(_one_or_more)] = []


class CalibrateSpec(Keys):
    observed: str = Field(description="The table of what real players did, with a column for each axis.")
    metric: str = Field("win", description="The metric, and the column with its observed rate or mean.")
    games: str = Field("games", description="The column with the number of real games.")
    fit: Values = Field(description="One to four knobs, each with its range.")

    @property
    def columns(self) -> list[str]:
        """The columns that hold the observations."""
        return [self.metric, self.games, SD]


class Spec(Effort):
    name: str | None = Field(None, description="Default: the file's stem.")
    seed: Annotated[int, Field(ge=-(2**63), lt=2**63)] = Field(0, description="Picks the dice.")
    confidence: Annotated[float, Field(ge=0.5, lt=1), _SHARE] = Field(0.95, description="Of every interval.")
    tables: dict[str, str | TableSpec] = {}
    sweep: Annotated[list[SweepSpec], Field(min_length=1), BeforeValidator(_one_or_more)]
    margin: dict[str, Annotated[float, Field(ge=0), _SHARE]] = Field(
        {}, description="By metric, how large a change still counts as the same."
    )
    tune: Values = Field({}, description="The knobs of `tune` and `sensitivity`.")
    calibrate: CalibrateSpec | None = Field(None, description="What `calibrate` fits, and to what.")

    @property
    def table_specs(self) -> dict[str, TableSpec]:
        """The spec's tables, each as a `TableSpec` even where the spec gives a bare path."""
        return {
            name: TableSpec.model_validate({"path": table}) if isinstance(table, str) else table
            for name, table in self.tables.items()
        }

    @property
    def game_tables(self) -> dict[str, TableSpec]:
        """The tables that may fill parameters. That of `calibrate` is one only if a sweep names it."""
        tables = self.table_specs
        if self.calibrate:
            written = [[sweep.set, sweep.vary, sweep.cells] for sweep in self.sweep]
            linked = [name for table in tables.values() for name in table.links.values()]
            if self.calibrate.observed not in [*_named_tables(written), *linked]:
                tables.pop(self.calibrate.observed, None)
        return tables


def _named_tables(value: Any) -> Iterator[Any]:
    """Yield what each key `table` names, at any depth."""
    if isinstance(value, dict) and "table" in value:
        yield value["table"]
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _named_tables(inner)
