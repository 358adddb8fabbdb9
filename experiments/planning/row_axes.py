"""Reads the axes that fill a list of rows: `choose`, `leave_out` and `add`."""

import json
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from pydantic import ValidationError

from steelyard.core.errors import at, key_text, suggest
from steelyard.core.row_lists import ADD, CHOOSE, FORMS, LEAVE_OUT, label_of, rows_of
from steelyard.core.wording import count
from steelyard.experiments.planning.combinations import Budget, Combination, Combinations
from steelyard.experiments.planning.names import Choice, ParamNames
from steelyard.experiments.planning.table_fills import Address
from steelyard.experiments.spec import MAX_CELLS, RowAxisSpec
from steelyard.experiments.spec_parser import explain_keys
from steelyard.results.format.manifest import RowAxisRecord

_KEYS_OF_ITS_OWN = {*FORMS, "start", "budget", "sample", "repeat"}
_MOST_ROWS_HELD = 20_000_000  # Each cell has its own copy of its list, so long lists allow fewer cells.


def is_row_axis(written: Any) -> bool:
    return isinstance(written, dict) and "table" in written and not _KEYS_OF_ITS_OWN.isdisjoint(written)


def _counted(ways: Combinations) -> str:
    return f"{'up to ' * (not ways.is_exact)}{ways.count:,}" if ways.count < 10**30 else "over 10^30"


def _check_spelling(written: Mapping[str, Any]) -> None:
    """Give the cure for the likeliest ways to misread what the keys take."""
    for form in FORMS:
        value = written.get(form)
        names = value if isinstance(value, list) else [value]
        if value is True or (names and all(isinstance(each, str) and not each.isdigit() for each in names)):
            rows = f", rows = {json.dumps(names, ensure_ascii=False)}" * (value is not True)
            raise ValueError(f"{form} says how many rows at a time. Write {form} = 1{rows}")
        if isinstance(value, list | dict):
            raise ValueError(f"{form} takes one number. For several sizes, write a sweep for each")
    for key in ("rows", "start"):
        if isinstance(written.get(key), dict):
            copies = ", with a name once for each copy" * (key == "start")
            raise ValueError(f'{key} is a list of names{copies}. Write {key} = ["...", "..."]')
    if written.get("rows") == []:
        raise ValueError("rows is empty. Name some, or remove the key")


