"""Checks in Chromium that the dashboard hides no problem, loses nothing typed and does nothing twice.

The tests share one server and one store. Each looks at a spec of its own, so their order does not matter.
"""

import csv
import io
import json
import re
import zipfile
from itertools import combinations
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

import steelyard
from steelyard.dashboard.data.launches import follow
from steelyard.results.analysis.matchups.analysis import matchups
from support.pages import GAME, HEROES, SPEC, Visitor, browser_tab, served, write_crowd
from support.project import Project, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]

ARCHER = """
from typing import NamedTuple
from steelyard.sims import Rng, model

class Bow(NamedTuple):
    hit: float = 0.5

class Shot(NamedTuple):
    bow: Bow = Bow()
    wind: int = 0

@model(compile=False)
def shoot(p: Shot, rng: Rng):
    return {"win": rng.below(100) < 100 * p.bow.hit - p.wind}
"""
ARCHER_SPEC = """
trials = 400
[tables]
bows = "bows.csv"
[[sweep]]
model = "archer.py:shoot"
set = { bow = { table = "bows", row = "Long" } }
vary = { wind = [0, 10] }
band = { metric = "win", low = "40%", high = "70%" }
[tune]
"bows.Long.hit" = { from = 0.5, to = 0.9, step = 0.1 }
"""
SHAPES = """
trials = 400
[tables]
heroes = "shapes.csv"
[[sweep]]
name = "calm"
model = "game.py:fight"
vary = { armor = [0, 1, 2], luck = [0, 1, 2], skill = [0, 1] }
band = { metric = "win", low = "30%", high = "70%" }
[[sweep]]
name = "curves"
model = "game.py:fight"
vary = { hero = { table = "heroes", rows = ["Knight", "Witch"] }, armor = [0, 2, 4] }
[[sweep.band]]
metric = "win"
low = "10%"
high = "30%"
where = { hero = "Knight" }
[[sweep.band]]
metric = "win"
low = "40%"
high = "60%"
where = { hero = "Witch" }
[[sweep]]
name = "known"
model = "game.py:fight"
band = { metric = "win", low = "80%", accept = { luck = 0 } }
"""


def play_a_history(project):
    """Commit and play four versions of spec.toml, with the kinds of runs that must not count as versions."""
    runs = {}
    for subject, edits in {
        "Start": [("heroes.csv", "Witch,20", "Witch,45")],
        "Weaken the Knight": [("heroes.csv", "Knight,50", "Knight,10")],
        "Replace the Giant": [("heroes.csv", "Giant,90", "Ogre,99")],
        "Rename the sweep": [("spec.toml", "roster", "party"), ("heroes.csv", "Witch,45", "Witch,5")],
    }.items():
        for edit in edits:
            project.edit(*edit)
        project.commit(subject)
        runs[subject] = project.run(workers=1)
        if subject == "Weaken the Knight":
            runs["trial"] = project.run(set="luck=9", workers=1)
            runs["twins"] = [project.run(seed=seed, workers=1) for seed in (8, 9)]
    runs["last trial"] = project.run(set="luck=7", workers=1)
    return runs


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("site"))
    files = {"game.py": GAME, "spec.toml": SPEC, "heroes.csv": HEROES, ".gitignore": ".steelyard\n"}
    files |= {"archer.py": ARCHER, "archer.toml": ARCHER_SPEC, "bows.csv": "name,hit\nLong,85%\n"}
    files |= {"shapes.toml": SHAPES, "shapes.csv": HEROES}
    files["endless.toml"] = 'trials = 1_000_000_000\n[[sweep]]\nmodel = "game.py:fight"\n'
    for folder, luck in (("easy", 30), ("hard", -30)):
        files[f"{folder}/balance.toml"] = (
            f'trials = 200\n[[sweep]]\nmodel = "../game.py:fight"\nset.luck = {luck}\n'
        )
    for name, text in files.items():
        project.write(name, text)
    hopeless = write_crowd(project)
    runs = play_a_history(project)
    for spec in ("crowd", "league", "archer", "shapes", "easy/balance", "hard/balance"):
        runs[spec] = project.run(f"{spec}.toml", workers=1)
    with browser_tab() as tab, served(project) as (_, port):
        yield SimpleNamespace(project=project, runs=runs, hopeless=hopeless, visitor=Visitor(tab, port))


@pytest.fixture
def visitor(site):
    site.visitor.tab.set_viewport_size({"width": 1366, "height": 768})
    return site.visitor


def runs_of(site, name):
    return [run for run in site.project.store.runs() if run.manifest.name == name]


