"""Each slip of a newcomer's first week gets its cure, and none gives a wrong number."""

import pytest

import steelyard
from steelyard.core.errors import InputError
from steelyard.experiments.catalog import find_spec
from steelyard.results.reports.changes.diff import diff_report
from steelyard.results.reports.formats import render
from steelyard.verbs.doctor import doctor
from steelyard.verbs.replay import find_cell
from support import tables
from support.project import Project

GAME = """
    from dataclasses import dataclass, field
    from typing import NamedTuple

    class Tower(NamedTuple):
        sides: int = 6
        hit: float = 0.5
        bonus: int = 0

    @dataclass
    class Level:
        tower: Tower = Tower()
        spares: tuple[Tower, ...] = ()
        gold: int = 1

    def defend(p: Level, rng):
        return {"damage": rng.chance(p.tower.hit) * rng.below(p.tower.sides) + p.gold}
"""
ROWS = 'vary = { tower = { table = "towers" }, gold = [1, 2] }\nset.tower.bonus = 1'
WHOLE = 'set.spares = { table = "towers" }'


def write(project, columns="", uses=ROWS):
    project.write("game.py", GAME)
    project.write("towers.csv", 'name,sides,Aim %,Notes\nArcher,6,80%,x\n"Cannon, heavy",20,60%,y\n')
    table = f'tables.towers = {{ path = "towers.csv", columns = {{ {columns} }} }}'
    return project.write("spec.toml", f'trials = 5\n{table}\n[[sweep]]\nmodel = "game.py:defend"\n{uses}')


@pytest.mark.parametrize(
    ("columns", "uses", "level", "words"),
    [
        ("", ROWS, "advice", "no parameter reads Aim %, Notes, and no column fills hit, where"),
        ("", WHOLE, "advice", "no column fills hit, bonus, where"),
        ('"Aim %" = "hit"', ROWS, None, ""),
    ],
)
def test_doctor_names_a_column_that_never_reaches_the_game(project, columns, uses, level, words):
    findings = doctor(write(project, columns, uses), trials=50).findings
    found = [(each.level, words in each.message) for each in findings if each.check == "unread-column"]
    assert found == ([(level, True)] if level else [])


def test_a_column_mapped_to_no_parameter(project):
    write(project, '"Aim %" = "tower.hit"')
    with pytest.raises(InputError, match=r'maps "Aim %" to "tower.hit".*Did you mean "hit"'):
        project.run(dry_run=True)


def test_columns_written_backwards():
    with pytest.raises(InputError, match='header comes first: "Aim %" = "hit"'):
        tables.read(b"name,Aim %\nArcher,80%\n", "towers.csv", columns={"hit": "Aim %"})


@pytest.mark.parametrize(
    ("name", "kind"),
    [("game.py", "code"), ("game.py:defend", "code"), ("towers.csv", "a table"), ("", "a folder")],
)
def test_another_file_given_as_the_spec(project, name, kind):
    write(project)
    with pytest.raises(InputError, match=rf"is {kind}, not a spec\. .*spec\.toml"):
        find_spec(project.folder / name)


def test_models_shows_a_game_that_reads_a_file_as_it_compiles(project):
    project.write(".numba_config.yaml", "")
    project.write(
        "coin.py",
        """
        from typing import NamedTuple
        class Coin(NamedTuple):
            heads: float = 0.5
        def toss(p: Coin, rng) -> bool:
            return rng.chance(p.heads)
        """,
    )
    (model,) = project.json("models", "coin.py:toss")
    assert (model["compiled"], model["params"][0]["name"]) == (True, "heads")


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("labels"))
    write(project)
    return project, project.run()


def test_replay_takes_labels(played):
    project, run = played
    cell = project.json("replay", "--cell", "gold = 2, archer")["cell"]
    assert run.labels(cell) == {"tower": "Archer", "gold": 2}
    assert find_cell(run, "3") == 3


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("Archr", 'Did you mean "Archer"'),
        ("gold=3", 'no cell "gold=3"'),
        ("gold=1,gold=2", "no cell has all"),
        ("Cannon, heavy", "several cells.*\n  2: defend, tower = Cannon, heavy, gold = 1\n  3: "),
    ],
)
def test_labels_that_fit_no_single_cell(played, written, words):
    with pytest.raises(InputError, match=words):
        find_cell(played[1], written)


def test_sql_says_where_an_axis_is(played):
    project, _ = played
    assert "labels->>'tower'" in project.cli("sql", "SELECT tower FROM trials", code=2).stderr
    cured = "SELECT DISTINCT labels->>'tower' FROM trials JOIN cells USING (run, cell)"
    assert len(project.store.sql(cured)) == 2


def test_git_habits(project, monkeypatch):
    spec = write(project, '"Aim %" = "hit"')
    project.commit()
    project.edit("towers.csv", "Archer,6", "Archer,600")
    project.commit()
    project.edit("towers.csv", "80%", "10%")
    monkeypatch.chdir(project.folder)
    found = steelyard.compare(spec, "HEAD~1..", trials=100, blame=True, engine="local", workers=1)
    assert [edit["text"] for edit in found.edits] == ["towers.Archer.sides 6 -> 600"]
    shown = render(diff_report(found, None), "table").decode().partition("Blame")[2]
    assert ("100%" in shown, "interaction" in shown) == (True, False)
    with pytest.raises(InputError, match="steelyard compare SPEC main"):
        steelyard.diff("main")
