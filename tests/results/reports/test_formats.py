"""Each format writes what its readers expect, and keeps users' text as text."""

import csv
import io
import re
import zipfile
from datetime import date
from decimal import Decimal
from html.parser import HTMLParser

import numpy as np
import pytest

from steelyard.results.analysis.diff.diff import diff_runs
from steelyard.results.reports.changes.diff import diff_report
from steelyard.results.reports.document import Report, Span, Table, plain_report
from steelyard.results.reports.formats import render, render_file, terminal
from steelyard.results.reports.formats import xlsx as as_xlsx
from steelyard.results.reports.run import run_report
from support.made_runs import made_run
from support.workbooks import sheets

NAMES = ["=1+1", "<script>", "a|b", '"><img src=x>', "<r>&</r>", "https://example.invalid", "{=A1}", "魔女"]


@pytest.fixture(scope="module", params=["run", "diff"])
def report(request, tmp_path_factory):
    store, dice = tmp_path_factory.mktemp("store"), np.random.default_rng(0).random(500)
    base, head = (
        made_run(store, {name: {"win": (dice < p).astype(np.int8)} for name in NAMES}) for p in (0.3, 0.6)
    )
    return run_report(head) if request.param == "run" else diff_report(diff_runs(base, head))


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append((self.tags[-1][0] if self.tags else "", data))


def test_html_is_one_offline_file_with_its_chart(report):
    text = render(report, "html").decode()
    page = Page(text)
    assert not [
        tag
        for tag, attributes in page.tags
        if tag in ("script", "img", "link") or {"src", "href"} & set(attributes)
    ]
    assert "url(" not in text and "@import" not in text
    assert {(tag, name) for tag in ("td", "text") for name in NAMES} <= set(page.texts)
    points = [each["aria-label"] for _, each in page.tags if each.get("aria-roledescription") == "point"]
    assert sorted(point.rpartition(": ")[0] for point in points) == sorted(NAMES)


def test_xlsx_has_numbers_as_numbers_a_chart_and_no_formula(report):
    data = render(report, "xlsx")
    header, *rows = sheets(data)["Rows"]
    assert [row[header.index("name")] for row in rows] == NAMES
    assert [row[header.index("low")] for row in rows] == pytest.approx([row["low"] for row in report.rows()])
    archive = zipfile.ZipFile(io.BytesIO(data))
    assert b"<c:errBars>" in archive.read("xl/charts/chart1.xml")
    for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/sheet")):
        assert not re.search(rb"<f[ >]|<hyperlink", archive.read(name))


def test_markdown_and_csv(report):
    text = render(report, "markdown").decode()
    assert "<script>" not in text and "| a\\|b |" in text
    names = [row["name"] for row in csv.DictReader(io.StringIO(render(report, "csv").decode()))]
    assert names == ["'=1+1", *NAMES[1:]]


def test_xlsx_goes_on_in_another_sheet_and_takes_any_value(monkeypatch):
    monkeypatch.setattr(as_xlsx, "_SHEET_ROWS", 3)
    values = [2**60, float("inf"), [1], True, None]
    found = sheets(render(plain_report("", [{"i": i, "x": x} for i, x in enumerate(values)]), "xlsx"))
    assert [row[1] for row in found["Rows"][1:] + found["Rows 2"][1:]] == [str(2**60), "", "[1]", True, ""]


def test_only_a_csv_file_that_is_not_ascii_gets_a_byte_order_mark():
    accented, plain = (plain_report("", [{"name": name}]) for name in ("Zoë", "Zoe"))
    assert render_file(accented, "csv") == "name\nZoë\n".encode("utf-8-sig")
    assert render(accented, "csv") == "name\nZoë\n".encode()
    assert render_file(plain, "csv") == b"name\nZoe\n"
    assert render_file(accented, "markdown") == render(accented, "markdown")


def test_json_is_strict_and_keeps_decimals_as_numbers():
    values = [float("nan"), -float("inf"), "NaN", Decimal(2**70), Decimal("1.5"), date(2020, 1, 2)]
    text = render(plain_report("", [{"x": values}]), "json").decode()
    assert text == f'[{{"x": [null, null, "NaN", {2**70}, 1.5, "2020-01-02"]}}]\n'


def test_the_terminal_aligns_wide_letters_reads_no_markup_and_wraps_nothing():
    table = Table(["name", "note"], [["魔女", Span("[red]x[/]", "bad")], ["a", "long " * 60 + "\x1b[2J"]])
    report = Report("", list, list, lambda: [table])
    plain, coloured = terminal.render(report), terminal.render(report, colour=True)
    assert plain.splitlines()[2:] == ["魔女  [red]x[/]", "a     " + "long " * 60 + " [2J"]
    assert "\x1b[1;31m[red]x[/]\x1b[0m" in coloured
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == plain
