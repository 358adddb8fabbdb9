"""Every format shows a family as one thing, with figures that agree with the stored games."""

import csv
import io
import json
import math
import re
import zipfile

import numpy as np
import pytest

from steelyard.core.columns import concatenate, row_at
from steelyard.core.errors import InputError
from steelyard.results.analysis import families
from steelyard.results.analysis.diff.diff import diff_runs
from steelyard.results.reports.changes.diff import diff_report
from steelyard.results.reports.document import Chart
from steelyard.results.reports.formats import render
from steelyard.results.reports.run import run_report
from steelyard.verbs.replay import replay_stored
from support.battler import ODD_KEYS, SPEC, write_battler
from support.project import Project
from support.workbooks import sheets


@pytest.fixture(scope="module")
def battler(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("battler"))
    write_battler(project)
    return project


@pytest.fixture(scope="module")
def run(battler):
    return battler.run()


def games(run, cell):
    columns = concatenate([block.columns for block in run.blocks(cell)])
    return [row_at(columns, trial) for trial in range(len(columns["win"]))]


def text(run, format="table"):
    return render(run_report(run), format).decode()


def charts(run, kind):
    return [each for each in run_report(run).rich_blocks() if isinstance(each, Chart) and each.kind == kind]


def test_the_terminal_ranks_shares_and_names_only_banded_members(run):
    said, played = text(run), games(run, 0)
    assert set(re.findall(r"\b(?:hp|last|dealt)\[\S+\]", said)) == {"hp[3]", "last[a]b]", "dealt[=1+1]"}
    shares = re.findall(r"^(\S+) +([\d.]+)% \[", said.partition("\nlast: ")[2], re.MULTILINE)[:3]
    assert [key for key, _ in shares] == ODD_KEYS
    for key, share in shares:
        expected = sum(game["last"] == key for game in played) / 600 * 100
        assert share == f"{expected:.{len(share.partition('.')[2])}f}"
    assert f"never in {sum(game['won_on'] == math.inf for game in played) / 600:.1%}" in said
    assert re.search(r"^<b> .* better$", said, re.MULTILINE) and "association" in said
    assert re.search(r"Bands on held: \d+ outside", said)
    assert "&lt;b&gt;" in text(run, "markdown") and "<b>" not in text(run, "markdown")


@pytest.mark.parametrize("most_sorted, error", [(10**6, 0), (0, 0.1)])
def test_a_fan_has_the_quantiles_of_the_games(run, monkeypatch, most_sorted, error):
    monkeypatch.setattr(families, "_MOST_SORTED_VALUES", most_sorted)
    (fan,), (remaining,), played = charts(run, "fan"), charts(run, "remaining"), games(run, 1)
    marks = [mark for mark in fan.marks if mark.y == "Mages"]
    assert len(marks) == max(len(game["hp"]) for game in played)
    for mark, left in zip(marks, (mark for mark in remaining.marks if mark.y == "Mages")):
        values = [game["hp"][mark.x] for game in played if len(game["hp"]) > mark.x]
        expected = np.quantile(values, [0.1, 0.5, 0.9], method="inverted_cdf")
        assert [mark.low, mark.value, mark.high] == pytest.approx(expected, rel=error, abs=0)
        assert left.value == len(values) / 600
    assert [(mark.x, mark.band_low) for mark in fan.bands] == [(3, 30)] * 3
    assert ("read off histograms" in text(run)) == bool(error)


def test_stacks_and_histograms_have_the_figures_of_the_games(run):
    (stack,), (spread,), played = charts(run, "stack"), charts(run, "spread"), games(run, 0)
    means = {mark.y: mark.value for mark in stack.marks if mark.name == "Knights"}
    assert means == pytest.approx({key: np.mean([game["dealt"][key] for game in played]) for key in ODD_KEYS})
    rounds = [game["won_on"] for game in played]
    shares = {mark.x: mark.value for mark in spread.marks if mark.y.startswith("Knights, never in")}
    assert shares == {each: rounds.count(each) / 600 for each in set(rounds) - {math.inf}}


