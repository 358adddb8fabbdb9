import json
import shutil
import subprocess
from types import SimpleNamespace

import pytest

import steelyard
from steelyard.core import wording
from support import unseen
from support.pages import HEROES, write_game
from support.project import Project

pytestmark = pytest.mark.slow

VIEWS = ["runs", "balance", "cell", "compare", "history", "what_if", "launch", "sql"]


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """Make three commits and play them out of order. The last has two edits, of which one matters."""
    project = Project(tmp_path_factory.mktemp("story"))
    write_game(project, heroes=HEROES + "<i>Elf</i> *x*,45,d\n")
    project.write(".gitignore", ".steelyard\n")
    commits = [project.commit("Start")]
    project.edit("heroes.csv", "Giant,90,c", "Giant,90,big")
    commits.append(project.commit("Reword a note"))
    project.edit("heroes.csv", "Knight,50", "Knight,20")
    project.edit("heroes.csv", "Giant,90", "Giant,91")
    commits.append(project.commit("Weaken the Knight"))
    middle, first, last = (project.run(ref=commits[place]) for place in (1, 0, 2))
    return SimpleNamespace(project=project, first=first, middle=middle, last=last, commits=commits)


@pytest.fixture
def copy(story, tmp_path):
    return Project(shutil.copytree(story.project.folder, tmp_path / "copy"))


def test_runs_are_listed_and_filtered(visit, story):
    page = visit(story.project, "runs")
    assert "6 of 8 cells are outside their band" in page.answer
    assert all(run.id in page.text for run in (story.first, story.middle, story.last))
    page = visit(story.project, "runs", find=story.commits[0][:7])
    assert story.first.id in page.text and story.last.id not in page.text
    assert "No run fits" in visit(story.project, "runs", status="running").text


def test_a_game_that_does_not_repeat_is_marked(visit, project):
    unseen.write_game(project, "random.Random().random()")
    for _ in range(2):
        project.run(workers=1)
        project.edit("spec.toml", "trials", "# Edited.\ntrials")
    for view in ("runs", "balance", "cell", "compare", "history"):
        assert "does not repeat" in visit(project, view).text, view


def test_balance_draws_the_summary_and_keeps_its_state_in_the_link(visit, story):
    page = visit(story.project, "balance", run=story.first.id[:5]).choose("metric", "roll")
    ((_, marks),) = page.charts
    rows = [row for row in story.first.rows() if row["metric"] == "roll"]
    assert [(m["value"], m["low"], m["high"]) for m in marks] == [
        (r["value"], r["low"], r["high"]) for r in rows
    ]
    assert {"run": story.first.id, "metric": "roll"} == {
        name: "".join(value) for name, value in page.app.query_params.items()
    }
    assert "<i>Elf</i> *x*" in page.text and "<i>" not in "".join(page.markup)


def test_a_cell_shows_its_games_and_marks_assumptions(visit, story):
    rolls = sorted(
        story.project.store.sql(f"SELECT roll FROM trials WHERE run = '{story.first.id}' AND cell = 2")[
            "roll"
        ].to_pylist()
    )
    page = visit(story.project, "cell", run=story.first.id, cell=2, metric="roll", game="highest")
    (_, bars), (_, settling) = page.charts
    assert [bar["games"] for bar in bars] == [sum(b["least"] <= r <= b["most"] for r in rolls) for b in bars]
    assert settling[-1]["value"] == pytest.approx(sum(rolls) / 1000)
    assert f"| {rolls[499]}" in page.text and "skill (assumption)" in page.text
    assert f"<b>rolls</b> {rolls[-1]}" in page.press("Replay").text


def test_compare_defaults_to_the_previous_run_and_blames_the_edit(visit, story):
    page = visit(story.project, "compare")
    assert "".join(page.app.query_params["base"]) == story.first.id
    assert "2 left their band" in page.answer and "heroes.Knight.power 50 -> 20" in page.text
    blamed = page.press("Find which edit did it").text.partition("Blame")[2].splitlines()
    assert any("Knight.power" in line and "100%" in line for line in blamed)


def test_history_follows_the_commits_and_marks_the_shift(visit, story):
    page = visit(story.project, "history")
    assert "in 1 of 2 changes" in page.answer and page.answer.endswith("Weaken the Knight")
    ((_, marks),) = page.charts
    assert [mark["x"][:8] for mark in marks] == [commit[:8] for commit in story.commits]
    assert [bool(mark["flag"]) for mark in marks] == [False, False, True]


