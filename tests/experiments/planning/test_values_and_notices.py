"""Values are read by their parameters, and a sweep says when it is not quite what was written."""

import json

import pytest

from steelyard.core.errors import InputError
from steelyard.experiments.changes.stored import StoredExperiment
from steelyard.experiments.experiment import Experiment
from steelyard.workers.runner import Runner

MODEL = """
from dataclasses import dataclass, field
from typing import Literal

@dataclass
class Hero:
    tag: str = "a"
    speed: float = 1.0

@dataclass
class Params:
    chance: float = 0.5
    level: int = 1
    version: str = "1.0"
    hard: bool = False
    patch: Literal["1.1", "1.10"] = "1.1"
    tags: tuple[str, ...] = ()
    hero: Hero = field(default_factory=Hero)

def play(p: Params, rng):
    return {"win": rng.chance(p.chance)}
"""
SPEC = 'trials = 10\n[tables]\nheroes = "heroes.csv"\n[[sweep]]\nmodel = "model.py:play"\nset.hero = "Ann"\n'


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    with Runner(tmp_path_factory.mktemp("store"), engine="local") as runner:
        yield runner


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("values")
    (folder / "model.py").write_text(MODEL)
    (folder / "heroes.csv").write_text("name,tag,speed\nAnn,x,1.5\n2.10,y,2.5\n")

    def load(lines="", **options):
        (folder / "spec.toml").write_text(SPEC + lines)
        return Experiment.load(folder / "spec.toml", **options)

    return load


@pytest.fixture
def plan(runner, load):
    def plan(lines="", **options):
        experiment = load(lines, **options)
        return runner.planner(experiment.source).plan(experiment)

    return plan


def values(plan, name):
    return [json.loads(cell.params_json)[name] for cell in plan.cells]


@pytest.mark.parametrize(
    "text", ["1.10", "007", "true", "1e3", "1_000", "+5", "0x10", "2024-01-31", "nan", "1 # 2"]
)
def test_text_is_set_as_it_is_spelled(plan, text):
    assert values(plan(set=[f"version={text}"]), "version") == [text]
    assert values(plan(set=f"heroes.Ann.tag={text}"), "hero.tag") == [text]


@pytest.mark.parametrize(
    ("written", "name", "expected"),
    [
        ('version="1.10"', "version", ["1.10"]),
        ("version=[1.10, 1.1, 2, true]", "version", ["1.10", "1.1", "2", "true"]),
        ("tags=[1.10, 2]", "tags", [["1.10", "2"]]),
        ("patch=1.10", "patch", ["1.10"]),
        ("hero=2.10", "hero.tag", ["y"]),
        ("level=007", "level", [7]),
        ("level=1e3", "level", [1000]),
        ("chance=.50", "chance", [0.5]),
        ("chance=30%", "chance", [0.3]),
        ("heroes.Ann.speed=1.10", "hero.speed", [1.1]),
        ("heroes.Ann={ speed = 3 }", "hero.speed", [3]),
        ("hard=TRUE", "hard", [True]),
    ],
)
def test_a_value_is_read_by_its_parameter(plan, written, name, expected):
    assert values(plan(set=written), name) == expected


def test_a_stored_run_keeps_each_value_as_it_was_read(runner, load):
    run = runner.run(load(set=["version=1.10", "chance=0.50"]))
    assert run.manifest.overrides == {"version": "1.10", "chance": 0.5}
    assert runner.run(StoredExperiment(run).experiment).params(0) == run.params(0)


def test_a_number_whose_spelling_is_lost_is_refused_as_text(plan):
    with pytest.raises(InputError, match="Put it in quotes"):
        plan(set={"version": 1.10})


@pytest.mark.parametrize(("axis", "name"), [("chance", "chance"), ('"heroes.Ann.speed"', "hero.speed")])
def test_a_sample_spreads_over_the_whole_bounds_of_a_decimal(plan, axis, name):
    found = plan(f"sample = 8\nvary.{axis} = {{ from = 0, to = 1 }}")
    assert [int(value * 8) for value in values(found, name)] == list(range(8))
    assert found.notices == []


@pytest.mark.parametrize(
    ("lines", "notice"),
    [
        (
            "sample = 8\nvary.level = { from = 0, to = 1 }",
            "sample gives 2 of the 8 cells asked for: its axes",
        ),
        ("sample = 8\nvary.chance = { from = 0, to = 1, step = 1 }", "sample gives 2 of the 8 cells"),
        (
            "sample = 3\nvary.level = [1, 2, 3]\nexclude = [{ level = 2 }]",
            "2 of the 3 cells asked for: `exclude`",
        ),
        ("vary.chance = { from = 0.1, to = 0.5, step = 0.15 }", "end at 0.4, so 0.5 is not reached"),
        ("vary.level = { from = 100, to = 1, step = -30 }", "end at 10, so 1 is not reached"),
    ],
)
def test_a_sweep_that_falls_short_says_so(plan, lines, notice):
    (said,) = plan(lines).notices
    assert notice in said


def test_a_range_that_reaches_its_end_has_no_notice(plan):
    assert plan("vary.chance = { from = 0.1, to = 0.7, step = 0.15 }").notices == []
