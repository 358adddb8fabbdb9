"""The axes that choose, leave out and add rows; lists of rows; links between tables; geometric ranges."""

import json
import sys

import pytest

from steelyard.core.errors import InputError
from steelyard.experiments.changes.knobs import read_knobs
from steelyard.experiments.experiment import Experiment
from steelyard.workers.runner import Runner
from support.project import Project

GAME = """
    from dataclasses import dataclass, field

    @dataclass
    class Weapon:
        damage: int = 1

    @dataclass
    class Unit:
        name: str
        hp: int
        weapon: Weapon = field(default_factory=Weapon)

    @dataclass
    class Squad:
        members: list[Unit] = field(default_factory=list)
        morale: int = 0

    @dataclass
    class Setup:
        team: list[Unit] = field(default_factory=list)
        foes: list[Unit] = field(default_factory=list)
        pair: tuple[Unit, Unit] | None = None
        squad: Squad = field(default_factory=Squad)
        names: list[str] = field(default_factory=list)
        copies: dict = field(default_factory=lambda: {"Mage": 2})
        price: int = 1
        odds: float = 0.5

    def play(p: Setup) -> bool:
        return True
"""
TABLES = """
[tables]
units = { path = "units.csv", links = { weapon = "weapons" } }
weapons = "weapons.csv"
squads = { path = "squads.csv", links = { members = "units" } }
many = "many.csv"
kin = "kin.csv"
[[sweep]]
"""
PYTHON = TABLES + 'model = "game.py:play"\n'
ENGINE = TABLES + f'model = {{ command = [{json.dumps(sys.executable)}, "engine.py"] }}\n'


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("lists"))
    project.write("game.py", GAME)
    project.write("engine.py", "")
    project.write(
        "units.csv", "name,hp,cost,weapon\nKnight,30,4,Sword\nMage,12,3,Staff\nBard,15,1,\nOrc,20,2.5,Sword\n"
    )
    project.write("kin.csv", "name,hp\nHalf,1\nOrc,2\nHalf-Orc,3\n")
    project.write("weapons.csv", "name,damage\nSword,6\nStaff,9\n")
    project.write(
        "squads.csv", 'name,members,morale\nGuard,"Knight, Knight",2\nBand,bard|Mage,5\nSolo,Orc,0\n'
    )
    project.write("many.csv", "name,hp,cost\n" + "".join(f"u{i},{i},{i % 9 + 1}\n" for i in range(200)))
    with Runner(project.store_path) as runner:

        def make(text, head=PYTHON, **options):
            experiment = Experiment.load(project.write("spec.toml", head + text), **options)
            make.experiment = experiment
            return runner.planner(experiment.source).plan(experiment)

        yield make


def values(plan, name):
    return [json.loads(cell.params_json)[name] for cell in plan.cells]


def lists(plan, name="team", axis=None):
    """Give the names in each cell's list, by its label."""
    labels = (cell.labels.get(axis or name) for cell in plan.cells)
    return {label: " ".join(row["name"] for row in rows) for label, rows in zip(labels, values(plan, name))}


@pytest.mark.parametrize("head", [PYTHON, ENGINE], ids=["python", "engine"])
@pytest.mark.parametrize(
    "keys, expected",
    [
        (
            'choose = 2, rows = ["bard", "Knight", "Mage"]',
            {"Knight+Mage": "Knight Mage", "Knight+Bard": "Knight Bard", "Mage+Bard": "Mage Bard"},
        ),
        ("choose = 2, budget = { cost = 4 }", {"Mage+Bard": "Mage Bard", "Bard+Orc": "Bard Orc"}),
        (
            "choose = 2, budget = { cost = 4, hp = 30 }, repeat = true",
            {"Mage+Bard": "Mage Bard", "Bard+Bard": "Bard Bard"},
        ),
        ('leave_out = 1, rows = ["Mage"]', {"all": "Knight Mage Bard Orc", "-Mage": "Knight Bard Orc"}),
        ('leave_out = 1, start = ["Orc", "Orc"]', {"all": "Orc Orc", "-Orc": "Orc"}),
        ('add = 1, start = ["Orc", "Orc"], rows = ["Bard"]', {"start": "Orc Orc", "+Bard": "Orc Orc Bard"}),
    ],
)
def test_each_form_gives_its_labels_and_lists(plan, head, keys, expected):
    assert lists(plan(f'vary.team = {{ table = "units", {keys} }}', head)) == expected


def test_a_list_comes_as_rows_names_or_counts_as_the_model_declares(plan):
    made = plan(
        "".join(
            f'set.{name} = {{ table = "units", rows = ["Mage", "Mage", "Bard"] }}\n'
            for name in ("team", "names", "copies")
        )
    )
    mage, bard = (
        {"name": "Mage", "hp": 12, "weapon.damage": 9},
        {"name": "Bard", "hp": 15, "weapon.damage": 1},
    )
    assert values(made, "team") == [[mage, mage, bard]]
    assert values(made, "names") == [["Mage", "Mage", "Bard"]]
    assert values(made, "copies") == [{"Mage": 2, "Bard": 1}]


