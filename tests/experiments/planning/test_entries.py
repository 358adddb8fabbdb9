"""Names that reach into dicts and lists, and the knobs that `*` and `within` make."""

import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steelyard.core.errors import InputError
from steelyard.experiments.changes.knobs import read_knobs
from steelyard.experiments.changes.write_back import plan_edits
from steelyard.experiments.dotted_keys import join_dotted_names
from steelyard.experiments.experiment import Experiment
from steelyard.experiments.planning.entries import entry_at, find_path, leaves, with_entry
from steelyard.verbs.compare import compare
from steelyard.verbs.what_if import adjustables_of
from steelyard.workers.runner import Runner
from support.project import Project

GAME = """
    from dataclasses import dataclass, field
    from enum import Enum
    from typing import Annotated

    from steelyard.sims import Range

    class Sink(Enum):
        REPAIR = "repair"
        REFILL = "refill"

    @dataclass
    class Card:
        name: str
        damage: Annotated[int, Range(0, 110)] = 6

    @dataclass
    class Shop:
        prices: dict = field(default_factory=lambda: {"gacha": 900, "refill": 250})
        rewards: list[int] = field(default_factory=lambda: [50, 60, 2])
        packs: dict[float, float] = field(default_factory=lambda: {0.99: 0.5, 4.99: 1.17})
        sinks: dict[Sink, int] = field(default_factory=lambda: {Sink.REPAIR: 1, Sink.REFILL: 2})
        bosses: dict = field(default_factory=lambda: {"first": Card("Nob", 9)})
        deck: list[Card] = field(default_factory=lambda: [Card("Strike"), Card("Bash", 8)])
        extras: dict | None = None

    def play(p: Shop):
        return {
            "cost": sum(p.prices.values()) + sum(p.rewards),
            "rest": p.packs[4.99] + p.sinks[Sink.REFILL] + p.bosses["first"].damage + p.deck[1].damage,
        }
"""
SWEEP = 'trials = 2\ntables.cards = "cards.csv"\n[[sweep]]\nmodel = "game.py:play"\n'
WITH_CARDS = SWEEP + 'set.deck = { table = "cards" }\n'


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop"))
    project.write("game.py", GAME)
    project.write("cards.csv", "name,Damage\nStrike,40\nBash,100\nWait,0\n")
    return project


@pytest.fixture(scope="module")
def plan(shop):
    with Runner(shop.store_path) as runner:

        def make(text, **options):
            experiment = Experiment.load(shop.write("spec.toml", text), **options)
            return experiment, runner.planner(experiment.source).plan(experiment)

        yield make


def values(planned, name):
    return [json.loads(cell.params_json)[name] for cell in planned[1].cells]


@pytest.mark.parametrize(
    ("written", "prices"),
    [
        ('set."prices.gacha" = 5', [{"gacha": 5, "refill": 250}]),
        ("set.prices.gacha = 5", [{"gacha": 5, "refill": 250}]),
        ("[sweep.set]\nprices . 'gacha' = 5 # a.b = 1", [{"gacha": 5, "refill": 250}]),
        ("set.prices = { gacha = 5 }", [{"gacha": 5}]),
        ("[sweep.set.prices]\ngacha = 5", [{"gacha": 5}]),
        ('set = { "prices.a" = 2, prices = { a = 1, b = 1 } }', [{"a": 2, "b": 1}]),
        ("vary.prices.gacha = { from = 1, to = 2 }", [{"gacha": g, "refill": 250} for g in (1, 2)]),
        ("vary.prices.gacha = [1, 2]\nexclude = [{ prices.gacha = 1 }]", [{"gacha": 2, "refill": 250}]),
    ],
)
def test_a_dotted_name_sets_one_entry_and_braces_set_the_whole(plan, written, prices):
    assert values(plan(SWEEP + written), "prices") == prices


def test_the_command_line_reaches_entries_and_replaces_their_axis(plan):
    planned = plan(SWEEP + 'vary."rewards.1" = [1, 2, 3]', set=["rewards.1=[7, 8]", "packs.0.99=30%"])
    assert values(planned, "rewards") == [[50, 7, 2], [50, 8, 2]]
    assert [cell.labels for cell in planned[1].cells] == [{"rewards.1": 7}, {"rewards.1": 8}]
    assert values(planned, "packs")[0] == {"0.99": 0.3, "4.99": 1.17}
    assert values(plan(SWEEP + "set.extras.a.b = 1\nset.extras.c = 2"), "extras") == [{"a": {"b": 1}, "c": 2}]


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("set.prices.gatcha = 5", 'prices has no entry "gatcha". Did you mean "gacha"'),
        (
            "set.rewards.3 = 5",
            'rewards has 3 values, and none is "3". Name one from "rewards.0" to "rewards.2"',
        ),
        ("set.rewards.0 = 0.5", "expected a whole number"),
        ('set.prices.gacha = "dear"', "expected a number"),
        ("set.prices.gacha.low = 1", "prices.gacha is 900"),
        ("set.deck.Bash.damage = 111", "from 0 to 110"),
        ("set.deck.Bash = 1", '"deck.Bash.damage"'),
        ("[tune]\nprices = [1, 2]", 'all as "prices.\\*"'),
        ('[tune]\n"price.*" = [1, 2]', 'Did you mean "prices.\\*"'),
        ('[tune]\n"cards.*.dmg" = [1, 2]', 'no column "dmg"'),
        ('[tune]\n"cards.*.damage" = [1, 2]', "would change nothing"),
        ("[tune]\nprices.gacha = { within = 25 }", 'such as "25%"'),
        ('[tune]\nprices.gacha = { withn = "5%" }', 'Did you mean "within"'),
        ('[tune]\nrewards.2 = { within = "25%" }', "no other value lies so near"),
    ],
)
def test_bad_names_get_the_cure(plan, written, message):
    def read():
        experiment, planned = plan(SWEEP + written)
        read_knobs(experiment, planned.sweep_plans)

    with pytest.raises(InputError, match=message):
        read()


