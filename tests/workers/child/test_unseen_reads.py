"""A game sees in its snapshot what it sees at home, and all that it reads is in the key.

The tests compare keys, since a probe before reuse would hide a tracker that has missed something.
"""

import json
import os
import subprocess
import sys
import textwrap

import pytest

import steelyard
from steelyard.core.errors import InputError
from steelyard.verbs.doctor import doctor
from steelyard.verbs.run import resume
from support.native import compile_extension, compile_library, put_on_path

OPTIONAL_READ = """
#include <stdio.h>
int read_number(const char *name) {
    int number = 0;
    FILE *file = fopen(name, "r");
    if (file) { fscanf(file, "%d", &number); fclose(file); }
    return number;
}
int bonus(void) { return read_number("mods/bonus.txt"); }
int level(int n) { char name[40]; sprintf(name, "levels/%d.txt", n); return read_number(name); }
"""
DATABASE_EDITOR = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1])
for script in sys.stdin:
    print(database.executescript(script))
"""
ENGINE = """
import json, os, sys
for line in sys.stdin:
    for seed in json.loads(line)["seeds"]:
        print(json.dumps({"seed": seed, "metrics": {"value": VALUE}}), flush=True)
"""


@pytest.fixture
def site(tmp_path, monkeypatch):
    return put_on_path(tmp_path / "site-packages", monkeypatch)


def write_game(project, top, value, model='"game.py:play"'):
    project.write("game.py", f"{textwrap.dedent(top)}\ndef play(p, rng):\n    return {value}\n")
    project.write("spec.toml", f"trials = 5\n[[sweep]]\nmodel = {model}")


def play(project):
    """Return the game's value and its model's record."""
    run = project.run(workers=1)
    assert run.status == "complete", run.manifest.failures
    return run.summary["mean"][0].as_py(), run.manifest.sweeps[0].model


def assert_follows(project, change):
    """Check that the game's value and its key both follow `change(value)`."""
    keys = set()
    for value in (1, 2):
        change(value)
        played, model = play(project)
        assert played == value
        keys.add(model.key)
    assert len(keys) == 2
    return model


def variables(model):
    return {name.removeprefix("<variable>") for name in model.outside if name.startswith("<variable>")}


@pytest.mark.parametrize(
    ("top", "value"),
    [
        ("from helper import config\nLEVEL = config('DIFFICULTY')", "int(LEVEL)"),
        ("import helper", "helper.difficulty()"),
        ("import helper", "helper.from_copy()"),
        ("import os\nCOPY = os.environ.copy()", "int(COPY['DIFFICULTY'])"),
        ("import os", "sum(int(v) for k, v in os.environ.items() if k.startswith('DIFFI'))"),
        ("import os", "int(os.path.expandvars('$DIFFICULTY'))"),
    ],
)
def test_a_variable_is_seen_however_it_is_read_and_noise_is_not(project, site, monkeypatch, top, value):
    helper = """
        import os, shutil
        os.getenv("SOME_FEATURE_FLAG")

        def config(name):
            os.getenv("HELPER_DEBUG"), os.getenv("HOME"), shutil.get_terminal_size()
            return os.environ[name]

        def difficulty():
            return int(config("DIFFICULTY"))

        def from_copy():
            return int(dict(os.environ)["DIFFICULTY"])
    """
    (site / "helper.py").write_text(textwrap.dedent(helper))
    write_game(project, top, value)
    model = assert_follows(project, lambda value: monkeypatch.setenv("DIFFICULTY", str(value)))
    assert variables(model) - {"DIFFI"} == {"DIFFICULTY"}


def test_a_temporary_file_is_no_dependency(project):
    write_game(project, "import tempfile", "tempfile.NamedTemporaryFile().write(b'ab')")
    value, model = play(project)
    assert (value, model.outside) == (2, {})


