"""A commit is played with its own files, or not at all."""

import json
import shutil
import sys

import pytest

import steelyard
from steelyard.core.errors import GateFailed, InputError
from steelyard.verbs.bisect import bisect
from steelyard.verbs.history import history
from support.dice_game import compare
from support.native import compile_extension, pip_install, put_on_path

SPEC = 'trials = 20\n[[sweep]]\nmodel = "game.py:play"\n'


@pytest.fixture
def site(tmp_path, monkeypatch):
    return put_on_path(tmp_path / "site-packages", monkeypatch)


def commit_game(project, top, value):
    project.write(".gitignore", ".steelyard\nbuild\n*.egg-info\n*.so\n")
    project.write("sim/game.py", f"{top}\ndef play(p, rng):\n    return {value}\n")
    project.write("spec.toml", SPEC.replace("game.py", "sim/game.py"))
    project.commit()


def assert_change_is_seen(project, file):
    project.write(file, "BONUS = 2\n")
    with pytest.raises(GateFailed):
        compare(project, "HEAD", check=True)
    assert [run.summary["mean"][0].as_py() for run in project.store.runs()] == [2, 1]


@pytest.mark.parametrize(
    ("root", "file", "top"),
    [
        ("src", "rules/__init__.py", "import rules"),
        ("src", "studio/rules.py", "from studio import rules"),
        ("src", "rules/__init__.py", "import importlib\nrules = importlib.import_module('rules')"),
        (".", "rules/__init__.py", "import rules"),
        (".", "rules.py", "import rules"),
        ("sim/src", "rules.py", "import rules"),
    ],
)
def test_the_projects_copy_of_a_package_wins_over_an_installed_one(project, site, root, file, top):
    (site / file).parent.mkdir(exist_ok=True)
    shutil.copy(project.write(f"{root}/{file}", "BONUS = 1\n"), site / file)
    commit_game(project, top, "rules.BONUS")
    assert_change_is_seen(project, f"{root}/{file}")


def test_pips_own_record_leads_to_a_package_anywhere_in_the_project(project, site, monkeypatch):
    settings = '[project]\nname = "rules"\nversion = "1"\n[tool.setuptools.packages.find]\nwhere = ["python"]'
    project.write("libs/core/pyproject.toml", settings)
    project.write("libs/core/python/rules/__init__.py", "import os\nBONUS = int(os.getenv('BONUS', 1))\n")
    commit_game(project, "import rules", "rules.BONUS")
    pip_install(project.folder / "libs/core", site)
    assert_change_is_seen(project, "libs/core/python/rules/__init__.py")

    project.git("mv", "libs/core/python/rules", "libs/core/python/renamed")
    project.commit()
    with pytest.raises(InputError, match="only the installed copy of rules"):
        compare(project, "HEAD~1", "HEAD")

    shutil.rmtree(project.folder / "libs")  # It is now a package of the user's own, from elsewhere.
    monkeypatch.setenv("BONUS", "3")
    assert "<variable>BONUS" in project.run(workers=1).manifest.sweeps[0].model.outside


def test_a_script_that_is_named_like_a_library_does_not_replace_it(project, site):
    (site / "chess").mkdir()
    (site / "chess" / "__init__.py").write_text("SQUARES = 64")
    project.write("src/chess.py", "raise SystemExit")
    commit_game(project, "import chess", "chess.SQUARES")
    assert project.run(workers=1).summary["mean"][0].as_py() == 64


def test_a_package_that_only_its_installed_copy_can_run_plays_but_not_at_a_commit(project, site, capsys):
    compile_extension(site / "rules" / "fast.so", 7)
    shutil.copy(project.write("src/rules/__init__.py", "from .fast import BONUS"), site / "rules")
    commit_game(project, "import rules", "rules.BONUS")
    assert project.run(workers=1).summary["mean"][0].as_py() == 7
    assert "plays the installed copy of rules" in capsys.readouterr().err
    with pytest.raises(InputError, match="only the installed copy of rules"):
        compare(project, "HEAD")


def test_an_extension_module_that_git_ignores_is_not_taken_for_the_commits(project, monkeypatch):
    compile_extension(put_on_path(project.folder / "native", monkeypatch) / "ext.so", 1)
    commit_game(project, "import ext", "ext.BONUS")
    with pytest.raises(InputError, match=r"reads .*ext\.so from the project's folder"):
        compare(project, "HEAD")


def test_every_verb_refuses_a_commit_that_reads_the_project_by_an_absolute_path(project):
    path = project.write("bonus.txt", "1")
    commit_game(project, "", f"int(open({str(path)!r}).read())")
    project.write("bonus.txt", "2")
    project.commit()
    spec, options = project.folder / "spec.toml", {"store": project.store_path, "workers": 1}
    assert steelyard.run(spec, **options).summary["mean"][0].as_py() == 2
    for verb in (
        lambda: compare(project, "HEAD~1"),
        lambda: steelyard.run(spec, ref="HEAD~1", **options),
        lambda: history(spec, "HEAD~1..", **options),
        lambda: bisect(spec, "HEAD~1", "HEAD", **options),
    ):
        with pytest.raises(InputError, match=r"reads .*bonus\.txt from the project's folder"):
            verb()
    assert len(project.store.runs()) == 1


@pytest.mark.parametrize("reader", ["duckdb", "parameter", "engine"])
def test_so_is_a_commit_whose_read_cannot_be_watched(project, reader):
    path = project.write("data/bonus.csv", "v\n1\n")
    top = f"import duckdb\nROOT = {project.folder.as_posix()!r}"
    query = "f\"from '{ROOT}/data/bonus.csv'\""
    commit_game(project, top if reader == "duckdb" else "", f"duckdb.sql({query}).fetchall()[0][0]")
    if reader != "duckdb":
        project.write("engine.py", "" if reader == "parameter" else f"open({path.as_posix()!r})")
        model = f'model = {{ command = {json.dumps([sys.executable, "engine.py"])}, files = ["engine.py"] }}'
        given = f"set = {{ file = {json.dumps(path.as_posix())} }}" if reader == "parameter" else ""
        project.write("spec.toml", f"[[sweep]]\n{model}\n{given}")
        project.commit()
    with pytest.raises(InputError, match="from the project's folder"):
        project.run(ref="HEAD", workers=1)
