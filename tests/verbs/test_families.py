"""The verbs that play a game again, or describe it, take families too."""

import re

import pytest

import steelyard
from steelyard.core.metrics import CATEGORY, Family, MetricKind, Shape
from steelyard.experiments.planning.bands import assign_bands
from steelyard.experiments.spec import BandSpec
from steelyard.verbs import golden
from steelyard.verbs.replay import replay_cell

GAME = """
    import logging, math, sys
    from typing import NamedTuple
    from steelyard.sims import log

    logging.basicConfig(level=logging.ERROR)
    quiet = logging.getLogger("dice")
    quiet.propagate = False

    class Result(NamedTuple):
        killer: str
        gold: list[float]
        held: list[str]
        spent: dict[str, int]
        turns: int

    def play(p, rng) -> Result:
        print("a door", end=" ")
        print("opens")
        log("rolls")
        logging.info("meets %s", "Nob")
        quiet.debug("hides")
        print("the end", end="", file=sys.stderr)
        return Result("ab"[rng.below(2)], [rng.random(), math.inf], ["=1+1"], {"ad": rng.below(9), "x": 4}, 1)
"""
SPEC = 'trials = 200\n[[sweep]]\nmodel = "game.py:play"\n'


@pytest.fixture
def spec(project):
    project.write("game.py", GAME)
    return project.write("spec.toml", SPEC)


def test_a_replay_shows_what_the_game_prints_and_logs_in_order(project, spec):
    run = project.run(workers=1)
    for trial, game in zip((3, 4), replay_cell(run, 0, [3, 4])):
        assert game.log == ["a door opens", "rolls", "meets Nob", "hides", "the end"]
        assert game.metrics == run.stored_trial(0, trial) and game.metrics["held"] == ["=1+1"]


def test_recorded_games_keep_families_and_only_the_log_lines(project, spec):
    file, recorded = golden.record(spec)
    assert recorded.games[0].log == ["rolls"] and "Infinity" in file.read_text()
    assert golden.check(spec).differences == []
    project.edit("game.py", '"x": 4', '"x": 5')
    assert {each["problem"] for each in golden.check(spec).differences} == {"its spent[x] differs"}
    project.edit("game.py", "math.inf", "7.0")
    found = golden.check(spec).differences[0]
    assert (found["expected"], found["got"]) == ("gold[1] = Infinity", "gold[1] = 7.0")


def test_models_doctor_and_a_dry_run(project, spec):
    (model,) = project.json("models", "game.py:play")
    assert list(model["metrics"].values()) == ["category", "series", "items", "breakdown", "int"]
    project.cli("doctor", "spec.toml")
    assert project.run(dry_run=True).sweeps[0].bytes > 200


def test_a_share_is_judged(project, spec):
    project.write(
        "spec.toml", SPEC + 'band = [{ metric = "spent[*]", stat = "share", low = "40%", high = "60%" }]'
    )
    run = project.run(workers=1)
    rows = [row for row in run.rows() if row["family"] == "spent"]
    ads = project.store.sql("SELECT sum(spent['ad'])::BIGINT AS ads FROM trials")["ads"][0].as_py()
    assert [row["value"] for row in rows] == pytest.approx([ads / (ads + 800), 800 / (ads + 800)])
    assert [(row["stat"], row["verdict"]) for row in rows] == [("share", "inside")] * 2


@pytest.mark.parametrize(
    ("bands", "words"),
    [
        ([{"metric": "gold", "low": 1}], 'Name a member, as "gold[0]", or all, as "gold[*]"'),
        ([{"metric": "gld[3]", "low": 1}], 'Did you mean "gold[3]"?'),
        ([{"metric": "gold[-1]", "low": 1}], "whole numbers from 0"),
        ([{"metric": "turns[1]", "low": 1}], "has no members"),
        ([{"metric": "killer[a]", "low": 40}], 'Write low = "40%"'),
        ([{"metric": "spent[ad]", "stat": "share", "low": 40}], 'Write low = "40%"'),
        ([{"metric": "gold[0]", "stat": "share", "low": 0.4}], "is for a dict of numbers"),
        ([{"metric": "spent[*]", "low": 5}, {"metric": "spent[ad]", "high": 1}], "cannot both hold"),
    ],
)
def test_a_faulty_band_is_refused_with_its_cure(bands, words):
    fields = {
        "killer": CATEGORY,
        "gold": Family(Shape.SERIES, MetricKind.INT),
        "spent": Family(Shape.BREAKDOWN, MetricKind.INT),
        "turns": MetricKind.INT,
    }
    with pytest.raises(ValueError, match=re.escape(words)):
        assign_bands([BandSpec(**band) for band in bands], None, [None], fields)


def test_families_in_a_bucket(project, spec, s3):
    store = steelyard.open_store(s3.new_store())
    run = project.run(store=store, workers=1)
    assert run.rows() == project.run(workers=1).rows()
    query = "SELECT * EXCLUDE (run) FROM trials ORDER BY trial"
    assert store.sql(query).to_pylist() == project.store.sql(query).to_pylist()
