"""Tables through the verbs: patterns, edits, blame, What if, tuning and the doctor's view."""

import pytest

import steelyard
from steelyard.core.errors import InputError
from steelyard.experiments.experiment import Experiment
from steelyard.experiments.sources.source import FrozenSource
from steelyard.experiments.spec import TableSpec
from steelyard.experiments.tables import Request, load_table
from steelyard.results.reports.doctor import doctor_report
from steelyard.results.reports.formats import render
from steelyard.verbs.doctor import doctor
from steelyard.verbs.what_if import adjustables_of, what_if
from steelyard.workers.runner import Runner
from support.tables import UNIT, UNITS, values_of

GAME = """
    from dataclasses import dataclass, field

    @dataclass
    class Unit:
        hp: int = 10
        attack: int = 1
        resist: tuple[int, ...] = ()

    @dataclass
    class Params:
        unit: Unit = field(default_factory=Unit)

    def play(p: Params, rng):
        return {"power": p.unit.hp + p.unit.attack + sum(p.unit.resist)}
"""


def write_spec(project, table, more=""):
    project.write("game.py", GAME)
    sweep = '[[sweep]]\nmodel = "game.py:play"\nvary.unit = { table = "units" }\n'
    return project.write("spec.toml", f"trials = 30\ntables.units = {{ {table} }}\n{sweep}{more}")


def resource(**values):
    return "[gd_resource format=3]\n[resource]\n" + "".join(f"{name} = {n}\n" for name, n in values.items())


def powers(run):
    return {row["labels"]["unit"]: row["mean"] for row in run.rows()}


def planned(project):
    experiment = Experiment.load(project.folder / "spec.toml")
    with Runner(project.store_path) as runner:
        return runner.planner(experiment.source).plan(experiment)


def loaded(files, path, tmp_path, **keys):
    source = FrozenSource({name: content.encode() for name, content in files.items()}, tmp_path)
    request = Request("units", TableSpec(path=path, **keys), {param.name: param for param in UNIT})
    return load_table(request, source, "specs")


@pytest.mark.parametrize(
    ("suffix", "form", "keys"),
    [
        ("json", '{{"name": "Any", "hp": {hp}, "attack": {attack}, "pets": [{{"hp": 1, "attack": 1}}]}}', {}),
        ("yaml", "stats:\n  hp: {hp}\n  attack: {attack}\n", {}),
        (
            "toml",
            "hp = 1\n[base]\nlife = {hp}\nattack = {attack}",
            {"sheet": "base", "columns": {"life": "hp"}},
        ),
        ("csv", "key,value\nhp,{hp}\nattack,{attack}\n", {"transpose": True}),
    ],
)
def test_a_pattern_takes_one_row_from_each_file(tmp_path, suffix, form, keys):
    files = {f"units/a/{name}.{suffix}": form.format(**values) for name, values in UNITS.items()}
    files |= {f"units/._Scout.{suffix}": "\0", f"units/a/Scout.{suffix}.meta": "guid: 1"}
    assert values_of(loaded(files, f"../units/**/*.{suffix}", tmp_path, **keys)) == UNITS


def test_a_pattern_names_rows_by_key_or_by_folder_where_stems_repeat(tmp_path):
    files = {"specs/imp/stats.json": '{"tag": "I", "hp": 1}', "specs/ox/stats.json": '{"tag": "O", "hp": 2}'}
    assert loaded(files, "*/stats.json", tmp_path).rows == ["imp/stats", "ox/stats"]
    assert loaded(files, "*/stats.json", tmp_path, key="tag").rows == ["I", "O"]


@pytest.mark.parametrize(
    ("content", "path", "keys", "message"),
    [
        ("hp: 1", "*.yml", {}, "no file matches"),
        ("[{name: A, hp: 1}, {name: B, hp: 2}]", "*.yaml", {}, r"a\.yaml holds several rows"),
        ("life: 1", "*.yaml", {"columns": {"lif": "hp"}}, 'Did you mean "life"'),
    ],
)
def test_refusals_of_a_pattern(tmp_path, content, path, keys, message):
    with pytest.raises(ValueError, match=message):
        loaded({"specs/a.yaml": content}, path, tmp_path, **keys)


