from pathlib import Path

import pytest

import steelyard
from steelyard.core.errors import InputError
from steelyard.results.analysis.tuning import load_tuning
from steelyard.results.reports.formats.terminal import render
from steelyard.results.reports.search.tune import tune_report
from support.duels import ROSTER, write_duels
from support.exact_duel import ENEMIES, HEROES, exact_duel
from support.exact_pvp import exact_field

WITCH_HP = '"heroes.Witch.hp" = { from = 20, to = 60 }\n'
CURVE = """
    from typing import NamedTuple
    from steelyard.sims import model

    class Dials(NamedTuple):
        x: float = 0.0
        y: int = 0
        z: int = 0

    class Outcome(NamedTuple):
        height: float

    def check(p):
        if p.x == 2:
            raise ValueError("not 2")

    @model(check=check, compile=False)
    def play(p: Dials, rng) -> Outcome:
        return Outcome(float({formula}))
"""


def band(low, high, where='enemy = "Warden"'):
    return f'[[sweep.band]]\nmetric = "win"\nlow = {low}\nhigh = {high}\nwhere = {{ {where} }}\n'


def tune(project, spec="spec.toml", **options):
    path = project.folder / spec if spec.endswith(".toml") else spec
    return steelyard.tune(path, store=project.store_path, engine="local", **options)


def tune_curve(project, formula, low, high, knobs):
    project.write("curve.py", CURVE.format(formula=formula))
    sweep = f'model = "curve.py:play"\nband = {{ metric = "height", low = {low}, high = {high} }}'
    project.write("spec.toml", f"trials = 5\n[[sweep]]\n{sweep}\n[tune]\n{knobs}")
    return tune(project)


@pytest.mark.parametrize(("seed", "trials"), [(1, None), (2, 10_000), (3, 10_000), (4, 2000)])
def test_the_witch_needs_34_hit_points(project, seed, trials):
    safe = [hp for hp in range(20, 61) if 0.3 <= exact_duel((hp, 85, 3, 8), ENEMIES["Warden"])[0] <= 0.6]
    result = tune(project, "warden", seed=seed, trials=trials)
    assert (result.found, result.changes) == (True, {"heroes.Witch.hp": 34})
    assert result.safe == {"heroes.Witch.hp": [safe[0], safe[-1]]}
    confirming, *searches = project.store.runs()
    assert confirming.id == result.run
    assert {run.manifest.seed for run in searches if run.manifest.name != "warden"} == {seed}
    assert confirming.manifest.seed != seed
    assert load_tuning(confirming) == result


def test_the_command_writes_the_answer_and_the_spec_then_passes(project):
    write_duels(project, ROSTER + band(0.3, 0.6) + "[tune]\n" + WITCH_HP)
    before = (project.folder / "heroes.csv").read_bytes()
    result = project.json("tune", "spec.toml", "--write")
    assert {row["verdict"] for row in result["rows"]} == {"inside"}
    assert (project.folder / "heroes.csv").read_bytes() == before.replace(b"Witch,24", b"Witch,34")
    project.run(check=True)
    again = tune(project)
    assert (again.found, again.changes, again.safe) == (True, {}, result["safe"])


def test_six_knobs_bring_three_heroes_into_a_narrow_band(project):
    knobs = "".join(
        f'"heroes.{name}.hp" = {{ from = 20, to = 60 }}\n'
        f'"heroes.{name}.hit" = {{ from = 50, to = 100, step = 5 }}\n'
        for name in HEROES
    )
    write_duels(project, ROSTER + band(0.45, 0.55) + "[tune]\n" + knobs)
    result = tune(project)
    print(result.changes, result.candidates, len(project.store.runs()))
    for name, (hp, hit, *damage) in HEROES.items():
        hero = (result.changes.get(f"heroes.{name}.hp", hp), result.changes.get(f"heroes.{name}.hit", hit))
        assert 0.45 <= exact_duel((*hero, *damage), ENEMIES["Warden"])[0] <= 0.55
    assert len(result.changes) == 2  # The Barbarian is inside already, and each other hero needs one knob.


def test_an_answer_that_needs_four_knobs_at_once(project):
    """No hero can reach the band alone, and the Warden's weakening takes the Barbarian out of it."""
    ranges = {"heroes.Barbarian.hp": (25, 40), "heroes.Amazon.hp": (30, 45), "heroes.Witch.hp": (24, 32)}
    ranges["enemies.Warden.hp"] = (40, 54)
    knobs = "".join(f'"{name}" = {{ from = {low}, to = {high} }}\n' for name, (low, high) in ranges.items())
    write_duels(project, ROSTER + band(0.45, 0.55) + "[tune]\n" + knobs)
    result = tune(project)
    print(result.changes, result.candidates, len(project.store.runs()))
    values = {knob["knob"]: knob["value"] for knob in result.knobs}
    warden = (values["enemies.Warden.hp"], *ENEMIES["Warden"][1:])
    assert result.found
    for name, hero in HEROES.items():
        assert 0.45 <= exact_duel((values[f"heroes.{name}.hp"], *hero[1:]), warden)[0] <= 0.55


def test_an_impossible_band_gets_no_answer(project):
    write_duels(project, ROSTER + band(0.99, 1, 'hero = "Witch", enemy = "Warden"') + "[tune]\n" + WITCH_HP)
    before = (project.folder / "heroes.csv").read_bytes()
    done = project.cli("tune", "spec.toml", "--write", code=1)
    assert "No answer: no legal value" in done.stdout
    assert "Nearest miss: heroes.Witch.hp = 60" in done.stdout
    assert "Out of reach: win 99-100% (hero = Witch, enemy = Warden)" in done.stdout
    assert (project.folder / "heroes.csv").read_bytes() == before


