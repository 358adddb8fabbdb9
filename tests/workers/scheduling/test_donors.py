"""Old results never come back after a change that no key can show."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys

import pytest

import steelyard
from steelyard.core.errors import InputError
from steelyard.experiments.experiment import Experiment
from steelyard.results.reports.changes.diff import diff_report
from steelyard.results.reports.formats import markdown
from steelyard.workers.engines.local import LocalEngine
from steelyard.workers.jobs.probe import Probe
from steelyard.workers.runner import Runner
from steelyard.workers.scheduling.prober import Prober
from support.unseen import UNSEEN, Heard, counts, gold, write_game

pytestmark = pytest.mark.slow
NODE_ENGINE = """
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const reply = (seed) => JSON.stringify({ seed, metrics: { win: seed % 2 > 0, gold: GOLD } });
  console.log(JSON.parse(line).seeds.map(reply).join("\\n"));
});
"""
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
needs_posix = pytest.mark.skipif(os.name != "posix", reason="it builds or starts a POSIX program")


@pytest.fixture
def play(project, monkeypatch):
    """Return a function that runs the project's spec with a value for the unseen variable."""

    def play(bonus, **options):
        monkeypatch.setenv("BONUS", str(bonus))
        return project.run(workers=1, **options)

    return play


@pytest.fixture
def probes(monkeypatch):
    """Return a list that gains each probe job."""
    jobs, submit = [], LocalEngine.submit

    def noting(engine, job, snapshot):
        jobs.extend([job] if isinstance(job, Probe) else [])
        return submit(engine, job, snapshot)

    monkeypatch.setattr(LocalEngine, "submit", noting)
    return jobs


def follows(project, change):
    """Check that the game's gold is what `change` last made it."""
    for value in (3, 40):
        change(value)
        run = project.run(workers=1)
        assert (gold(run), counts(run), run.unrepeatable) == ([value], (200, 0), {})


def write_engine(project, command):
    project.write(
        "spec.toml", f'trials = 200\n[[sweep]]\nmodel = {{ command = {command}, files = ["engine.js"] }}'
    )


def test_a_variable_read_by_c(project, monkeypatch):
    write_game(project, "BONUS")
    follows(project, lambda value: monkeypatch.setenv("BONUS", str(value)))


def test_a_variable_read_by_a_library_as_decouple_does(project, monkeypatch, site_packages):
    (site_packages / "settings.py").write_text(
        "import os\ndef config(name):\n    return int(os.environ[name]) if name in os.environ else 0", "utf-8"
    )
    write_game(project, "GOLD", setup='from settings import config\nGOLD = config("GOLD")')
    follows(project, lambda value: monkeypatch.setenv("GOLD", str(value)))


@needs_node
def test_a_variable_read_by_a_node_engine(project, monkeypatch):
    project.write("engine.js", NODE_ENGINE.replace("GOLD", "Number(process.env.GOLD)"))
    write_engine(project, '["node", "engine.js"]')
    follows(project, lambda value: monkeypatch.setenv("GOLD", str(value)))
    assert counts(project.run(workers=1)) == (0, 200)


@needs_node
@needs_posix
def test_an_engine_on_the_path(project, monkeypatch, tmp_path):
    program, rules = tmp_path / "bin" / "my-engine", tmp_path / "rules.js"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\nexec node '{rules}'\n", "utf-8")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    project.write("engine.js", "")
    write_engine(project, '["my-engine"]')
    follows(project, lambda value: rules.write_text(NODE_ENGINE.replace("GOLD", str(value)), "utf-8"))


@pytest.mark.parametrize(
    "setup",
    [
        "import duckdb\nGOLD = duckdb.sql(\"SELECT gold FROM read_csv('FILE')\").fetchall()[0][0]",
        "import concurrent.futures, pathlib\n"
        'text = concurrent.futures.ThreadPoolExecutor().submit(pathlib.Path("FILE").read_text).result()\n'
        "GOLD = int(text.split()[1])",
    ],
    ids=["duckdb", "thread"],
)
def test_an_absolute_path(project, tmp_path, setup):
    file = tmp_path / "gold.csv"
    write_game(project, "GOLD", setup=setup.replace("FILE", file.as_posix()))
    follows(project, lambda value: file.write_text(f"gold\n{value}\n", "utf-8"))