def test_a_pattern_is_compared_blamed_tried_and_tuned(project):
    band = '[[sweep.band]]\nmetric = "power"\nlow = 40\nwhere = { unit = "scout" }\n'
    spec = write_spec(
        project, 'path = "units/*.tres"', band + '[tune]\n"units.scout.hp" = { from = 30, to = 50 }'
    )
    project.write("units/scout.tres", resource(hp=30, attack=4))
    project.write("units/brute.tres", resource(hp=80))
    project.write("units/wisp.tres", resource(hp=5))
    project.commit()
    project.write("units/scout.tres", resource(hp=33, attack=4))
    project.write("units/brute.tres", resource(hp=80, attack=9))
    (project.folder / "units/wisp.tres").unlink()
    options = {"store": project.store_path, "engine": "local"}

    found = steelyard.compare(spec, "HEAD", blame=True, **options)
    edits = ["units.brute.attack (none) -> 9", "units.scout.hp 30 -> 33"]
    assert [edit["text"] for edit in found.edits] == [*edits, "units: row wisp removed"]
    assert sorted((row["edit"], row["delta"]) for row in found.blame if row["delta"]) == list(
        zip(edits, [8, 3])
    )

    assert adjustables_of(found.base)["units.wisp.hp"].now == "5"
    tried = what_if(found.base, {"units.wisp.hp": "7"}, **options)
    assert powers(tried) == {"brute": 81, "scout": 34, "wisp": 8}

    steelyard.tune(spec, write=True, **options)
    assert (project.folder / "units/scout.tres").read_text() == resource(hp=36, attack=4)


def test_an_item_of_a_spread_list_is_blamed(project):
    content = "##var,name,level,hp,resist,\n##type,string,int,int,list,\n,斥候,1,30,5,{}\n,,2,{},5,6\n"
    write_spec(project, 'path = "units.csv", key = ["name", "level"], encoding = "gbk"')
    runs = []
    for values in ((6, 36), (9, 40)):
        project.write("units.csv", content.format(*values).encode("gbk"))
        runs.append(project.run())
    found = steelyard.diff(*runs, blame=True, store=project.store_path)
    assert sorted((row["edit"], row["delta"]) for row in found.blame if row["delta"]) == [
        ("units.斥候 1.resist 5|6 -> 5|9", 3),
        ("units.斥候 2.hp 36 -> 40", 4),
    ]


def test_a_run_says_which_parameter_has_no_column(project):
    write_spec(project, 'path = "units.csv"')
    project.write("units.csv", "name,hp,attak\nScout,30,4\n")
    (notice,) = planned(project).notices
    assert "no parameter reads attak, and no column fills attack, resist" in notice
    assert notice.endswith('units = { path = "units.csv", columns = { attak = "attack" } }')


def test_a_header_may_be_renamed_to_make_way_but_not_to_a_slip(project):
    project.write("units.csv", "name,hp,life\nScout,1,30\n")
    write_spec(project, 'path = "units.csv", columns = { hp = "old", life = "hp" }')
    assert powers(project.run()) == {"Scout": 31}
    write_spec(project, 'path = "units.csv", columns = { life = "atack" }')
    with pytest.raises(InputError, match='Did you mean "attack"'):
        project.run()


def test_the_doctor_shows_each_table_as_it_was_read(project):
    spec = write_spec(project, 'path = "units.csv", columns = { Life = "hp" }')
    project.write("units.csv", "Units\nname,Life,attack,resist,art\n<Scout>,18 (4d6),,5|6,x\n")
    checkup = doctor(spec, trials=5)
    report = doctor_report(checkup.name, checkup.played, checkup.findings, checkup.tables)
    (view,) = report.data()["tables"]
    assert view["header"] == "line 2"
    fills = [["unit.hp"], ["unit.attack"], ["unit.resist"]]
    assert [column["fills"] for column in view["columns"]] == [[], *fills, []]
    assert view["first_rows"] == {"<Scout>": {"Life": 18, "attack": "(default)", "resist": [5, 6]}}
    for form in ("table", "markdown", "html", "csv"):
        shown = render(report, form).decode()
        assert all(words in shown for words in ("header in line 2", "fills unit.hp", "18", "art")), form
    assert b"<Scout>" not in render(report, "html")
