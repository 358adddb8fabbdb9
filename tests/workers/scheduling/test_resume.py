"""A resumed run never mixes two versions of its game."""

import shutil
from pathlib import Path

import pytest

from steelyard.core.errors import InputError
from steelyard.experiments.experiment import Experiment
from steelyard.results.runs.run import Run
from steelyard.verbs.run import resume
from steelyard.workers.runner import Runner
from support.unseen import counts, gold, write_game

pytestmark = pytest.mark.slow


def half_played(project):
    """Return a run that has lost one of its two parts."""
    with Runner(project.store_path, engine="local", workers=1, shard_rows=100) as runner:
        run = runner.run(Experiment.load(project.folder / "spec.toml"))
    run.folder.remove(run.manifest.parts[-1].name)
    return Run(run.folder)


def go_on(project):
    return resume("latest", store=project.store_path, workers=1, engine="local")


@pytest.fixture
def install(site_packages):
    """Return a function that installs the package `rules`, as pip would from a project named otherwise."""

    def install(version, value):
        for folder in site_packages.iterdir():
            shutil.rmtree(folder)
        files = {
            "rules/__init__.py": f"GOLD = {value}",
            f"house_rules-{version}.dist-info/METADATA": f"Name: house-rules\nVersion: {version}\n",
            f"house_rules-{version}.dist-info/RECORD": "rules/__init__.py,,\n",
        }
        for name, text in files.items():
            (site_packages / name).parent.mkdir(exist_ok=True)
            (site_packages / name).write_text(text, "utf-8")

    return install


def test_another_version_of_a_package_is_refused_until_the_first_is_back(project, install):
    write_game(project, "rules.GOLD", setup="import rules")
    install("1.0", 3)
    half_played(project)
    install("2.0", 3)
    with pytest.raises(InputError, match=r"the package rules.*version 1\.0.*Put it back"):
        go_on(project)
    install("1.0", 40)
    with pytest.raises(InputError, match=r"mix two versions.*gold was 3 and then 40"):
        go_on(project)
    install("1.0", 3)
    run = go_on(project)
    assert (run.status, gold(run), counts(run)) == ("complete", [3], (100, 100))


def test_an_edited_installed_file_changes_the_key(project, install):
    write_game(project, "roll", setup="import rules")
    keys = []
    for value in (3, 40):
        install("1.0", value)
        keys.append(project.run(workers=1).manifest.sweeps[0].model.key)
    assert keys[0] != keys[1]


def test_an_unseen_change_is_refused_and_leaves_the_run_as_it_was(project, monkeypatch):
    write_game(project, "BONUS")
    run = half_played(project)
    before = run.folder.read("run.json")
    monkeypatch.setenv("BONUS", "2")
    with pytest.raises(InputError, match=r"gold was 0 and then 2.*run the spec anew"):
        go_on(project)
    assert run.folder.read("run.json") == before


def test_a_game_that_does_not_repeat_is_finished_and_marked(project):
    write_game(project, "random.Random().random()")
    run = half_played(project)
    run.manifest.sweeps[0].unrepeatable, run.manifest.witnesses = "", []
    run.folder.write("run.json", run.manifest.to_bytes())
    run = go_on(project)
    assert (run.status, list(run.unrepeatable)) == ("complete", ["play"])


def test_a_run_of_the_release_resumes_and_has_no_mark(project):
    shutil.copytree(Path(__file__).parents[2] / "stores/format-1/runs/base", project.store_path / "runs/base")
    run = project.store.run()
    rows = project.trials(run)
    run.folder.remove(run.manifest.parts[-1].name)
    run = go_on(project)
    assert (run.status, run.unrepeatable) == ("complete", {}) and project.trials(run) == rows