def test_an_update_in_the_log_of_sqlite(project, tmp_path):
    file = tmp_path / "game.db"
    setup = f"""
        import sqlite3
        (GOLD,) = sqlite3.connect("{file.as_uri()}?mode=ro", uri=True).execute("SELECT * FROM t").fetchone()
    """
    write_game(project, "GOLD", setup=setup)
    with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.executescript("CREATE TABLE t AS SELECT 0 AS gold; PRAGMA journal_mode = WAL")
        before = file.read_bytes()
        follows(project, lambda value: database.execute("UPDATE t SET gold = ?", [value]))
        assert file.read_bytes() == before


def test_an_installed_module_that_is_loaded_by_name(project, site_packages):
    write_game(project, "GOLD", setup='import importlib\nGOLD = importlib.import_module("ru" + "les").GOLD')
    follows(project, lambda value: (site_packages / "rules.py").write_text(f"GOLD = {value}", "utf-8"))


@needs_posix
@pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler is installed")
def test_a_rebuilt_extension_in_a_project_on_a_pth_file(project, monkeypatch, tmp_path):
    source = """
        extern void *PyModule_Create2(void *, int);
        extern int PyModule_AddIntConstant(void *, const char *, long);
        static struct { long count; void *head[4]; const char *name, *doc; long size; void *rest[5]; }
            definition = {1, {0}, "ext", 0, -1};
        void *PyInit_ext(void) {
            void *module = PyModule_Create2(&definition, 3);
            PyModule_AddIntConstant(module, "GOLD", VALUE);
            return module;
        }
    """
    file = project.write("src/ext.c", source)
    site = tmp_path / "site"
    site.mkdir()
    (site / "project.pth").write_text(str(file.parent), "utf-8")
    (site / "sitecustomize.py").write_text(f"import site\nsite.addsitedir({str(site)!r})", "utf-8")
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.syspath_prepend(file.parent)
    write_game(project, "ext.GOLD", setup="import ext")
    flags = ["-shared", "-fPIC", *["-undefined", "dynamic_lookup"] * (sys.platform == "darwin")]

    def build(value):
        subprocess.run(["cc", *flags, f"-DVALUE={value}", "-o", file.with_suffix(".so"), file], check=True)

    follows(project, build)


def test_a_global_that_compiled_code_has_frozen(project, play):
    game = """
from typing import NamedTuple
BONUS = unseen("BONUS")

class Rules(NamedTuple):
    sides: int = 300

class Result(NamedTuple):
    gold: int

def play(p: Rules, rng) -> Result:
    return Result(BONUS if rng.below(p.sides) == 0 else 0)
"""
    project.write("game.py", UNSEEN + game)
    project.write("spec.toml", 'trials = 3000\n[[sweep]]\nmodel = "game.py:play"')
    runs = [play(bonus) for bonus in (3, 40, 40)]
    assert [(run.rows()[0]["max"], run.manifest.played) for run in runs] == [(3, 3000), (40, 3000), (40, 0)]
    assert runs[1].manifest.sweeps[0].compiled and not runs[1].unrepeatable


def test_a_change_is_explained_estimated_and_diffed_and_can_be_undone(project, play):
    write_game(project, "BONUS")
    first, heard = play(1), Heard()
    assert [play(bonus, dry_run=True).sweeps[0].to_play for bonus in (1, 2)] == [0, 200]
    second = play(2, progress=heard)
    assert f"trials of run {first.id} are not reused" in heard.text and "gold was 1 and then 2" in heard.text
    assert second.manifest.not_reused[0] in heard.text
    found = steelyard.diff(first, second, store=project.store_path)
    assert {row["metric"]: row["verdict"] for row in found.rows} == {"win": "same", "gold": "changed"}
    assert [edit["kind"] for edit in found.edits] == ["environment"]
    undone = play(1, progress=(heard := Heard()))
    assert (gold(undone), counts(undone), undone.manifest.not_reused) == ([1], (0, 200), [])
    assert "not reused" not in heard.text


def test_a_stale_donor_does_not_come_back_when_probes_miss(project, play, monkeypatch):
    write_game(project, "BONUS", spec="vary.level = [1, 2, 3]")
    play(1, set={"level": 3})
    play(1, set={"level": 1}, trials=400)
    play(2, set={"level": 1})
    monkeypatch.setattr(Prober, "compare", lambda *arguments: None)
    wider = play(2, trials=400)
    assert (gold(wider), counts(wider)) == ([2, 2, 2], (1000, 200))
    assert gold(play(1)) == [1, 1, 1]


def test_every_donor_is_probed_before_any_is_used(project, play):
    write_game(project, 'BONUS * (p["level"] == 1)', spec="vary.level = [1, 2]")
    play(1, set={"level": 1})
    play(1, set={"level": 2})
    both = play(2)
    assert (gold(both), counts(both)) == ([2, 0], (400, 0))


