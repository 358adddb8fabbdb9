"""From a spec to its cells, and what is refused on the way."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steelyard.core.errors import InputError
from steelyard.experiments.experiment import Experiment
from steelyard.experiments.planning.axes import NumberRange
from steelyard.experiments.sources.source import INSTALLED
from steelyard.results.format.manifest import SPECS
from steelyard.workers.runner import Runner

TABLES = '[tables]\nheroes = "heroes.csv"\nenemies = "enemies.csv"\n'
DUEL = TABLES + '[[sweep]]\nmodel = "duel"\n'
STARTUP = '[[sweep]]\nmodel = "startup"\n'
BAND = DUEL + '[sweep.vary]\nenemy = { table = "enemies" }\n[[sweep.band]]\n'


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plans")
    for table in ("heroes.csv", "enemies.csv"):
        shutil.copy(INSTALLED[SPECS] / table, folder)
    with Runner(folder / "store") as runner:

        def make(text, **options):
            (folder / "spec.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
            experiment = Experiment.load(folder / "spec.toml", **options)
            return runner.planner(experiment.source).plan(experiment)

        yield make


def values(plan, name):
    return [json.loads(cell.params_json)[name] for cell in plan.cells]


def keys(plan):
    return [cell.key for cell in plan.cells]


def labels(plan):
    return [cell.labels for cell in plan.cells]


def test_later_wins(plan):
    spec = (
        DUEL + "[sweep.set]\nhero.hit = 11\nhero.min = 1\n"
        '[sweep.vary]\nhero = { table = "heroes" }\n"hero.min" = [2]\n'
    )
    (witch,) = [json.loads(cell.params_json) for cell in plan(spec, set=["hero=Witch", "hero.max=20"]).cells]
    assert [witch[name] for name in ("max_turns", "hero.hp", "hero.hit", "hero.min", "hero.max")] == [
        1000,
        24,
        11,
        2,
        20,
    ]


def test_a_table_value_can_stand_wherever_a_parameter_does(plan):
    roster = '[sweep.vary]\nhero = { table = "heroes" }\n'
    assert values(plan(DUEL + '[sweep.set]\n"heroes.Witch.hp" = 36\n' + roster), "hero.hp") == [40, 40, 36]
    assert values(plan(DUEL + roster, set={"heroes.witch.HP": 30}), "hero.hp") == [40, 40, 30]
    varied = plan(DUEL + roster + "heroes.Witch.hp = [1, 2]\n")
    assert values(varied, "hero.hp") == [40, 40, 40, 40, 1, 2]
    assert len(set(keys(varied))) == 4


def test_ranges_step_in_decimal(plan):
    made = plan(STARTUP + "[sweep.vary]\ngrowth = { from = 0.2, to = 0.3, step = 0.025 }")
    assert values(made, "growth") == [0.2, 0.225, 0.25, 0.275, 0.3]


@given(st.integers(-999, 999), st.integers(-50, 50).filter(bool), st.integers(0, 200))
def test_a_range_includes_both_ends(first, step, count):
    steps = NumberRange.read({"from": first / 100, "to": (first + step * count) / 100, "step": step / 100})
    assert [steps[i] for i in range(steps.size)] == [(first + step * i) / 100 for i in range(count + 1)]


def test_listed_cells_are_crossed_with_the_axes_and_some_excluded(plan):
    listed = 'cells = [{ hero = "Witch" }, { hero = "Amazon", max_turns = 5 }, { hero = "Witch" }]\n'
    made = plan(
        DUEL + listed + 'exclude = [{ hero = "Witch", enemy.hp = 2 }]\n[sweep.vary]\nenemy.hp = [1, 2]'
    )
    assert labels(made) == [
        {"hero": "Witch", "enemy.hp": 1},
        {"hero": "Amazon", "max_turns": 5, "enemy.hp": 1},
        {"hero": "Amazon", "max_turns": 5, "enemy.hp": 2},
    ]


def test_a_sample_uses_every_slice_of_every_axis(plan):
    axes = "[sweep.vary]\nmax_months = { from = 1, to = 100_000 }\ngrowth = { from = 0.0, to = 1.0 }\n"
    made = plan(STARTUP + "sample = 50\n" + axes)
    assert sorted((months - 1) // 2000 for months in values(made, "max_months")) == list(range(50))
    assert sorted(int(growth * 50) for growth in values(made, "growth")) == list(range(50))


def test_set_replaces_an_axis_and_spares_its_bands(plan):
    spec = BAND + 'metric = "win"\nlow = "30%"\nwhere = { enemy = "Warden" }'
    assert [cell.bands for cell in plan(spec).cells][2:] == [(), (("win", "mean", 0.3, None, False),)]
    assert labels(plan(spec, set=['enemy=["Rat", "Wolf"]'])) == [{"enemy": "Rat"}, {"enemy": "Wolf"}]


def test_a_string_is_one_value(plan):
    assert values(plan('[[sweep]]\nmodel = "flood"\n[sweep.vary]\npolicy = "random"'), "policy") == ["random"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_spec_as_windows_saves_it(plan, encoding):
    text = 'name = "f\N{LATIN SMALL LETTER E WITH ACUTE}e"\n' + DUEL
    made = plan(text.replace("\n", "\r\n").encode(encoding))
    assert (made.manifest.name, keys(made)) == ("f\N{LATIN SMALL LETTER E WITH ACUTE}e", keys(plan(text)))


def test_keys_depend_on_values_and_never_on_wording(plan):
    by_row = plan(DUEL + 'name = "other"\n[sweep.vary]\nhero = { table = "heroes", rows = ["Barbarian"] }')
    assert keys(by_row) == keys(plan(DUEL)) != keys(plan(DUEL, seed=1))


HUGE = "".join(f"hero.{name} = {{ from = 1, to = 1000 }}\n" for name in ("hp", "min", "max"))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[[sweep]\n", ["line 1", "TOML"]),
        ("", ["no sweep"]),
        ("trails = 5\n" + DUEL, ["trails", '"trials"']),
        ("trials = 0\n" + DUEL, ["trials", "at least 1"]),
        ('trials = "many"\n' + DUEL, ["trials", "whole number"]),
        ('trials = "200"\n' + DUEL, ["trials", "quotes"]),
        ("trials\N{NO-BREAK SPACE}= 200\n" + DUEL, ["line 1", "special space"]),
        (DUEL + "seed = 3", ["seed", "top of the file"]),
        ('[[sweep]]\nmodel = "dule"', ["dule", '"duel"']),
        ('[[sweep]]\nmodel = "gone.py:play"', ["gone.py", "does not exist"]),
        ('[[sweep]]\nmodel = { comand = ["x"] }', ["comand", '"command"']),
        (DUEL + DUEL.removeprefix(TABLES), ["two sweeps", "name"]),
        (DUEL + "[sweep.set]\nhero.hpp = 1", ["hero.hpp", '"hero.hp"']),
        (DUEL + '[sweep.set]\nhero.hp = "40"', ["hero.hp", "quotes"]),
        (DUEL + "[sweep.set]\nhero.hp = 4.5", ["hero.hp", "whole number"]),
        (DUEL + "[sweep.set]\nhero.hp = true", ["hero.hp", "whole number"]),
        (DUEL + "[sweep.set]\nhero.hit = 101", ["hero.hit", "0 to 100"]),
        (DUEL + '[sweep.set]\nhero.hit = "85%"', ["hero.hit", "percent sign"]),
        (STARTUP + "[sweep.set]\ngrowth = nan", ["growth", "number"]),
        (DUEL + "[sweep.vary]\nhero.min = [1, 10]", ["hero.min = 10", "above hero.max"]),
        (DUEL + "[sweep.vary]\nhero.hp = []", ["hero.hp", "empty"]),
        (DUEL + "[sweep.vary]\nhero.hp = [1, 1]", ["hero.hp", "twice"]),
        (DUEL + "[sweep.vary]\nhero.hp = { from = 1, to = 5, step = 0 }", ["hero.hp", "step is 0"]),
        (DUEL + "[sweep.vary]\nhero.hp = { from = 5, to = 1, step = 1 }", ["hero.hp", "empty"]),
        (DUEL + "[sweep.vary]\nhero.hp = { from = 1, to = 5, stpe = 2 }", ["stpe", '"step"']),
        (DUEL + '[sweep.vary]\nhero = { table = "heroes" }\nhero.hit = [1]', ["line 8", '"hero.hit"']),
        (DUEL + '[sweep.vary]\nheor = { table = "heroes" }', ["heor", '"hero"']),
        (DUEL + '[sweep.vary]\nhero = { table = "heros" }', ["heros", '"heroes"']),
        (DUEL + '[sweep.vary]\nhero = { table = "heroes", rows = ["Wich"] }', ["Wich", '"Witch"']),
        (DUEL + '[sweep.set]\n"heroes.Witch.hp" = 3', ["heroes.Witch.hp", "change nothing"]),
        (DUEL + "[sweep.vary]\n" + HUGE, ["1,000,000,000 cells", "sample"]),
        (DUEL.replace("heroes =", "hero ="), ['"hero"', "Rename"]),
        (DUEL.replace("heroes.csv", "heros.csv"), ["heros.csv", '"heroes.csv"']),
        (BAND + 'metric = "wins"\nlow = 0.3', ["band 1", '"win"']),
        (BAND + 'metric = "win"\nlow = 0.6\nhigh = 0.3', ["band 1", "above high"]),
        (BAND + 'metric = "win"\nlow = 30\nhigh = 60', ["band 1", '"30%"']),
        (BAND + 'metric = "win"\nlow = 30%', ["line 10", '"30%"']),
        (BAND + 'metric = "turns"\nlow = 3\nstat = "90"', ["stat", '"p90"']),
        (BAND + 'metric = "win"\nlow = 0.3\nwhere = { enemy = ["Rat", "Wardn"] }', ["where", '"Warden"']),
        (BAND + 'metric = "win"\nlow = 0.3\nwhere = { enmy = "Rat" }', ["where", '"enemy"']),
    ],
)
def test_bad_input_names_the_file_the_place_and_the_cure(plan, text, said):
    with pytest.raises(InputError) as refusal:
        plan(text)
    assert all(words in str(refusal.value) for words in ["spec.toml", *said]), refusal.value


@pytest.mark.parametrize("written", ["hero.hpp=3", "hero.hp", "hero.hp=lots", "heroes.Wich.hp=3"])
def test_a_bad_override_is_refused(plan, written):
    with pytest.raises(InputError, match=written.partition("=")[0].replace("heroes.Wich.hp", "Wich")):
        plan(DUEL, set=[written])