def test_teams_may_be_listed_by_name_or_kept_in_a_table(plan):
    assert lists(plan('vary.team = [["Orc", "Mage"], "Bard+Bard"]')) == {
        "Orc+Mage": "Orc Mage",
        "Bard+Bard": "Bard Bard",
    }
    squads = {"Guard": "Knight Knight", "Band": "Bard Mage", "Solo": "Orc"}
    assert lists(plan('vary.team = { table = "squads" }')) == squads
    assert lists(plan('vary.team = { table = "squads" }', set="team=Solo")) == {"Solo": "Orc"}
    for head in (PYTHON, ENGINE):
        made = plan('vary.squad = { table = "squads" }', head)
        assert lists(made, "squad.members", "squad") == squads and values(made, "squad.morale") == [2, 5, 0]
    assert values(made, "squad.members")[2][0]["weapon"] == {"name": "Sword", "damage": 6}


def test_a_value_behind_two_links_can_be_set_and_tuned(plan):
    text = 'vary.squad = { table = "squads" }\n[tune]\n"weapons.Sword.damage" = [5, 6]'
    made = plan(text, set="weapons.Sword.damage=7")
    damage = [[unit["weapon.damage"] for unit in squad] for squad in values(made, "squad.members")]
    assert damage == [[7, 7], [1, 9], [7]]
    (knob,) = read_knobs(plan.experiment, made.sweep_plans)
    paths = {cell: [slot.path for slot in slots] for (_, cell), slots in knob.slots.items()}
    assert paths == {0: [(0, "weapon.damage"), (1, "weapon.damage")], 2: [(0, "weapon.damage")]}


def test_set_names_a_list_and_moves_a_budget(plan):
    axis = 'vary.team = { table = "units", choose = 2, budget = { cost = 4 } }'
    assert lists(plan(axis, set="team=orc+Knight")) == {"Knight+Orc": "Knight Orc"}
    assert list(lists(plan(axis, set="units.Knight.cost=3"))) == ["Knight+Bard", "Mage+Bard", "Bard+Orc"]
    assert lists(plan('set.team = { table = "units", rows = ["Mage"] }', set="team=Orc+Orc")) == {
        None: "Orc Orc"
    }
    assert list(lists(plan('vary.team = { table = "units", leave_out = 1 }', set="team=-Orc"))) == ["-Orc"]


def test_both_sides_draw_the_same_sample_and_a_sample_holds_its_baseline(plan):
    side = '{ table = "many", choose = 10, sample = 4, budget = { cost = 20 } }'
    made = plan(f'matchup = ["team", "foes"]\nvary.team = {side}\nvary.foes = {side}')
    assert len(made.cells) == 16 and lists(made) == lists(made, "foes")
    assert all(sum(unit["hp"] % 9 + 1 for unit in team) <= 20 for team in values(made, "team"))
    made = plan('baseline.team = "u7+u3"\nvary.team = { table = "many", choose = 2, sample = 4 }')
    assert made.manifest.sweeps[0].baseline == {"team": "u3+u7"} and len(made.cells) == 5
    assert "all" in lists(plan('sample = 3\nvary.team = { table = "many", leave_out = 2 }'))


AS_DECLARED = """
    from dataclasses import dataclass, field
    from enum import Enum

    Perk = Enum("Perk", "Knight Mage Bard Orc")

    @dataclass
    class Weapon:
        damage: int
        reach: int = 1

    @dataclass
    class Unit:
        weapon: Weapon | None = None

    @dataclass
    class Setup:
        linked: list[Unit]
        flat: list[Unit]
        bare: list[Unit]
        hero: Unit
        names: frozenset[str]
        perks: set[Perk]
        copies: dict[str, int]
        own: list[Unit] = field(default_factory=lambda: [Unit(), Unit(Weapon(9))])

    def play(p: Setup) -> bool:
        assert p.linked == p.flat == p.own == [Unit(None), Unit(Weapon(9))], p
        assert p.bare == [p.hero] == [Unit(None)], p
        assert (p.names, p.perks) == ({"Bard", "Mage"}, {Perk.Bard, Perk.Mage})
        assert p.copies == {"Bard": 1, "Mage": 1}
        return True
"""


