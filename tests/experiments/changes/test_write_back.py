"""Where `--write` puts a value. The model's answer is always 7, and it has no dice."""

import pytest
import xlsxwriter

import steelyard
from steelyard.core.errors import SteelyardError
from steelyard.workers.progress import Progress

GAME = """
    from typing import NamedTuple
    from steelyard.sims import model

    class Unit(NamedTuple):
        hp: int = 3

    class Game(NamedTuple):
        hero: Unit = Unit()
        twin: Unit = Unit()
        crowd: tuple[Unit, ...] = ()

    class Outcome(NamedTuple):
        hp: int

    @model(compile=False)
    def play(p: Game, rng) -> Outcome:
        return Outcome(p.crowd[1].hp if p.crowd else p.hero.hp)
"""
SPEC = """trials = 3  # 3 will do, Zoë
[tables]
units = "{table}"
[[sweep]]
model = "game.py:play"{lines}
[[sweep.band]]
metric = "hp"
low = 7
[tune]
"{knob}" = {{ from = 3, to = 9 }}
"""
TABLE = b'\xef\xbb\xbfname;hp;note\r\nAnn;3;"3; or so"\r\nBob; 3 ;'
BOB = '\nset.hero = { table = "units", row = "Bob" }'


def tuned(project, lines, knob, encode=str.encode, table="units.csv", **options):
    project.write("game.py", GAME)
    project.write("units.csv", TABLE)
    spec = project.write("spec.toml", encode(SPEC.format(lines=lines, knob=knob, table=table)))
    result = steelyard.tune(spec, store=project.store_path, engine="local", write=True, **options)
    assert result.changes == {knob: 7}
    return result, spec.read_bytes(), (project.folder / "units.csv").read_bytes()


@pytest.mark.parametrize(
    ("before", "after", "knob"),
    [
        (
            "\n[sweep.set]\ntwin.hp = 3\nhero.hp=3 # was 3",
            "\n[sweep.set]\ntwin.hp = 3\nhero.hp=7 # was 3",
            "hero.hp",
        ),
        ("\nset = { hero = { hp = 3 } }", "\nset = { hero = { hp = 7 } }", "hero.hp"),
        (BOB + '\nset."units.bob.hp" = 4', BOB + '\nset."units.bob.hp" = 7', "units.Bob.hp"),
        ("", '\nset."hero.hp" = 7', "hero.hp"),
        ("\n[sweep.set]\ntwin.hp = 3", '\n[sweep.set]\ntwin.hp = 3\n"hero.hp" = 7', "hero.hp"),
        ("\nset.twin.hp = 3\nset.hero.hp = 3 # low", "\nset.twin.hp = 3\nset.hero.hp = 7 # low", "hero.hp"),
        ("\n[sweep.set.hero]\nhp = 3", "\n[sweep.set.hero]\nhp = 7", "hero.hp"),
        # The table's value also feeds the twin, whom the knob does not name.
        (BOB + '\nset.twin = "Bob"', BOB + '\nset."hero.hp" = 7\nset.twin = "Bob"', "hero.hp"),
    ],
)
def test_a_value_goes_into_the_spec(project, before, after, knob):
    _, spec, table = tuned(project, before, knob)
    assert (spec, table) == (SPEC.format(lines=after, knob=knob, table="units.csv").encode(), TABLE)
    project.run(check=True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_spec_keeps_its_encoding_and_line_ends(project, encoding):
    def encode(text):
        return text.replace("\n", "\r\n").encode(encoding)

    _, spec, _ = tuned(project, "", "hero.hp", encode)
    assert spec == encode(SPEC.format(lines='\nset."hero.hp" = 7', knob="hero.hp", table="units.csv"))


@pytest.mark.parametrize(
    ("lines", "knob"),
    [(BOB, "units.Bob.hp"), (BOB, "hero.hp"), ('\nset.crowd = { table = "units" }', "units.Bob.hp")],
)
def test_a_value_goes_into_its_table(project, lines, knob):
    _, spec, table = tuned(project, lines, knob)
    assert table == TABLE.replace(b"Bob; 3 ", b"Bob; 7 ")
    assert spec == SPEC.format(lines=lines, knob=knob, table="units.csv").encode()


@pytest.mark.parametrize(
    ("before", "after"),
    [("hero.hp = 3", "hero.hp = 7"), ("twin.hp = 3", 'twin.hp = 3\n"hero.hp" = 7')],
)
def test_interrupted_sections_and_mixed_line_ends_stay(project, before, after):
    lines = "\n[margin]\r\nhp = 1 # enough\n[sweep.set]\r\n"
    _, spec, _ = tuned(project, lines + before, "hero.hp")
    assert spec == SPEC.format(lines=lines + after, knob="hero.hp", table="units.csv").encode()


def test_an_axis_is_left_alone(project):
    result, spec, _ = tuned(project, '\nvary."hero.hp" = [4, 8]', "hero.hp")
    assert b"[4, 8]" in spec
    assert [edit["written"] for edit in result.edits] == [False]


def test_for_a_workbook_the_sheet_and_cell_are_listed(project):
    with xlsxwriter.Workbook(project.folder / "units.xlsx") as book:
        sheet = book.add_worksheet("Units")
        for number, row in enumerate([("name", "hp"), ("Ann", 3), ("Bob", 3)]):
            sheet.write_row(number, 0, row)
    before = (project.folder / "units.xlsx").read_bytes()
    (edit,) = tuned(project, BOB, "units.Bob.hp", table="units.xlsx")[0].edits
    assert not edit["written"]
    assert "Units" in edit["place"]
    assert "B3" in edit["place"]
    assert (project.folder / "units.xlsx").read_bytes() == before


def test_a_table_that_was_saved_meanwhile_is_not_overwritten(project):
    class Designer(Progress):
        def started(self, run):
            project.write("units.csv", TABLE + b"mine")

    with pytest.raises(SteelyardError, match=r"(?s)changed while tuning.*units.Bob.hp = 7"):
        tuned(project, BOB, "units.Bob.hp", progress=Designer())
    assert (project.folder / "units.csv").read_bytes() == TABLE + b"mine"
