"""Every shipped spec plans, and its recorded games still play the same, line for line."""

from pathlib import Path

import pytest

from steelyard.experiments.catalog import shipped_specs
from steelyard.experiments.experiment import Experiment
from steelyard.experiments.sources.source import DiskSource
from steelyard.verbs import golden
from steelyard.workers.runner import Runner
from support.catalog import GAME_NAMES

SPECS = [name for name in shipped_specs(DiskSource(Path(__file__).parent)) if name != "tour"]


@pytest.mark.parametrize("name", SPECS)
def test_its_recorded_games(name):
    checked = golden.check(name)
    assert checked.games and checked.differences == [], f"if that is meant: steelyard golden record {name}"


def test_the_tour_plays_every_game_and_ten_million_trials(tmp_path):
    tour = Experiment.load("tour")
    with Runner(tmp_path, engine="local", workers=1) as runner:
        manifest = runner.planner(tour.source).plan(tour).manifest
    assert {sweep.model.name for sweep in manifest.sweeps} == GAME_NAMES
    assert manifest.planned >= 10_000_000