def test_a_game_gets_none_for_an_empty_link_and_names_in_a_set(project):
    project.write("game.py", AS_DECLARED)
    project.write("units.csv", "name,weapon\nBard,\nMage,Staff\n")
    project.write("weapons.csv", "name,damage\nStaff,9\n")
    project.write("flat.csv", "name,weapon.damage\nBard,\nMage,9\n")
    project.write("bare.csv", "name,cost\nBard,1\n")
    lines = [f'set.{name} = {{ table = "units", rows = ["Bard", "Mage"] }}' for name in ("linked", "copies")]
    lines += [f'vary.{name} = {{ table = "units", choose = 2 }}' for name in ("names", "perks")]
    lines += [f'set.{name} = {{ table = "{name}" }}' for name in ("flat", "bare")]
    lines += ['set.hero = { table = "units", row = "Bard" }']
    tables = "".join(f'tables.{name} = "{name}.csv"\n' for name in ("weapons", "flat", "bare"))
    sweep = '[[sweep]]\nmodel = "game.py:play"\n' + "\n".join(lines)
    project.write("spec.toml", tables + 'tables.units = "units.csv"\n' + sweep)
    with pytest.raises(InputError, match=r'If "weapon" names rows .* links = { weapon ='):
        project.run(trials=20, workers=1)
    linked = 'tables.units = { path = "units.csv", links = { weapon = "weapons" } }\n'
    project.write("spec.toml", tables + linked + sweep)
    assert project.run(trials=20, workers=1).manifest.failures == []


@pytest.mark.parametrize(
    "name, keys, expected",
    [
        ("price", "from = 10, to = 10_000, times = 10", [10, 100, 1000, 10_000]),
        ("price", "from = 1, to = 6, times = 1.5", [1, 2, 3, 5]),
        ("odds", "from = 1, to = 0.001, times = 0.1", [1.0, 0.1, 0.01, 0.001]),
    ],
)
def test_a_geometric_range(plan, name, keys, expected):
    assert values(plan(f"vary.{name} = {{ {keys} }}"), name) == expected


@pytest.mark.parametrize(
    "text, cure",
    [
        (
            'vary.team = { table = "many", choose = 10 }',
            "22,451,004,309,013,280 combinations.*sample.*budget",
        ),
        ('vary.team = { table = "units", choose = 5 }', "only 4 rows. Take at most 4.*repeat = true"),
        (
            'vary.team = { table = "units", add = 1, start = ["Mge"] }',
            'start: .*no row "Mge". Did you mean "Mage"',
        ),
        (
            'vary.team = { table = "units", choose = 2, budget = { cost = 3 } }',
            "least for 2 rows is 3.5. Raise",
        ),
        ('vary.team = { table = "units", choose = 1, budget = { cost = 1, hp = 12 } }', "all of the budget"),
        ('vary.team = { table = "units", choose = 2, budget = { cots = 3 } }', 'Did you mean "cost"'),
        ('vary.team = { table = "units", choose = 2, budget = 3 }', "budget = { cost = 3 }"),
        ('vary.team = { table = "units", chose = 2 }', 'Did you mean "choose"'),
        ('vary.team = { table = "units", choose = 0 }', "choose: must be at least 1"),
        ('vary.team = { table = "units", choose = 1, add = 1 }', "give one of"),
        ('vary.team = { table = "units", leave_out = "Orc" }', r'Write leave_out = 1, rows = \["Orc"\]'),
        ('vary.team = { table = "units", choose = [2, 3] }', "a sweep for each"),
        ('vary.team = { table = "units", add = 1, start = { Orc = 2 } }', "once for each copy"),
        ('vary.team = { table = "units", choose = 1, rows = [] }', "rows is empty"),
        ('vary.team = { table = "many", leave_out = 3 }', "1,313,400 combinations.*sample"),
        ('vary.names = { table = "kin", leave_out = 2 }', "also the label of Half with Orc"),
        ("vary.team = { choose = 2 }", "name the table"),
        ('vary.team = [["Orc", "Mge"]]', 'Did you mean "Mage"'),
        ('set.team = { table = "units", choose = 2 }', r"under \[sweep.vary\]"),
        ('vary.price = { table = "units", choose = 2 }', "not a list of rows"),
        ('vary.squad = { table = "units", choose = 2 }', 'Give it to "squad.members"'),
        ('vary.pair = { table = "units", choose = 3 }', "exactly 2 rows"),
        ('vary.team = { table = "weapons", choose = 1 }', 'needs a column "hp"'),
        ('set."units.Orc.weapon" = "Swrod"\nset.team = { table = "units" }', 'Did you mean "Sword"'),
        ("vary.price = { from = 0, to = 10, times = 2 }", "neither end may be 0"),
        ("vary.price = { from = 1, to = 10, times = 1 }", "never ends"),
        ("vary.price = [1, 2]\nbaseline.prise = 1", 'baseline: "prise" is no axis. Did you mean "price"'),
        ("vary.price = [1, 2]\nbaseline.price = 3", "baseline: no cell has price = 3"),
        ('vary.price = [1, 2]\nband = { metric = "win", against = "baseline", low = 0 }', "needs one. Add"),
    ],
)
def test_a_slip_gets_its_cure(plan, text, cure):
    with pytest.raises(InputError, match=cure):
        plan(text)