def test_a_large_sweep_keeps_its_worst_cells_and_can_be_paged_and_searched(site, visitor):
    run, tab = site.runs["crowd"], visitor.tab
    visitor.open("balance", run=run.id, chart="heatmap")
    notice = tab.get_by_text("Showing 1,600 of 3,600 cells")
    # Each hopeless row misses against the 58 others, in both seats. The chart has room for 38 of those.
    expect(notice).to_contain_text("Not shown: 1,920 inside, 40 ")
    visitor.choose("Page", "4 of 4")
    expect(tab.get_by_text("Showing 400 of 3,600 cells")).to_contain_text("116 below")

    visitor.type("Find by name", f"first = {site.hopeless[1]}, second")
    expect(tab.get_by_text("Showing 50 of 60 cells")).to_be_visible()
    expect(visitor.marks(" below")).to_have_count(40)
    expect(tab.locator(".sy-table td.bad").first).to_have_text("▼ below by 15 points")

    visitor.open("cell", run=run.id)
    visitor.type("Find by name", f"second = {site.hopeless[0]}")
    expect(visitor.answer).to_contain_text(f"second = {site.hopeless[0]}: win is 100")
    expect(visitor.answer).to_contain_text("above its band of 15-85% by 15 points")


def test_every_query_is_answered(visitor):
    tab = visitor.open("sql", query="select 0 as z").tab
    box = tab.get_by_role("textbox", name="Query")
    for query, shown in [
        ("select 1 as a", "a 1"),
        ("select 2 as b", "b 2"),
        ("select interval 90 minute as t, [interval 14 month] as u", "t u 1:30:00 ['14 months']"),
    ]:
        box.fill(query)
        visitor.press("Run the query")
        expect(tab.locator(".sy-table").first).to_have_text(shown, use_inner_text=True)
        expect(box).to_have_value(query)
        assert visitor.link == {"query": query}
    tab.go_back()
    expect(box).to_have_value("select 2 as b")
    box.fill("delete from runs")
    visitor.press("Run the query")
    expect(tab.locator(".sy-note")).to_have_text(re.compile("^This page only reads"))


def test_history_lists_each_shift_of_one_spec_with_its_cell(visitor):
    tab = visitor.open("history", spec="spec").tab
    expect(visitor.answer).to_contain_text("The balance moved in 3 of 3 changes")
    renamed, replaced, weakened = (
        tab.locator(".sy-table").first.locator("tbody tr").nth(i) for i in range(3)
    )
    expect(weakened).to_contain_text(
        re.compile("Weaken the Knight.*hero = Knight.*win left its band.*2 changed")
    )
    expect(replaced).to_contain_text(
        re.compile("Replace the Giant.*Ogre.*above its band.*2 added, 2 removed")
    )
    expect(renamed).to_contain_text(
        re.compile("Rename the sweep.*party: hero = Witch.*left its band.*2 changed")
    )
    renamed.get_by_role("link").first.click()
    expect(visitor.answer).to_have_text("2 of 6 cells changed: 2 left their band.")

    visitor.open("history", spec="balance")
    expect(visitor.answer).to_have_text("There is no history of balance yet.")
    assert visitor.options("Spec")[:2] == ["balance (hard/balance.toml)", "balance (easy/balance.toml)"]


def test_the_default_base_is_earlier_like_for_like_and_different(site, visitor):
    runs = site.runs
    for head, base in [
        (runs["Replace the Giant"], runs["Weaken the Knight"]),
        (runs["twins"][1], runs["Start"]),
        (runs["trial"], runs["Weaken the Knight"]),
    ]:
        visitor.open("compare", run=head.id)
        assert visitor.link["base"] == base.id
    expect(visitor.field("Head (after)")).to_have_value(re.compile(r"--set luck=9 · \w{8} Weaken the Knight"))
    visitor.open("compare", run=runs["Start"].id)
    expect(visitor.answer).to_have_text("No earlier run of spec differs from this one.")


def test_what_if_plays_what_was_meant(site, visitor):
    run, tab = site.runs["archer"], visitor.tab
    visitor.open("what_if", run=run.id)
    visitor.field("now 85%").fill("60")
    tab.get_by_role("button", name="Play").dblclick(delay=25)
    expect(visitor.answer).to_have_text("2 of 2 cells changed: 2 entered their band.")
    (played,) = (each for each in runs_of(site, "archer") if each.manifest.purpose == "what_if")
    assert played.params(0)["bow.hit"] == 0.6

    visitor.open("what_if", run=run.id, **{"set.wind": 30}).press("Play")
    expect(visitor.answer).to_have_text("Every cell is new. The one cell with a band is inside it.")
    expect(tab.locator('[aria-label^="now, "]')).to_have_count(1)
    expect(tab.locator('[aria-label^="before, "]')).to_have_count(2)

    visitor.open("what_if", run=run.id, **{"set.bows.Long.hit": 60, "set.bow.hit": 0.1}).press("Play")
    expect(tab.locator(".sy-note.bad")).to_contain_text("bows.Long.hit would change nothing")
    assert "played" not in visitor.link