def test_bands_that_conflict_are_named(project):
    bands = band(0.4, 0.6, 'hero = "Witch", enemy = ["Golem", "Warden"]')
    write_duels(
        project, ROSTER + bands + band(0.3, 0.6, 'hero = "Amazon", enemy = "Warden"') + "[tune]\n" + WITCH_HP
    )
    result = tune(project)
    assert (result.found, result.changes, result.safe) == (False, {}, {})
    (conflict,) = result.conflicts
    assert [result.bands[i]["labels"]["hero"] for i in conflict] == ["Witch", "Witch"]
    assert "These bands conflict" in render(tune_report(result))


def test_a_metric_that_rises_and_falls_and_a_value_that_the_model_refuses(project):
    result = tune_curve(project, "10 - abs(p.x - 6)", 6, 7.5, "x = { from = 0, to = 12, step = 0.5 }")
    assert (result.changes, result.safe) == ({"x": 2.5}, {"x": [2.5, 3.5]})
    assert any("8.5 to 10.0" in note for note in result.notes)


def test_a_long_range_is_narrowed_down_to_its_exact_edges(project):
    result = tune_curve(project, "p.y", 123_457, 123_999, "y = { from = 0, to = 1_000_000 }")
    assert (result.changes, result.safe) == ({"y": 123_457}, {"y": [123_457, 123_999]})


def test_two_knobs_that_do_nothing_alone(project):
    result = tune_curve(project, "p.y * p.z", 12, 12, "y = { from = 0, to = 9 }\nz = [0, 1, 2, 3, 5]")
    assert result.changes in ({"y": 4, "z": 3}, {"y": 6, "z": 2})


def test_a_candidate_whose_game_crashes_is_ruled_out(project):
    result = tune_curve(project, "p.y + 0 / (p.y - 3)", 3, 5, "y = { from = 0, to = 6 }")
    assert result.changes == {"y": 4}
    assert any("ZeroDivisionError" in note for note in result.notes)


def test_an_answer_that_holds_only_on_the_seed_of_the_search_is_not_given(project):
    """With y = 2 the game passes on the dice of seed 0, and on no others."""
    project.write("curve.py", CURVE.format(formula="rng.random()"))
    project.write("spec.toml", 'trials = 2\n[[sweep]]\nmodel = "curve.py:play"')
    draws = project.trials(project.run())["height"].to_pylist()
    project.write("curve.py", CURVE.format(formula=f"p.y > 3 or (p.y == 2 and rng.random() in {draws})"))
    sweep = 'model = "curve.py:play"\nband = { metric = "height", low = 0.9 }'
    project.write("spec.toml", f"trials = 2\n[[sweep]]\n{sweep}\n[tune]\ny = {{ from = 0, to = 6 }}")
    result = tune(project)
    assert (result.changes, result.safe) == ({"y": 4}, {"y": [4, 6]})
    assert result.curve[2]["verdict"] == "unconfirmed"


def test_a_band_against_the_field_is_tuned_for(project):
    specs = Path(__file__).parents[2] / "experiments/specs"
    with open(f"{specs}/pvp.py", encoding="utf-8") as file:
        project.write("pvp.py", file.read())
    project.write("units.csv", "name,hp\nA,60\nB,60\nC,45\n")
    with open(f"{specs}/pvp.toml", encoding="utf-8") as file:
        project.write("spec.toml", file.read().replace("Squire", "C"))
    unit = {"hp": 60, "strikes": 1, "hit": 80, "min": 6, "max": 12, "armor": 0, "dodge": 0}
    safe = [hp for hp in range(50, 91) if abs(exact_field([unit, unit, unit | {"hp": hp}])[2] - 0.5) <= 0.05]
    assert tune(project, trials=2000).safe == {"units.C.hp": [safe[0], safe[-1]]}


@pytest.mark.parametrize(
    ("knobs", "message"),
    [
        ("", "has no knob to tune"),
        ('"heroes.Wich.hp" = { from = 1, to = 9 }', 'Did you mean "Witch"'),
        ('"hero.hpp" = { from = 1, to = 9 }', 'Did you mean "hero.hp"'),
        ('"hero.hp" = { from = 1, to = 9 }', 'differs from cell to cell.*"heroes.Amazon.hp"'),
        ('"heroes.Witch.hit" = { from = 50, to = 120 }', "from 0 to 100"),
        ('"heroes.Witch.hp" = { from = 20, to = 30, step = 0.5 }', "whole number"),
        ('"heroes.Witch.hp" = 34', "give its legal values"),
        ('"heroes.Witch.name" = { from = 1, to = 9 }', "would change nothing"),
        (WITCH_HP + '"hero.hp" = { from = 1, to = 9 }', "set the same parameter"),
    ],
)
def test_bad_knobs_are_refused_before_any_game(project, knobs, message):
    write_duels(project, ROSTER + band(0.3, 0.6) + "[tune]\n" + knobs)
    with pytest.raises(InputError, match=message):
        tune(project)
    assert project.store.runs() == []


def test_a_spec_with_no_band_and_writing_to_a_shipped_spec_are_refused(project):
    write_duels(project, ROSTER + "[tune]\n" + WITCH_HP)
    with pytest.raises(InputError, match="no band to tune for"):
        tune(project)
    with pytest.raises(InputError, match="shipped spec"):
        tune(project, "warden", write=True)