@pytest.mark.slow
def test_html_draws_every_shape_and_keeps_keys_as_text(run):
    page = text(run, "html")
    assert "<b>" not in page and "<script" not in page
    for member in ("Knights, &lt;b&gt;: ", "Mages, hp[3] median: ", "=1+1, Bards: ", "&lt;b&gt;: +"):
        assert f'aria-label="{member}' in page


def test_xlsx_has_native_charts_and_tables_that_sort(run):
    data = render(run_report(run), "xlsx")
    header, best, *_ = sheets(data)["2 held lifts"]
    strongest = max(json.loads(text(run, "json"))["lifts"], key=lambda lift: lift["delta"])
    assert (best[0], best[header.index("lift, in points")]) == (
        "<b>",
        pytest.approx(100 * strongest["delta"]),
    )
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        parts = "".join(book.read(name).decode() for name in book.namelist() if name.endswith(".xml"))
    assert 'val="stacked"' in parts and "<c:scatterChart>" in parts
    assert parts.count("<autoFilter") == 6 and "<f>" not in parts


def test_csv_has_the_members_after_the_released_columns(run):
    rows = list(csv.DictReader(io.StringIO(text(run, "csv"))))
    assert list(rows[0]).index("band_high") < list(rows[0]).index("family")
    assert {row["key"] for row in rows if row["family"] == "dealt"} == {"a]b", "<b>", "'=1+1"}


def test_a_diff_draws_base_and_head_with_a_member_that_only_one_met(battler, run):
    drawn = diff_report(diff_runs(run, battler.run(set={"charms": 4, "blue.power": 7}))).charts()
    fan = next(chart for chart in drawn if chart.kind == "fan")
    at_five = {mark.y: mark.value for mark in fan.marks if mark.x == 5}
    assert at_five["head"] < at_five["base"]
    held = next(chart for chart in drawn if chart.kind == "bars" and "held" in chart.title)
    new = {mark.y: mark.value for mark in held.marks if mark.name == "charm 3"}
    assert new == {"base": 0, "head": pytest.approx(0.25, abs=0.07)}


def test_replay_finds_the_first_game_with_a_member(battler, run):
    store = battler.store_path
    (game,) = replay_stored(run, cell="Bards", metric="last[=1+1]", store=store).games
    assert game["trial"] == [each["last"] for each in games(run, 2)].index("=1+1")
    assert game["log"] == ["ended by =1+1"]
    with pytest.raises(InputError, match="no such member"):
        replay_stored(run, metric="last[=1+2]", store=store)


def test_many_members_and_cells_stay_short_and_keep_the_worst(project):
    spec = SPEC.partition("vary")[0].replace("600", "100") + (
        'set.charms = 300\nvary."red.power" = { from = 2, to = 41, step = 1 }\n'
        'band = { metric = "dealt[=1+1]", low = 999, where = { "red.power" = 17 } }\n'
    )
    write_battler(project, spec)
    run = project.run()
    said = text(run)
    assert len(said.splitlines()) < 140
    assert "6 of 40 cells" in said and "red.power 17" in said.partition("\ndealt: ")[2]
    assert all(len(chart.marks) <= 400 for kind in ("bars", "stack", "lifts") for chart in charts(run, kind))


def test_sensitivity_names_each_family_once(project):
    write_battler(
        project, SPEC.replace("600", "100") + '[tune]\n"teams.Mages.power" = { from = 2, to = 9 }\n'
    )
    said = project.cli("sensitivity", "spec.toml", "--engine", "local").stdout
    assert re.findall(r"^teams: (.*)", said, re.MULTILINE) == ["win", "won_on", "hp[3]", "other metrics"]
    others = said.partition("other metrics")[2]
    names = ("dealt share", "dealt(?! share)", "held", "hp")
    assert [len(re.findall(rf"\b{name}\b", others)) for name in names] == [1, 1, 1, 1]
