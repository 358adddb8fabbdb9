"""Games that return text, lists and dicts, played from a spec to their summary."""

import csv
import importlib.util
import json
import math
import random
import statistics
import sys

import numpy as np
import pytest

from steelyard.core.errors import GateFailed
from steelyard.experiments.experiment import Experiment
from steelyard.sims.backends.seeds import engine_seeds
from steelyard.verbs.run import resume
from steelyard.workers.runner import Runner
from support.natural_games import FOLDER, write_economy, write_rogue

SPEC = 'trials = 300\n[[sweep]]\nmodel = "game.py:play"\n'
EVERYTHING = """
    import math
    from typing import NamedTuple

    class Hero(NamedTuple):
        hp: int
        bag: tuple

    def play(p, rng):
        late = rng.below(150) == 0
        return {
            "win": rng.chance(0.5),
            "ending": ["a]b", "<b>", "=1+1", "Nob", "nob", "", None][rng.below(7)] if p["n"] else "a]b",
            "gold": [rng.normal(100 * day, 50) for day in range(rng.below(4))],
            "held": ["rare", "rare"] if late and p["n"] else [],
            "spent": {"repair": rng.below(2000), **({"gacha": 0.5} if late else {})},
            "day": math.inf if rng.chance(0.2) else rng.below(5000),
            "hero": Hero(rng.below(9), ("axe",)) if late else None,
            **({"z": 1} if rng.below(150) == 0 else {}),
        }
"""
BANDS = """
vary.n = [0, 1]
band = [
    { metric = "ending[a]b]", low = 0.1 },
    { metric = "gold[*]", stat = "p90", high = 1000 },
    { metric = "day", stat = "median", high = 4000 },
]
"""


def by_name(run, cell=0):
    return {row["metric"]: row for row in run.rows() if row["cell"] == cell}


def play(project, result, spec=""):
    """Run a game that returns the expression `result`, in which `x` is a roll from 0 up to 1."""
    project.write("game.py", f"import math\ndef play(p, rng):\n    x = rng.random()\n    return {result}\n")
    project.write("spec.toml", SPEC + spec)
    return project.run(workers=1)