def test_a_change_to_a_jackpot_alone_is_found(project, play):
    write_game(project, "BONUS * (roll == 7 and random.random() < 0.1)", trials=40_000)
    assert [play(bonus).rows()[1]["max"] for bonus in (100, 200)] == [100, 200]


def test_a_change_to_a_rare_item_of_a_list_is_found(project, play):
    write_game(project, '["Coin", f"Gem {BONUS}" if roll == 7 else "Rock"]', trials=20_000)
    runs = [play(bonus) for bonus in (1, 2, 2)]
    assert [run.manifest.played for run in runs] == [20_000, 20_000, 0]
    assert "gold[Gem 2]" in {row["metric"] for row in runs[2].rows()}


def test_a_change_to_one_cell_of_many_is_found(project, play):
    write_game(project, 'BONUS * (p["level"] == 37)', trials=20, spec="vary.level = { from = 1, to = 60 }")
    assert [gold(play(bonus))[36] for bonus in (1, 2)] == [1, 2]


def test_later_looks_take_no_stale_trials(project, play):
    spec = 'until = "decided"\n[[sweep.band]]\nmetric = "win"\nlow = 0.499\nhigh = 0.501'
    write_game(project, "BONUS", trials=4000, spec=spec)
    runs = [play(bonus) for bonus in (1, 2, 2)]
    assert [(gold(run), run.manifest.played) for run in runs] == [([1], 4000), ([2], 4000), ([2], 0)]


@pytest.mark.parametrize("fault", ["1 // 0", "os._exit(1)", "time.sleep(600)"])
def test_a_game_that_now_fails_is_played_and_fails(project, play, fault):
    write_game(project, f"{fault} if BONUS and roll < 5 else roll", trials=2000, setup="import os, time")
    project.edit("spec.toml", "trials", "timeout = 1\ntrials")
    assert play(0).status == "complete"
    run = play(1)
    assert (run.status, run.manifest.reused) == ("incomplete", 0)
    assert "then failed" in run.manifest.not_reused[0]


def test_a_probe_that_looks_for_a_new_file_gets_it(project, play):
    """The file's name is spelt backwards, so that reading the game's text does not find it."""
    write_game(project, 'int(open("txt.sunob"[::-1]).read()) if BONUS and roll < 5 else 0', trials=2000)
    project.edit("game.py", '"win": roll < 500', '"roll": roll')
    project.write("bonus.txt", "9")
    play(0)
    run = play(1)
    assert (run.status, run.rows()[1]["max"], run.manifest.not_reused) == ("complete", 9, [])


def test_a_damaged_donor_is_no_sign_of_a_change(project, play):
    write_game(project, "roll")
    first = play(1)
    name = first.manifest.parts[0].name
    first.folder.write(name, first.folder.read(name)[::-1])
    second = play(1)
    assert (gold(second), second.manifest.not_reused, second.manifest.witnesses) == (gold(first), [], [])


def test_compare_says_that_something_outside_changed(project, play, monkeypatch):
    write_game(project, "BONUS")
    project.commit()
    play(1)
    monkeypatch.setenv("BONUS", "2")
    found = steelyard.compare(project.folder / "spec.toml", "HEAD", store=project.store_path, workers=1)
    assert gold(found.base) == gold(found.head) == [2]
    assert "Something outside the snapshot has changed" in markdown.render(diff_report(found))


def test_blame_does_not_lay_a_change_outside_on_an_edit(project, play, monkeypatch):
    write_game(project, 'BONUS + p["level"]', spec="set.level = 0")
    runs = [play(1, set={"level": level}) for level in (0, 5)]
    monkeypatch.setenv("BONUS", "2")
    with pytest.raises(InputError, match="gold was 6 and then 7"):
        steelyard.diff(*runs, blame=True, store=project.store_path)


def test_one_process_probes_a_donor_once_and_its_own_runs_never(project, play, probes):
    write_game(project, "roll", spec="vary.level = [1, 2]")
    play(0)
    probes.clear()
    with Runner(project.store_path, engine="local", workers=1) as runner:
        for trials in (100, 200, 300, 400):
            run = runner.run(Experiment.load(project.folder / "spec.toml", trials=trials), "tune")
    assert counts(run) == (200, 600)
    assert len(probes) == 2  # One checks the donor, and one whether the game repeats.


def test_a_built_in_game_needs_no_probe(project, probes):
    project.write("spec.toml", 'trials = 100\n[[sweep]]\nmodel = "duel"')
    assert [counts(project.run(workers=1)) for _ in range(2)] == [(100, 0), (0, 100)]
    assert probes == []