def test_controls_that_load_after_a_second_draw_show_what_the_link_holds(site, visitor):
    run, tab = site.runs["Start"], visitor.tab
    with visitor.late_controls("Multiselect", "Selectbox", "TextInput"):
        visitor.open("what_if", run=run.id, **{"set.luck": "much"}).press("Play")
        expect(tab.locator(".sy-note.bad")).to_contain_text("much")
    expect(visitor.field("Starting from")).to_have_value(re.compile(f"{run.id}$"))
    expect(tab.get_by_test_id("stMultiSelect")).to_contain_text("luck")
    expect(visitor.field("luck, now")).to_have_value("much")
    expect(tab.get_by_role("progressbar")).to_have_count(0)

    with visitor.late_controls("ButtonGroup", "NumberInput"):
        visitor.open("cell", run=run.id, cell=1, trial=7).press("Replay")
        expect(tab.locator(".sy-log")).to_be_visible()
    expect(tab.get_by_role("radio", name="Any")).to_be_checked()
    expect(tab.get_by_role("spinbutton", name="Trial")).to_have_value("7")

    with visitor.late_controls("TextArea"):
        first = visitor.open("sql", query="select uuid()").tab.locator(".sy-table").first.text_content()
        visitor.press("Run the query")
        expect(tab.locator(".sy-table").first).not_to_have_text(first)
    expect(tab.get_by_role("textbox", name="Query")).to_have_value("select uuid()")


def test_a_tune_with_set_does_not_replace_the_plain_answer(site, visitor):
    spec, options = site.project.folder / "archer.toml", {"store": site.project.store_path, "engine": "local"}
    plain, windy = (steelyard.tune(spec, set=each, workers=1, **options) for each in (None, ["wind=-10"]))
    assert plain.changes != windy.changes
    visitor.open("what_if", run=site.runs["archer"].id)
    advice = visitor.tab.get_by_text("To meet every band")
    expect(advice).to_contain_text(f"to {plain.changes['bows.Long.hit']}.")
    visitor.tab.get_by_role("link", name="See the result with --set wind=-10").click()
    expect(advice).to_contain_text(f"to {windy.changes['bows.Long.hit']}.")


def test_start_and_resume_are_safe_to_repeat(site, visitor):
    tab = visitor.open("launch", spec="endless.toml").tab
    visitor.field("Games a cell").fill("0")
    visitor.press("Start")
    expect(tab.locator(".sy-note.bad")).to_contain_text("Write a whole number of at least 1")
    assert "launch" not in visitor.link
    visitor.type("Games a cell", "")
    try:
        tab.get_by_role("button", name="Start").dblclick(delay=25)
        expect(visitor.answer).to_contain_text("Playing")
        visitor.press("Start")
        expect(tab.get_by_text("it was not started again").first).to_be_visible()
        launch = visitor.link
        tab.get_by_role("link", name="Results so far").click()
        expect(tab.get_by_text("Still running")).to_be_visible()
        assert json.loads(visitor.download("Data (JSON)"))["status"] == "running"
        visitor.open("launch", **launch)
        visitor.press("Cancel")
        expect(visitor.answer).to_contain_text("endless is incomplete")
        assert len(runs_of(site, "endless")) == 1
        tab.get_by_role("button", name="Resume").dblclick(delay=25)
        expect(visitor.answer).to_contain_text("Playing")
        visitor.press("Cancel")
        expect(visitor.answer).to_contain_text("endless is incomplete")
    finally:
        for run in runs_of(site, "endless"):
            run.folder.write("cancel", b"")
    wait_for(lambda: not follow(visitor.link["launch"]).alive)