class RowAxis:
    """One such axis. Its methods raise ValueError with the cure.

    `edits` are the changes that every cell makes to the tables. A budget goes by the costs that they set.
    """

    def __init__(
        self, names: ParamNames, name: str, written: Mapping[str, Any], edits: Mapping[Address, Any]
    ) -> None:
        _check_spelling(written)
        try:
            self._spec = spec = RowAxisSpec.model_validate(written)
        except ValidationError as error:
            raise ValueError(explain_keys(error, RowAxisSpec)) from None
        forms = [form for form in FORMS if form in written]
        if len(forms) != 1:
            raise ValueError("give one of choose, leave_out and add, such as choose = 3")
        self.form, self._size = forms[0], written[forms[0]]
        self._names, self._name, self._edits = names, name, edits
        self._table, _ = names.table({"table": spec.table})
        whole = self._table.rows if self.form == LEAVE_OUT else []
        self._start = whole if spec.start is None else self._find_rows("start", spec.start)
        every = self._start if self.form == LEAVE_OUT else self._table.rows
        wanted = set(every if spec.rows is None else self._find_rows("rows", spec.rows))
        self._rows = [row for row in self._table.rows if row in wanted]
        self._places = {row: place for place, row in enumerate(self._table.rows)}
        self._check()
        self._check_labels()
        self._drawn_from = 0
        self.notice = ""

    def record(self) -> RowAxisRecord:
        return RowAxisRecord(form=self.form, rows=self._table.rows, drawn_from=self._drawn_from)

    def values(self, also: Any = None, *, sampled: bool) -> tuple[int, Callable[[int], Choice]]:
        """Return how many values the axis has, and what gives each. A sample of them holds `also` too.

        `sampled` says that the sweep plays only a sample of its cells, so the axis may be of any size.
        """
        ways = Combinations(len(self._rows), self._size, self._spec.repeat, self._budgets())
        listed: Sequence[Combination] | None = None
        if self._spec.sample:
            listed = ways.sample(self._spec.sample)
            if len(listed) == self._spec.sample < ways.count:
                self._drawn_from = ways.count
                self.notice = f"a sample of {len(listed):,} is played, out of {_counted(ways)} combinations"
        elif ways.count > self._most_cells and not (sampled and ways.is_exact):
            raise self._too_many(ways)
        elif not ways.is_exact:
            listed = list(ways)
        size = ways.count if listed is None else len(listed)
        if not size:
            raise ValueError(f"no {self._size} rows meet all of the budget at once. Raise one of its limits")
        if sampled:
            self._drawn_from = self._drawn_from or size
        first: list[list[str]] = [] if self.form == CHOOSE else [[]]
        if also is not None and listed is not None and (kept := self._rows_named(also)):
            first += [kept] * all(kept != [self._rows[i] for i in each] for each in listed)

        def choice(number: int) -> Choice:
            if number < len(first):
                return self._choice(first[number])
            return self._choice([self._rows[i] for i in (listed or ways)[number - len(first)]])

        return len(first) + size, choice

    def choices_named(self, value: Any) -> list[Choice]:
        """Return the values that a `--set` names: one label, one list of rows, or several of either."""
        return [self._choice(self._rows_named(each)) for each in self._several(value)]

    def labels_named(self, value: Any) -> list[str]:
        """Return the labels that a value names, as the cells spell them, whatever the order of its rows."""
        return [label_of(self._rows_named(each), self.form) for each in self._several(value)]

    def _several(self, value: Any) -> list[Any]:
        if not isinstance(value, list):
            return [value]
        is_one = 1 < self._size == len(value) and all(self._table.find_row(str(each)) for each in value)
        return [value] if is_one else value

    def _rows_named(self, value: Any) -> list[str]:
        """Return, in the table's order, the rows that a label or a list of names stands for."""
        if not isinstance(value, list):
            text = str(value)
            rows = rows_of(text, self._table.find_exact_row, self.form)
            if rows is None:
                rows = rows_of(text, self._table.find_row, self.form)
            if rows is None:
                sign = "-" if self.form == LEAVE_OUT else "+"
                value = text.removeprefix(sign).split(sign)
            else:
                value = rows
        _, rows = self._names.table({"table": self._table.name, "rows": value})
        return sorted(rows, key=self._places.__getitem__)

    def _choice(self, rows: list[str]) -> Choice:
        held = list(self._start)
        if self.form == LEAVE_OUT:
            for row in rows:
                self._require_held(row, held)
                held.remove(row)
        else:
            held += rows
        return self._names.choose_list(self._name, self._table, held, label_of(rows, self.form))

    def _find_rows(self, key: str, rows: Sequence[Any]) -> list[str]:
        with at(key):
            return self._names.table({"table": self._table.name, "rows": rows})[1]

    def _require_held(self, row: str, held: Sequence[str]) -> None:
        if row not in held:
            raise ValueError(f'"{row}" cannot be left out, since `start` lacks it. Add it there')

    def _check(self) -> None:
        spec, form = self._spec, self.form
        if form == LEAVE_OUT:
            if spec.budget or spec.repeat:
                key = "budget" if spec.budget else "repeat"
                raise ValueError(f"{key} goes with choose or add, and not with leave_out. Remove it")
            for row in self._rows:
                self._require_held(row, self._start)
        if self._size > len(self._rows) and not spec.repeat:
            holder = "`rows` has" if spec.rows else f"{self._table.file} has"
            holder = "`start` has" if form == LEAVE_OUT and spec.start and not spec.rows else holder
            twice = ", or let a row come more than once with: repeat = true" * (form in (CHOOSE, ADD))
            raise ValueError(
                f"{form} = {self._size}, but {holder} only {count(len(self._rows), 'row')}. "
                f"Take at most {len(self._rows)}{twice}"
            )

    def _check_labels(self) -> None:
        """Refuse rows such as Half, Orc and Half-Orc, since one label would then stand for two lists."""
        known = {row: row for row in self._table.rows}
        for row in self._table.rows:
            del known[row]
            parts = rows_of(row, known.get, self.form)
            known[row] = row
            if parts and 1 < len(parts) <= self._size and set(parts) <= set(self._rows):
                raise ValueError(
                    f'"{row}" is a row, and also the label of {" with ".join(parts)}. Rename that row'
                )

    @property
    def _most_cells(self) -> int:
        length = len(self._start) + (-self._size if self.form == LEAVE_OUT else self._size)
        return min(MAX_CELLS, _MOST_ROWS_HELD // max(length, 1))

    def _budgets(self) -> list[Budget]:
        budgets = []
        for written, limit in self._spec.budget.items():
            with at(f"budget {key_text(written)}"):
                if (column := self._table.find_column(written)) is None:
                    cure = suggest(written, self._table.columns)
                    raise ValueError(f'{self._table.file} has no column "{written}". {cure}')
                costs = self._names.fills.costs(self._table, column, self._rows, self._edits)
                budget = Budget([Fraction(str(cost)) for cost in costs], Fraction(str(limit)))
                least, _ = budget.totals(self._size, self._spec.repeat)
                if least > budget.limit:
                    fewer = f", or lower {self.form}" * (self._size > 1)
                    raise ValueError(
                        f"nothing meets {limit:,.15g}, since the least for {count(self._size, 'row')} is "
                        f"{float(least):,.15g}. Raise the budget to at least that{fewer}"
                    )
                budgets.append(budget)
        return budgets

    def _too_many(self, ways: Combinations) -> ValueError:
        made = _counted(ways)
        budget = "a lower `budget`" if self._spec.budget else "a budget, as in budget = { cost = 10 }"
        limits = "`rows`" if self.form == LEAVE_OUT else f"`rows` or {budget}"
        return ValueError(
            f"{self.form} = {self._size} from {len(self._rows):,} rows makes {made} combinations, and the "
            f"limit is {self._most_cells:,}. Play some of them by adding sample = 200 beside {self.form}, "
            f"or limit them with {limits}"
        )
