"""A game that does not repeat is found in its first run, and nothing treats it as one that does."""

import csv
import io
import shutil
import sys
import zipfile

import pytest

import steelyard
from steelyard.core.errors import GateFailed, InputError
from steelyard.results.analysis.overview import overview
from steelyard.results.reports import formats
from steelyard.results.reports.changes.diff import diff_report
from steelyard.results.reports.changes.history import history_report
from steelyard.results.reports.run import run_report
from steelyard.results.reports.runs import runs_report
from steelyard.verbs.bisect import bisect
from steelyard.verbs.gates import Gate
from support.project import Project
from support.unseen import Heard, counts, gold, write_game

pytestmark = pytest.mark.slow
MIXED_GAMES = """
    import random

    def wild(p):
        return {"gold": random.Random().random() + p["bonus"]}

    def tame(p):
        return {"gold": random.random()}
"""
MIXED_SPEC = """
    trials = 200
    [[sweep]]
    model = "game.py:wild"
    set.bonus = 0
    band = [{ metric = "gold", low = -5, high = 5 }]
    [[sweep]]
    name = "twin"
    model = "game.py:wild"
    set.bonus = 0
    [[sweep]]
    model = "game.py:tame"
"""


@pytest.mark.parametrize(
    ("setup", "result", "repeats"),
    [
        ("", "random.Random().random()", False),
        ("SALT = random.Random().random()", "SALT", False),
        ("DECK = list(range(1000))", "random.shuffle(DECK) or DECK[0]", False),
        ("DECK = list(range(1000))", "random.sample(DECK, 1)[0]", True),
        ("", 'len(random.choice(list({"a" * n for n in range(50)})))', True),
        pytest.param(
            "",
            "random.choice(list({(n, None) for n in range(50)}))[0]",
            False,
            marks=pytest.mark.skipif(sys.version_info >= (3, 12), reason="None now has a fixed hash"),
        ),
    ],
)
def test_a_first_run_finds_it(project, setup, result, repeats):
    write_game(project, result, setup=setup)
    run = project.run(workers=1, progress=(heard := Heard()))
    assert (run.status, counts(run)) == ("complete", (200, 0))
    assert list(run.unrepeatable) == ([] if repeats else ["play"])
    assert heard.text.count("play does not repeat") == (not repeats)


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_an_engine_is_checked_in_a_new_process(project):
    engine = """
        const gold = Math.random();
        require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
          for (const seed of JSON.parse(line).seeds) console.log(JSON.stringify({ seed, metrics: { gold } }));
        });
    """
    project.write("engine.js", engine)
    project.write("spec.toml", 'trials = 50\n[[sweep]]\nmodel = { command = ["node", "engine.js"] }')
    assert list(project.run(workers=1).unrepeatable) == ["engine"]


def test_a_donor_that_was_never_checked_is_found_out_by_its_probe(project):
    write_game(project, "random.Random().random()")
    first = project.run(workers=1)
    first.manifest.sweeps[0].unrepeatable, first.manifest.witnesses = "", []
    first.folder.write("run.json", first.manifest.to_bytes())
    second = project.run(workers=1)
    assert (list(second.unrepeatable), counts(second), second.manifest.not_reused) == (["play"], (200, 0), [])


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Return a project and two of its runs, in which one of two games does not repeat."""
    project = Project(tmp_path_factory.mktemp("mixed"))
    project.write("game.py", MIXED_GAMES)
    project.write("spec.toml", MIXED_SPEC)
    return project, project.run(workers=1), project.run(workers=1)


def test_it_is_neither_reused_nor_shared_between_equal_cells(mixed):
    _, first, second = mixed
    assert (counts(first), counts(second)) == ((600, 0), (400, 200))
    assert len({*gold(first)[:2], *gold(second)[:2]}) == 4 and gold(first)[2] == gold(second)[2]


def test_every_format_has_the_mark(mixed):
    project, run, second = mixed
    reports = run_report(run), diff_report(steelyard.diff(run, second, store=project.store_path))
    for report in (*reports, runs_report([overview(run)])):
        for name in ("table", "markdown", "html"):
            assert "does not repeat" in " ".join(formats.render(report, name).decode().split())
        with zipfile.ZipFile(io.BytesIO(formats.render(report, "xlsx"))) as workbook:
            assert b"does not repeat" in workbook.read("xl/sharedStrings.xml")
    assert list(reports[0].data()["unrepeatable"]) == list(reports[1].data()["head"]["unrepeatable"])
    assert list(run.unrepeatable) == ["wild", "twin"] and "does not repeat" in repr(run)
    rows = csv.DictReader(io.StringIO(formats.render(reports[0], "csv").decode()))
    assert [row["unrepeatable"] for row in rows] == ["True", "True", "False"]
    assert project.store.sql("SELECT DISTINCT unrepeatable FROM runs").to_pylist() == [{"unrepeatable": True}]


def test_it_is_diffed_unpaired_beside_a_game_that_is_paired(mixed):
    project, first, second = mixed
    found = steelyard.diff(first, second, store=project.store_path)
    assert [(row["paired"], row["flipped"]) for row in found.rows] == [(False, None)] * 2 + [(True, 0)]
    assert all(row["low"] < row["delta"] < row["high"] for row in found.rows[:2]) and not found.edits


def test_it_passes_check_but_not_strict(mixed):
    project, first, second = mixed
    Gate(check=True, strict=False).check_run(first)
    with pytest.raises(GateFailed, match="wild does not repeat"):
        Gate(check=False, strict=True).check_run(first)
    options = {"store": project.store_path, "margin": {"gold": 0.5}}
    steelyard.diff(first, second, check=True, **options)
    with pytest.raises(GateFailed, match="wild does not repeat"):
        steelyard.diff(first, second, strict=True, **options)


def test_history_and_bisect_work_unpaired_and_say_so(project):
    write_game(project, "random.Random().random() + 0", trials=50)
    project.edit("game.py", '"win": roll < 500, ', "")
    first = project.commit()
    project.edit("game.py", "+ 0", "+ 5")
    second = project.commit()
    project.commit()
    spec, options = project.folder / "spec.toml", {"store": project.store_path, "workers": 1}
    found = bisect(spec, first, "HEAD", margin={"gold": 1}, **options)
    assert [step.commit for step in found.candidates] == [second]
    report = history_report(found.tried)
    assert all(list(commit["unrepeatable"]) == ["play"] for commit in report.data()["commits"])
    assert b"does not repeat" in formats.render(report, "markdown")


def test_blame_says_that_it_cannot_work(project):
    write_game(project, 'random.Random().random() + p["bonus"]', spec="set.bonus = 0")
    project.edit("game.py", '"win": roll < 500, ', "")
    runs = [project.run(workers=1, set={"bonus": bonus}) for bonus in (0, 5)]
    with pytest.raises(InputError, match="needs games that repeat"):
        steelyard.diff(*runs, blame=True, store=project.store_path)