def imported(name, monkeypatch):
    spec = importlib.util.spec_from_file_location(name, FOLDER / f"{name}.py")
    monkeypatch.setitem(sys.modules, name, module := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(module)
    return module


def bare_loop(game, config, trials):
    results = []
    for seed in engine_seeds(0, 0, trials):
        random.seed(seed)
        results.append(game(config))
    return results


def assert_figures(rows, family, expected):
    """Check a family's rows against each member's values."""
    found = {row["key"]: row for row in rows.values() if row["family"] == family}
    assert found.keys() == expected.keys()
    for key, values in expected.items():
        assert (found[key]["n"], found[key]["max"]) == (len(values), max(values))
        assert found[key]["mean"] == pytest.approx(statistics.fmean(values))
        assert found[key]["sd"] == pytest.approx(statistics.stdev(values))


def test_the_roguelike_agrees_with_a_bare_loop(project, monkeypatch):
    rows = by_name(project.run(write_rogue(project), trials=120, workers=1))
    rogue = imported("rogue", monkeypatch)
    cards, enemies = (
        list(csv.reader((FOLDER / name).read_text().splitlines()))[1:]
        for name in ("cards.csv", "enemies.csv")
    )
    config = rogue.Config(
        [
            rogue.Card(c[0], rogue.Rarity[c[1].upper()], *map(int, c[2:7]), c[7] or None, int(c[8] or 0))
            for c in cards
        ],
        [
            rogue.Enemy(e[0], int(e[1]), list(map(int, e[2].split("|"))), int(e[3]), int(e[4]))
            for e in enemies
        ],
    )
    games = bare_loop(rogue.run, config, 120)
    killers = [game.killed_by for game in games if game.killed_by]
    drafted = {card for game in games for card in game.drafted}
    curves = [game.hp_by_floor for game in games]
    assert_figures(rows, "killed_by", {name: [each == name for each in killers] for name in set(killers)})
    assert_figures(rows, "drafted", {card: [card in game.drafted for game in games] for card in drafted})
    assert_figures(rows, "hp_by_floor", {str(i): [c[i] for c in curves if i < len(c)] for i in range(15)})
    assert [rows[name]["shape"] for name in ("win", "drafted[Anger]")] == [None, "items"]


def test_the_economy_agrees_with_a_bare_loop(project, monkeypatch):
    run = project.run(write_economy(project), trials=60, workers=1)
    economy = imported("economy", monkeypatch)
    players = [("Casual", 0.6, 1.5, 0, 0.3), ("Regular", 0.9, 3, 0.02, 0.6), ("Whale", 0.97, 5, 0.35, 0.05)]
    for cell, player in enumerate(players):
        games = bare_loop(economy.simulate, economy.Config(economy.PlayerType(*player)), 60)
        rows = by_name(run, cell)
        assert_figures(rows, "gold_by_day", {str(i): [g.gold_by_day[i] for g in games] for i in range(60)})
        assert_figures(rows, "sinks", {s.value: [g.sinks.get(s, 0) for g in games] for s in economy.Sink})
        assert_figures(
            rows, "sources", {s.value: [g.sources.get(s, 0) for g in games] for s in economy.Source}
        )
    assert by_name(run, 0)["sources[iap]"]["max"] == 0


def test_rows_are_the_same_however_a_run_is_split_reused_or_resumed(project):
    project.write("game.py", EVERYTHING)
    experiment = Experiment.load(project.write("spec.toml", SPEC + BANDS), trials=1500)
    runs = []
    for engine, workers, shard_rows in (("local", 1, None), ("local", 2, 23), ("ray", 2, 611)):
        with Runner(
            project.store, engine=engine, workers=workers, shard_rows=shard_rows, reuse=False
        ) as runner:
            runs.append(runner.run(experiment))
    project.run(trials=700)
    runs.append(project.run(trials=1500))
    assert runs[-1].manifest.played == 0
    for part in runs[1].manifest.parts[::7]:
        runs[1].folder.remove(part.name)
    runs[1] = resume(runs[1].id, store=project.store, engine="local", workers=1)
    for run in runs:
        assert run.status == "complete" and run.manifest.format == 2
        assert run.rows() == runs[0].rows()
        assert project.trials(run).to_pylist() == project.trials(runs[0]).to_pylist()


def test_members_are_in_the_summary_and_families_in_the_trials(project):
    project.write("game.py", EVERYTHING)
    project.write("spec.toml", SPEC + BANDS)
    run = project.run(trials=1500, workers=1)
    quiet, rows, games = by_name(run, 0), by_name(run, 1), project.trials(run).to_pylist()[1500:]
    endings = [row["key"] for row in rows.values() if row["family"] == "ending"]
    assert endings == ["", "<b>", "=1+1", "a]b", "Nob", "nob"]
    assert (quiet["held[rare]"]["n"], quiet["held[rare]"]["value"]) == (1500, 0)
    assert rows["held[rare]"]["value"] == sum(bool(game["held"]) for game in games) / 1500 > 0
    assert rows["hero.bag[axe]"]["n"] == rows["hero.hp"]["n"] < 30 and "hero" not in rows
    assert [rows[f"gold[{day}]"]["verdict"] for day in range(3)] == ["inside"] * 3
    assert rows["ending[a]b]"]["verdict"] == "inside"

    for name, share, values in (
        ("gold[0]", 0.9, [game["gold"][0] for game in games if game["gold"]]),
        ("day", 0.5, [game["day"] for game in games]),
    ):
        assert rows[name]["value"] == np.quantile(values, share, method="inverted_cdf")
    assert rows["day"]["never"] == sum(game["day"] == math.inf for game in games) / 1500
    assert rows["day"]["mean"] is None

    query = (
        "SELECT avg(coalesce(spent['gacha'], 0)) AS gacha, sum(len(held)) AS held FROM trials WHERE cell = 1"
    )
    assert project.store.sql(query).to_pylist()[0]["gacha"] == pytest.approx(rows["spent[gacha]"]["mean"])
    shapes = project.store.sql("SELECT DISTINCT shape FROM summary ORDER BY 1")["shape"].to_pylist()
    assert shapes == ["breakdown", "category", "items", "series", None]


@pytest.mark.parametrize(
    ("band", "verdict"),
    [("high = 9", "above"), ('stat = "p90", high = 9', "above"), ('stat = "p10", high = 9', "inside")],
)
def test_never_ranks_last(project, band, verdict):
    run = play(project, '{"day": math.inf if x < 0.5 else 3}', f'band = [{{ metric = "day", {band} }}]')
    assert [row["verdict"] for row in run.rows()] == [verdict] and run.manifest.format == 2


def test_a_plain_run_keeps_to_format_1_and_shares_a_store_with_families(project):
    plain = play(project, '{"gold": x, "gold[0]": x}')
    assert plain.manifest.format == 1
    assert [(row["family"], row["never"]) for row in plain.rows()] == [(None, 0)] * 2
    play(project, '{"gold": [1, 2]}')
    query = 'SELECT count(gold) AS lists, count("gold:number") AS numbers, sum(gold[2]) AS second FROM trials'
    assert project.store.sql(query).to_pylist() == [{"lists": 300, "numbers": 300, "second": 600}]
    assert len(project.store.sql("SELECT * FROM summary WHERE family IS NULL")) == 2


def test_a_band_on_a_member_that_no_game_produced_is_pointed_out(project):
    result = '{"killer": "Nob" if x < 0.5 else "Slaver", "hp": [x, x]}'
    run = play(project, result, 'band = [{ metric = "killer[Knob]", high = 0.1 }]')
    assert by_name(run)["killer[Knob]"]["value"] == 0
    assert (
        'Did you mean "killer[Nob]"?' in project.cli("run", "spec.toml", "--check", "--format", "json").stderr
    )
    with pytest.raises(GateFailed, match="no game produced"):
        project.run(strict=True)
    play(project, result, 'band = [{ metric = "hp[2]", high = 0.1 }]')
    with pytest.raises(GateFailed, match=r'Did you mean "hp\[1\]", the last step'):
        project.run(check=True)


def test_text_that_differs_in_every_game_fails_its_cell(project):
    (failure,) = play(project, '{"story": f"rolled {x}"}').manifest.failures
    assert failure.trial == 0
    assert "story" in failure.message and "different in each of 300 games" in failure.message


def test_the_limit_on_members_holds_across_shards(project):
    project.write(
        "game.py", 'def play(p, rng):\n    return {"ids": {rng.below(2**40): 1 for _ in range(100)}}'
    )
    with Runner(project.store, engine="local", workers=1, shard_rows=40) as runner:
        run = runner.run(Experiment.load(project.write("spec.toml", SPEC)))
    (failure,) = run.manifest.failures
    assert failure.trial == 100 and "ids has more than 10,000 different keys" in failure.message
    assert len(run.rows()) == 1


def test_early_stopping_waits_for_members_but_not_for_a_family_that_does_not_apply(project):
    spec = "vary.dies = [false, true]\ntrials = 50_000\nprecision = 0.02"
    run = play(project, '{"ok": True, "killer": "ab"[x < 0.5] if p["dies"] else None}', spec)
    assert [by_name(run, cell)["ok"]["n"] for cell in (0, 1)] == [1000, 8000]


def test_an_outside_engine_sends_the_same_shapes(project):
    project.write(
        "engine.py",
        """
        import json, sys
        for line in sys.stdin:
            for seed in json.loads(line)["seeds"]:
                odd = seed % 2
                metrics = {"end": "ab"[odd], "hp": [5, 4][: 1 + odd], "bag": ["x"] * odd, "gold": {"ad": odd}}
                print(json.dumps({"seed": seed, "metrics": metrics | {"day": 7}}).replace(": 7}", ": 1e999}"))
        """,
    )
    command = json.dumps([sys.executable, "engine.py"])
    project.write(
        "spec.toml", f'trials = 50\n[[sweep]]\nmodel = {{ command = {command}, files = ["engine.py"] }}'
    )
    rows, odd = by_name(project.run(workers=1)), sum(seed % 2 for seed in engine_seeds(0, 0, 50))
    assert {rows[name]["mean"] for name in ("end[b]", "bag[x]", "gold[ad]")} == {odd / 50}
    assert (rows["hp[1]"]["n"], rows["day"]["never"]) == (odd, 1)