def test_a_star_and_within_give_each_number_its_own_range(plan):
    knobs = '"cards.*.damage" = { within = "25%" }\n"packs.*" = { within = 0.1 }\n"packs.0.99" = [0.5, 0.7]\n'
    experiment, planned = plan(WITH_CARDS + f'[tune]\n{knobs}prices.gacha = {{ within = "25%" }}')
    found = {k.name: (k.at(0), k.at(k.size - 1), k.size) for k in read_knobs(experiment, planned.sweep_plans)}
    assert found == {
        "cards.Strike.Damage": (30, 50, 21),
        "cards.Bash.Damage": (75, 110, 36),
        "cards.Wait.Damage": (0, 0, 1),
        "packs.0.99": (0.5, 0.7, 2),
        "packs.4.99": (1.06, 1.28, 23),
        "prices.gacha": (680, 1120, 45),
    }


@pytest.mark.parametrize(
    ("before", "knob", "after"),
    [
        ("", "prices.gacha", 'set."prices.gacha" = 7\n'),
        ("set.prices.gacha = 1\n", "prices.gacha", "set.prices.gacha = 7\n"),
        ("set.prices = { gacha = 1, b = 2 }\n", "prices.gacha", "set.prices = { gacha = 7, b = 2 }\n"),
        ("set.rewards = [1,  2, 3] # days\n", "rewards.1", "set.rewards = [1,  7, 3] # days\n"),
        ("set.rewards = [\n  1,\n  2,\n]\n", "rewards.1", "set.rewards = [\n  1,\n  7,\n]\n"),
    ],
)
def test_an_entry_is_written_back_where_it_stands(plan, before, knob, after):
    start = f'tune."{knob}" = [1, 7]\n{SWEEP}'
    experiment, planned = plan(start + before)
    (moved,) = read_knobs(experiment, planned.sweep_plans)
    edits = plan_edits(experiment, planned, [(moved, 7)], {"play": []})
    assert [data.decode() for data in edits.files.values()] == [start + after]


def test_an_entry_that_a_table_gives_is_written_to_the_table(plan):
    experiment, planned = plan(WITH_CARDS + '[tune]\n"deck.Bash.damage" = [7]')
    (moved,) = read_knobs(experiment, planned.sweep_plans)
    edits = plan_edits(experiment, planned, [(moved, 7)], {"play": []})
    assert list(edits.files.values()) == [b"name,Damage\nStrike,40\nBash,7\nWait,0\n"]


@pytest.mark.slow
def test_the_game_gets_its_own_types_and_each_entry_gets_its_blame(shop):
    entries = (
        'set.packs."4.99" = 2\nset.sinks.refill = 30\nset.bosses.first.damage = 400\nset.deck.1.damage = 5\n'
    )
    shop.write("played.toml", SWEEP + entries + "set.prices = { a = 1, b = 2 }\nset.rewards = [1, 2, 3]")
    shop.commit()
    run = shop.run("played.toml", workers=1)
    assert {row["metric"]: row["mean"] for row in run.rows()} == {"cost": 9, "rest": 437}
    offered = adjustables_of(run)
    assert [offered[name].now for name in ("prices.b", "rewards.2", "sinks.refill")] == ["2", "3", "30"]
    shop.write(
        "played.toml", SWEEP + entries + "set.prices = { a = 11, c = 2 }\nset.rewards = [1, 102, 1003]"
    )
    found = compare(shop.folder / "played.toml", "HEAD", blame=True, store=shop.store_path, workers=1)
    assert {row["edit"].removeprefix("play.set."): row["delta"] for row in found.blame if row["delta"]} == {
        "prices.a 1 -> 11": 10,
        "prices.b 2 -> (none)": -2,
        "prices.c (none) -> 2": 2,
        "rewards.1 2 -> 102": 100,
        "rewards.2 3 -> 1003": 1000,
    }


KEYS = st.text("ab1", min_size=1, max_size=2)
NESTED = st.recursive(
    st.integers(), lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=8
)


@given(NESTED)
def test_every_entry_is_found_by_its_name_and_replaced_alone(value):
    for name, path, entry in leaves("x", value):
        assert find_path("x", value, name) == path
        changed = with_entry(value, path, "new")
        assert (entry_at(value, path), entry_at(changed, path)) == (entry, "new")
        assert sum(a != b for a, b in zip(leaves("x", value), leaves("x", changed))) == 1


@given(st.text("a.='\"#\\ \n", max_size=12))
def test_dots_in_text_and_comments_are_no_keys(text):
    spec = f"[[sweep]]\nset.a = {json.dumps(text)} # {text!r}\nset.b = '''x.y = 1\n'''\nset.c = [1.5, 2.5]"
    assert join_dotted_names(tomllib.loads(spec), spec) == tomllib.loads(spec)