def csv_rows(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def test_a_download_holds_what_is_on_the_screen(site, visitor):
    league = site.runs["league"]
    rows = csv_rows(visitor.open("balance", run=league.id).download("Data (CSV)"))
    scores = {(row["first"], float(row["pick_score"]), row["pick_verdict"]) for row in rows}
    assert scores == {(pick["pick"], pick["score"], pick["verdict"]) for pick in matchups(league)[0]["picks"]}

    crowd = site.runs["crowd"]
    report = visitor.open("balance", run=crowd.id, metric="roll", chart="intervals").download("Report (HTML)")
    table = report.decode().partition("pairs: roll, the furthest")[2].partition("</table>")[0]
    assert table.count("<td>first = ") == 3600 and b"<figcaption>pairs: roll" in report

    shapes = site.runs["shapes"]
    visitor.open("cell", run=shapes.id, cell=0, metric="roll")
    rolls = sorted(site.project.trials(shapes)["roll"].to_pylist()[:400])
    (roll,) = (row for row in csv_rows(visitor.download("Data (CSV)")) if row["metric"] == "roll")
    assert (float(roll["p50"]), float(roll["p90"])) == (rolls[199], rolls[359])
    workbook = zipfile.ZipFile(io.BytesIO(visitor.download("Workbook (Excel)")))
    assert b"<t>Median</t>" in workbook.read("xl/sharedStrings.xml")


def test_runs_downloads_at_every_click_while_the_store_changes(site, visitor):
    visitor.open("")
    folder = site.runs["easy/balance"].folder
    manifest = json.loads(folder.read("run.json"))
    for click in range(10):
        folder.write("run.json", json.dumps(manifest | {"status": "incomplete", "seconds": click}).encode())
        assert site.runs["archer"].id in visitor.download("Data (CSV)").decode()
    expect(visitor.tab.locator("tr", has_text=site.runs["easy/balance"].id)).to_contain_text("incomplete")
    folder.write("run.json", json.dumps(manifest).encode())


def test_back_returns_to_the_same_view(site, visitor):
    run, tab = site.runs["shapes"], visitor.tab
    for view, link, mark in [
        (
            "balance",
            {"run": run.id, "sweep": "calm", "at.skill": "1"},
            "armor = 1, luck = 1, skill (assumption) = 1",
        ),
        ("history", {"spec": "spec", "cell": "3", "metric": "roll"}, "Rename the sweep"),
    ]:
        before = visitor.open(view, **link).answer.inner_text()
        visitor.click_mark(mark)
        tab.go_back()
        expect(visitor.answer).to_have_text(before)
        expect(tab.locator(f'[aria-label*="{mark}:"]').first).to_be_visible()
        assert visitor.settle().link == link

    visitor.open("balance", run=run.id, sweep="gone")
    expect(tab.get_by_text('There is no sweep "gone" here, so this shows "All 3 sweeps".')).to_be_visible()


def test_curves_with_different_bands_each_show_their_own(site, visitor):
    tab = visitor.open("balance", run=site.runs["shapes"].id, sweep="curves", chart="curve").tab
    # Each hero's curve lies inside the other's band.
    expect(visitor.marks(" above")).to_have_count(3)
    expect(visitor.marks(" below")).to_have_count(3)
    names = [tab.locator("svg text", has_text=f"band of {hero}") for hero in ("Knight", "Witch")]
    assert len({name.get_attribute("fill") for name in names}) == 2
    assert tab.locator('svg.marks [opacity="0.16"]').count() == 0


def test_the_overview_has_every_sweep_with_the_worst_first(site, visitor):
    tab = visitor.open("balance", run=site.runs["shapes"].id).tab
    cards = tab.locator(".sy-card")
    expect(cards.locator("h2")).to_have_text(
        [re.compile(f"^{name} ") for name in ("curves", "known", "calm")]
    )
    cards.nth(1).click()
    expect(tab.locator(".sy-table td.accepted")).to_have_text(
        re.compile(r"≈ below by [\d.]+ points \(accepted\)")
    )
    expect(visitor.marks("below (accepted)")).to_have_count(1)


def test_no_words_overprint_on_a_phone(site, visitor):
    visitor.tab.set_viewport_size({"width": 390, "height": 800})
    tab = visitor.open("balance", run=site.runs["league"].id).tab
    expect(tab.locator("svg.marks:has(.role-mark text)")).to_have_count(4)
    for chart in tab.locator("svg.marks").all():
        boxes = chart.evaluate("""chart => [...chart.querySelectorAll('.role-mark text')]
            .filter(text => text.textContent).map(text => text.getBoundingClientRect().toJSON())""")
        assert boxes
        for one, other in combinations(boxes, 2):
            across = min(one["right"], other["right"]) - max(one["left"], other["left"])
            down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
            assert across <= 0 or down <= 0
    places = [
        mark.bounding_box()["x"]
        for mark in tab.locator("svg.marks").first.locator(".mark-symbol.role-mark path").all()
    ]
    assert max(places) - min(places) > 150