def test_a_file_that_a_thread_reads_is_seen(project, tmp_path):
    path = tmp_path / "bonus.txt"
    top = "from concurrent.futures import ThreadPoolExecutor\nfrom pathlib import Path"
    write_game(project, top, f"int(ThreadPoolExecutor().submit(Path({str(path)!r}).read_text).result())")
    assert_follows(project, lambda value: path.write_text(str(value)))


@pytest.mark.parametrize("absolute", [False, True])
def test_changes_that_wait_in_sqlites_log_are_seen(project, absolute):
    path = project.folder / "game.db"
    name = str(path) if absolute else path.name
    write_game(
        project, "import sqlite3", f"sqlite3.connect({name!r}).execute('select v from t').fetchone()[0]"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-u", "-c", DATABASE_EDITOR, path], **pipes) as editor:

        def execute(script):
            print(script, file=editor.stdin, flush=True)
            editor.stdout.readline()

        execute("create table t as select 0 v; pragma journal_mode = wal")
        model = assert_follows(project, lambda value: execute(f"update t set v = {value}"))
        assert play(project)[1].key == model.key


def test_an_installed_module_that_is_imported_by_name_is_seen(project, site):
    write_game(project, "import importlib", "importlib.import_module('ru' + 'les').BONUS")
    assert_follows(project, lambda value: (site / "rules.py").write_text(f"BONUS = {value}" + "\n" * value))


@pytest.mark.parametrize("top", ["import ext", "ext = __import__('ext')"])
def test_an_extension_module_of_a_project_on_the_path_is_in_the_snapshot(project, monkeypatch, top):
    folder = put_on_path(project.folder / "native", monkeypatch)
    write_game(project, top, "ext.BONUS")
    model = assert_follows(project, lambda value: compile_extension(folder / "ext.so", value))
    assert "native/ext.so" in model.files and not model.outside


@pytest.mark.parametrize(
    ("call", "file", "in_project"),
    [
        ("bonus()", "mods/bonus.txt", True),
        ("level(7)", "levels/7.txt", True),
        ("bonus()", "mods/bonus.txt", False),
    ],
)
def test_a_c_library_finds_the_optional_file_that_it_names(project, tmp_path, call, file, in_project, capsys):
    library = "./rules.so" if in_project else str(tmp_path / "rules.so")
    compile_library(project.folder / library, OPTIONAL_READ)
    write_game(project, f"import ctypes\nRULES = ctypes.CDLL({library!r})", f"RULES.{call}")
    assert play(project)[0] == 0
    assert_follows(project, lambda value: project.write(file, str(value)))
    assert "List any others in the model's `files`" in capsys.readouterr().err


def test_doctor_finds_a_file_that_nothing_names_and_files_is_the_cure(project, capsys):
    compile_library(project.folder / "rules.so", OPTIONAL_READ)
    top = "import ctypes\nRULES = ctypes.CDLL('./rules.so')"
    value = "RULES.read_number(b'txt.neddih'[::-1]) + rng.below(1000) / 1e9"
    project.write("hidden.txt", "3")
    write_game(project, top, value)
    (fault,) = doctor(project.folder / "spec.toml", trials=30).faults
    assert fault.check == "snapshot-differs" and "`files`" in fault.message
    write_game(project, top, value, '{ function = "game.py:play", files = ["hid*.txt"] }')
    assert doctor(project.folder / "spec.toml", trials=30).faults == []
    assert round(play(project)[0]) == 3
    assert "`files`" not in capsys.readouterr().err
    assert not list(project.folder.rglob("__pycache__"))


def test_doctor_names_the_cure_for_an_engine_that_fails_only_in_its_snapshot(project):
    project.write("engine.py", ENGINE.replace("VALUE", "seed + int(open('bonus.txt').read())"))
    project.write("bonus.txt", "1")
    command = json.dumps([sys.executable, "-S", "engine.py"])
    project.write("spec.toml", f'[[sweep]]\nmodel = {{ command = {command}, files = ["engine.py"] }}')
    assert [fault.check for fault in doctor(project.folder / "spec.toml").faults] == [
        "error",
        "snapshot-differs",
    ]


def test_files_that_are_only_listed_have_their_sizes(project):
    write_game(project, "import os", "sum(entry.stat().st_size for entry in os.scandir('maps'))")
    assert_follows(project, lambda value: project.write("maps/a.txt", "x" * value))


@pytest.mark.parametrize(
    "files",
    [
        "repr('d/*.csv')",
        "repr(os.path.join('d', '*.csv'))",
        "repr('vsc.*/d'[::-1])",
        "glob.glob('d/' + chr(42))",
    ],
)
def test_duckdb_reads_all_the_files_that_match(project, files):
    query = f"'select sum(v) from read_csv(' + str({files}) + ')'"
    write_game(project, f"import duckdb, glob, os\nTOTAL = duckdb.sql({query}).fetchall()[0][0]", "TOTAL")
    assert_follows(project, lambda value: project.write(f"d/{value}.csv", "v\n1\n"))


def test_an_engine_on_the_path_and_its_interpreter_are_in_the_key(project, tmp_path, monkeypatch):
    def install(name, text):
        (tmp_path / "bin").mkdir(exist_ok=True)
        (tmp_path / "bin" / name).write_text(text)
        (tmp_path / "bin" / name).chmod(0o755)

    def interpreter(value):
        install("interpreter", f'#!/bin/sh\nBONUS={value} exec {sys.executable} -S "$@"\n')

    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    project.write("spec.toml", 'trials = 5\n[[sweep]]\nmodel = { command = ["engine"], files = [] }')
    script = "#!/usr/bin/env interpreter" + ENGINE
    interpreter(0)
    assert_follows(project, lambda value: install("engine", script.replace("VALUE", str(value))))
    install("engine", script.replace("VALUE", "int(os.environ['BONUS'])"))
    assert_follows(project, interpreter)


def test_declared_variables_are_hashed_named_in_edits_and_checked_by_resume(project, monkeypatch):
    project.write("engine.py", ENGINE.replace("VALUE", "int(os.environ['DIFFICULTY'][-1])"))
    command = json.dumps([sys.executable, "-S", "engine.py"])
    model = f'command = {command}\nfiles = ["engine.py"]\nenv = ["DIFFICULTY"]'
    project.write("spec.toml", f"trials = 5\n[[sweep]]\n[sweep.model]\n{model}")
    assert_follows(project, lambda value: monkeypatch.setenv("DIFFICULTY", f"private-{value}"))
    head, base = project.store.runs()
    edits = steelyard.diff(base, head, store=project.store).edits
    assert [edit["name"] for edit in edits] == ["DIFFICULTY"]
    stored = [path.read_bytes() for path in project.store_path.rglob("*") if path.is_file()]
    assert not [data for data in stored if b"private-" in data]
    base.folder.remove(base.manifest.parts[0].name)
    with pytest.raises(InputError, match="DIFFICULTY"):
        resume(base.id, store=project.store, workers=1)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ('{ function = "game.py:play", files = ["dat/*"] }', r'model: files: "dat/\*" matches no file'),
        ('{ function = "game.py:play", envs = ["A"] }', 'model, envs: unknown key. Did you mean "env"'),
        ('{ functoin = "game.py:play" }', 'Did you mean "function"'),
        ('{ function = "game.py:play", env = ["A=1"] }', "model, env 1: .*name of a variable"),
        ('{ function = "game.py:play", env = "A" }', "model, env: expected a list"),
        ('{ files = ["game.py"] }', "model: .*`function`.*`command`"),
    ],
)
def test_a_slip_in_a_models_table_is_explained(project, model, words):
    write_game(project, "", "1", model)
    with pytest.raises(InputError, match=words):
        project.run()


def test_a_game_in_a_folder_named_like_one_of_steelyards_keeps_the_place_of_its_error(project):
    project.write("workers/game.py", "def play(p):\n    return 1 / 0\n")
    project.write("spec.toml", 'trials = 5\n[[sweep]]\nmodel = "workers/game.py:play"')
    assert "(game.py, line 2)" in project.run(workers=1).manifest.failures[0].message
