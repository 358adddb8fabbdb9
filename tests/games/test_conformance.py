"""Checks what holds for every built-in game. Games are found by their files, so none can be left out."""

import ast
import json
import tomllib
from pathlib import Path

import pytest
import tomlkit

from steelyard.core.columns import concatenate, first_difference, row_at
from steelyard.experiments.catalog import built_in_games
from steelyard.experiments.experiment import Experiment
from steelyard.experiments.sources.source import INSTALLED, DiskSource
from steelyard.results.format.manifest import GAMES, SPECS
from steelyard.verbs.models import models
from steelyard.workers.replay import replay_trials
from steelyard.workers.runner import Runner

MODULES = built_in_games(DiskSource(Path(__file__).parent))
each_game = pytest.mark.parametrize("name", MODULES)


@pytest.fixture(scope="module")
def declared():
    return {model["name"]: model for model in models()}


def choices(model):
    """Return each choice of each parameter once, with the others at their defaults."""
    listed = [(p["name"], p["accepts"]) for p in model["params"] if p["accepts"].startswith("one of ")]
    defaults = {p["name"]: p["default"] for p in model["params"]}
    return [{name: each} for name, text in listed for each in text[7:].split(", ") if each != defaults[name]]


def trials_of(run, cell):
    return concatenate([block.columns for block in run.blocks(cell)])


@each_game
def test_it_plays_the_same_compiled_interpreted_alone_and_in_a_batch(name, declared, project):
    sweeps = [{"name": "batch", "model": name, "trials": 501}]
    sweeps += [
        {"name": json.dumps(keys), "model": name, "trials": 2, "set": keys}
        for keys in choices(declared[name])
    ]
    spec = project.write("spec.toml", tomlkit.dumps({"seed": 11, "sweep": sweeps}))

    with Runner(project.store, engine="local", workers=1) as runner:
        head = runner.run(Experiment.load(spec, trials=2))
        run = runner.run(Experiment.load(spec))  # It reuses trials 0 and 1, and plays the rest in batches.
        assert run.status == "complete", run.manifest.failures
        assert head.manifest.sweeps[0].compiled, head.manifest.sweeps[0].reason
        # A replay is interpreted, and fails if it differs from the stored row.
        (alone,) = replay_trials(runner.engines.local, run, 0, [500])
        assert alone.log and not first_difference(alone.metrics, row_at(trials_of(run, 0), 500))
        for cell in range(1, len(sweeps)):
            assert not replay_trials(runner.engines.local, run, cell, [1])[0].error
        runner.context.reuse = False
        again, other = (runner.run(Experiment.load(spec, trials=20, seed=seed)) for seed in (11, 12))
        # Logs are compared, since at its defaults a game may end the same way however it was dealt.
        pairs = (
            [replay_trials(runner.engines.local, each, 0, [trial])[0].log for each in (again, other)]
            for trial in range(20)
        )
        assert any(ours != theirs for ours, theirs in pairs)
    first, repeated = (trials_of(each, 0) for each in (run, again))
    assert not any(first_difference(row_at(first, trial), row_at(repeated, trial)) for trial in range(20))


@each_game
def test_it_is_documented_and_has_its_specs(name, declared):
    model = declared[name]
    assert model["compiled"] and model["question"].endswith("?") and "Left out:" in model["doc"]
    assert [param["name"] for param in model["params"] if not param["doc"]] == []
    assert model["metrics"]["win"] == "bool"
    for spec in ("tour", "warden" if name == "duel" else name):
        keys = tomllib.loads((INSTALLED[SPECS] / f"{spec}.toml").read_text("utf-8"))
        assert name in {sweep["model"] for sweep in keys["sweep"]}


def test_no_game_imports_numba_or_the_platform():
    for file in INSTALLED[GAMES].rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = getattr(node, "module", None) or node.names[0].name
                ours = module.startswith("steelyard") and module != "steelyard.sims"
                assert not module.startswith("numba") and (
                    not ours or module.startswith("steelyard.sims.games.")
                ), file
