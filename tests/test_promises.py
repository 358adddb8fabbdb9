"""What was released keeps working. Add to these lists; never take from them, and never remake the stores."""

import inspect
import json
import shutil
from pathlib import Path

import pytest
import typer.main

import steelyard
import steelyard.sims
from steelyard.cli.main import build_app
from steelyard.experiments import spec
from support.project import Project

FORMAT_1 = Path(__file__).parent / "stores/format-1"
FORMAT_2 = Path(__file__).parent / "stores/format-2"
RESULT = "--store --format --out"
PLAY = "--trials --seed --set --workers --engine --address"
COMMANDS = {
    "init": "--language --store",
    "models": RESULT,
    "doctor": f"--trials --seed --set {RESULT}",
    "run": f"{PLAY} --ref --detach --dry-run --no-reuse --check --strict {RESULT}",
    "resume": f"--workers --engine --address --detach {RESULT}",
    "cancel": "--store",
    "runs": RESULT,
    "show": f"--check --strict {RESULT}",
    "sql": RESULT,
    "replay": f"--cell --trial --against --metric {RESULT}",
    "dashboard": "--port --host --allow-code --store",
    "delete": "--store",
    "diff": f"--margin --blame --check --strict --workers --engine --address {RESULT}",
    "compare": f"{PLAY} --margin --blame --check --strict --no-reuse {RESULT}",
    "history": f"{PLAY} --margin {RESULT}",
    "bisect": f"{PLAY} --metric --margin {RESULT}",
    "golden record": f"--cells --trials --seed --set {RESULT}",
    "golden check": f"--set {RESULT}",
    "tune": f"{PLAY} --write {RESULT}",
    "sensitivity": f"{PLAY} {RESULT}",
}
EFFORT = "trials until precision timeout"
SPEC_KEYS = {
    spec.Spec: f"name seed confidence tables sweep margin tune {EFFORT}",
    spec.SweepSpec: f"name model set vary cells exclude sample matchup band {EFFORT}",
    spec.BandSpec: "metric low high where stat accept against",
    spec.TableSpec: "path sheet key columns encoding header skip transpose",
    spec.EngineSpec: "command files build params",
}
PLAYING = "trials seed set workers engine address store"
ARGUMENTS = {
    "run": f"spec {PLAYING} ref detach dry_run no_reuse check strict",
    "diff": "base head margin blame check strict store",
    "compare": f"spec base head {PLAYING} margin blame check strict no_reuse",
    "tune": f"spec {PLAYING} write",
    "open_store": "path",
}
RUN_ROW = (
    "sweep model cell labels params metric kind stat n mean sd min max value low high band accepted verdict"
)


def lacking(promised, present):
    return [name for name in promised.split() if name not in present]


@pytest.mark.parametrize("name", COMMANDS)
def test_commands_and_flags(name):
    command = typer.main.get_command(build_app())
    for word in name.split():
        command = command.commands[word]
    assert lacking(COMMANDS[name], [flag for param in command.params for flag in param.opts]) == []


@pytest.mark.parametrize("keys", SPEC_KEYS)
def test_spec_keys(keys):
    assert lacking(SPEC_KEYS[keys], keys.model_fields) == []


def test_python_names():
    assert lacking(" ".join(ARGUMENTS), steelyard.__all__) == []
    assert all(getattr(steelyard, name) for name in steelyard.__all__)
    for name, arguments in ARGUMENTS.items():
        assert lacking(arguments, inspect.signature(getattr(steelyard, name)).parameters) == []
    assert lacking("Assumption Dice Range Rng log model", steelyard.sims.__all__) == []
    assert (
        lacking("below between random chance dice normal weighted shuffle stream", dir(steelyard.sims.Rng))
        == []
    )
    assert lacking("check prepare compile", inspect.signature(steelyard.sims.model).parameters) == []


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """Copy a store in format 1. Between its runs `base` and `head`, the Troll's hp went from 20 to 14."""
    project = Project(tmp_path_factory.mktemp("format-1"))
    shutil.copytree(FORMAT_1 / "runs", project.store_path / "runs")
    return project


def test_format_1_opens_whole(old):
    runs = old.json("runs")
    assert [(run["run"], run["status"], run["trials"]) for run in runs] == [
        ("head", "complete", 400),
        ("base", "complete", 400),
    ]
    shown = old.json("show", "base")
    assert (
        lacking("run status engine played reused failures rows", shown)
        == lacking(RUN_ROW, shown["rows"][0])
        == []
    )
    recorded = json.loads((FORMAT_1 / "base-rows.json").read_text("utf-8"))
    assert [{name: row[name] for name in RUN_ROW.split()} for row in shown["rows"]] == recorded


def test_format_1_is_queried(old):
    query = """
        SELECT count(*) AS n, count(*) FILTER (abs(mean - rate) < 1e-12) AS agreeing
        FROM (SELECT run, sweep, cell, avg(win) AS rate FROM trials GROUP BY ALL)
        JOIN summary USING (run, sweep, cell) JOIN cells USING (run, cell) JOIN runs USING (run)
        WHERE metric = 'win'
    """
    assert old.json("sql", query) == [{"n": 4, "agreeing": 4}]


def test_format_1_is_diffed(old):
    found = old.json("diff", "base", "head")
    assert lacking("sweep labels metric base head delta low high paired verdict", found["rows"][0]) == []
    wins = {row["labels"]["foe"]: row["verdict"] for row in found["rows"] if row["metric"] == "win"}
    assert wins == {"Imp": "same", "Troll": "changed"} and len(found["edits"]) == 1


def test_format_1_is_replayed(old):
    """A replay fails unless it gives the stored row."""
    game = old.json("replay", "base", "--cell", 1, "--trial", 199)
    assert game["log"][0].startswith("blow 1:") and game["metrics"]["blows"] == len(game["log"])


def test_format_2_opens_whole(project):
    """Between the runs `base` and `head` of this store, the hero's hp went from 20 to 30."""
    shutil.copytree(FORMAT_2 / "runs", project.store_path / "runs")
    base = project.store.run("base")
    assert (base.status, base.manifest.format) == ("complete", 2)
    recorded = json.loads((FORMAT_2 / "base-rows.json").read_text("utf-8"))
    assert [{name: row[name] for name in recorded[0]} for row in base.rows()] == recorded

    rows = {row["metric"]: row for row in recorded}
    query = """
        SELECT avg((killed_by = 'Ogre')::INT) AS "killed_by[Ogre]", avg(hp[2]) AS "hp[1]",
            avg(('Rat' IN met)::INT) AS "met[Rat]", avg(coalesce(loot['Rat'], 0)) AS "loot[Rat]"
        FROM trials WHERE run = 'base'
    """
    (means,) = project.store.sql(query).to_pylist()
    assert means == pytest.approx({name: rows[name]["mean"] for name in means})

    found = steelyard.diff("base", "head", store=project.store)
    assert {row["metric"]: row["verdict"] for row in found.rows}["hp[0]"] == "changed"
    game = project.json("replay", "base", "--trial", 199)  # It fails unless it gives the stored row.
    assert len(game["metrics"]["hp"]) == len(game["log"])


def test_other_json_fields(project):
    assert lacking("name compiled", project.json("models", "duel")[0]) == []
    tuned = project.json("tune", "warden", "--trials", 20_000)
    assert lacking("found changes safe rows", tuned) == [] and list(tuned["changes"]) == ["heroes.Witch.hp"]