def test_what_if_plays_the_snapshot_and_not_the_files(visit, story, copy):
    (copy.folder / "game.py").unlink()
    page = visit(copy, "what_if", run=story.first.id, **{"set.heroes.Knight.power": 20}).press("Play")
    assert "heroes.Knight.power 50 -> 20" in page.text
    assert "heroes.Knight.notes" not in page.app.multiselect[0].options
    assert "skill (assumption)" in page.app.multiselect[0].options
    assert copy.store.run().rows()[:4] == story.last.rows()[:4]


@pytest.mark.parametrize(("value", "said"), [("", "Nothing is changed"), ("many", "a whole number")])
def test_a_bad_what_if_is_a_message(visit, story, value, said):
    assert said in visit(story.project, "what_if", **{"set.luck": value}).press("Play").text


def test_tuning_and_sensitivity_are_drawn(visit, story, copy):
    copy.write("heroes.csv", "name,power\nWitch,20\n")
    tuned = steelyard.tune(copy.folder / "spec.toml", store=copy.store_path, engine="local")
    steps = copy.json("sensitivity", "spec.toml", "--engine", "local")["rows"]
    page = visit(copy, "what_if", run=story.last.id)
    assert f"move heroes.Witch.power from 20 to {tuned.changes['heroes.Witch.power']}." in page.text
    (_, curve), (_, effects) = page.charts
    assert {"below", "inside"} <= {mark["verdict"] for mark in curve}
    assert effects[0]["value"] == 100 * max(row["delta"] for row in steps if row["metric"] == "win")


def test_sql_shows_rows_and_errors(visit, story):
    page = visit(story.project, "sql", query="SELECT count(*) AS games FROM trials")
    assert page.answer == "1 row." and "24000 |" in page.text
    assert "Write one SELECT" in visit(story.project, "sql", query="DROP VIEW runs").text


@pytest.mark.parametrize("allow_code", [True, False])
def test_viewing_runs_no_code(visit, story, monkeypatch, allow_code):
    started, start = [], subprocess.Popen.__init__

    def recording(process, command, *rest, **named):
        started.append(command)
        start(process, command, *rest, **named)

    monkeypatch.setattr(subprocess.Popen, "__init__", recording)
    link = {"trial": 3, "set.luck": 5}
    for view in ("cell", "compare", "what_if", "launch", "balance", "history"):
        page = visit(story.project, view, allow_code=allow_code, **link)
        if view not in ("balance", "history"):
            assert bool(page.app.button) == allow_code
            assert ("This dashboard only reads" in page.text) != allow_code
    assert [command for command in started if command[0] != "git"] == []


def test_an_empty_store_says_what_to_do(visit, project):
    for view in VIEWS[:6]:
        page = visit(project, view)
        assert page.answer == "There are no runs yet." and "steelyard run warden" in page.text


def newer(folder):
    manifest = json.loads((folder / "run.json").read_bytes())
    (folder / "run.json").write_text(json.dumps(manifest | {"format": 99}), encoding="utf-8")


@pytest.mark.parametrize(
    ("harm", "said"),
    [
        (shutil.rmtree, "There is no run"),
        (newer, "Upgrade Steelyard"),
        (lambda folder: (folder / "run.json").write_bytes(b"{"), "is damaged"),
        (lambda folder: (folder / "summary.parquet").write_bytes(b"PAR1"), "summary.parquet is damaged"),
        (lambda folder: shutil.rmtree(folder / "trials"), "steelyard resume"),
    ],
    ids=["deleted", "newer", "manifest", "summary", "trials"],
)
def test_a_harmed_run_is_a_message(visit, story, copy, harm, said):
    harm(copy.store_path / "runs" / story.last.id)
    for view in ("balance", "cell", "compare"):
        assert said in visit(copy, view, run=story.last.id).text
    assert story.first.id in visit(copy, "runs").text
    for view in ("history", "what_if"):
        visit(copy, view, run=story.last.id)  # A visit fails on anything but a plain message.


@pytest.mark.parametrize("cell", ["8", "-1", "x", "9" * 5000])
def test_a_link_to_no_cell_is_a_message(visit, story, cell):
    assert "there are only 0 to 7" in visit(story.project, "cell", cell=cell).text


def test_a_failed_cell_offers_its_failing_game(visit, project):
    write_game(project)
    project.edit("game.py", "    win =", "    assert p.armor == 0 or roll != 7, 'no seven'\n    win =")
    failure = project.run().manifest.failures[0]
    assert "3 cells failed" in visit(project, "balance").answer
    page = visit(project, "cell", cell=failure.cell).press("Replay")
    assert f"Trial {wording.label(failure.trial)}: " in page.text and "<b>rolls</b> 7" in page.text
