"""Delimited text and JSON: finding the header, the rows and the columns."""

import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.core.errors import InputError
from steelyard.experiments.tables import BLANK
from steelyard.sims.params import Param
from support import tables

HP, CRIT = Param("hp", "int"), Param("crit", "float")
CLEAN = "name,hp,crit\nWitch,30,0.25\nJäger,1200,0.5\n"
GERMAN = "name;hp;crit\nWitch;30;0,25\nJäger;1.200;0,5\n"
EXPECTED = {"Witch": (30, 0.25), "Jäger": (1200, 0.5)}


def read(content, file="heroes.csv", **options):
    return tables.read(content, file, **options)


def values(table):
    return {row: (table.value(row, "hp", HP), table.value(row, "crit", CRIT)) for row in table.rows}


SAVED_AS = {
    "clean": CLEAN,
    "German": GERMAN,
    "French": "name;hp;crit\nWitch;30;25\u00a0%\nJäger;1\u202f200;50\u00a0%\n",
    "Swiss": "name;hp;crit\nWitch;30;0.25\nJäger;1’200;0.5\n",
    "quoted decimal commas": 'name,hp,crit\nWitch,30,"0,25"\nJäger,1.200,"0,5"\n',
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "Markdown": "| name | hp | crit |\n|:--|--:|---|\n| Witch | 30 | .25 |\n| Jäger | 1200 | .5 |\n",
    "declared separator": "sep=;\r\n" + GERMAN,
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-be"),
    "big-endian UTF-16": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "UTF-32": CLEAN.encode("utf-32"),
    "Windows-1252": GERMAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("ä", "a\u0308"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "title": "Heroes\n\n" + CLEAN,
    "padded title": "Heroes,,\n,,\n" + CLEAN,
    "title with a comma": "Heroes, third draft\n" + CLEAN,
    "titles with commas over semicolons": "Helden, neu\nStand: Mai, Juni\nKöln, Bonn\n" + GERMAN,
    "title as wide as the table": "Heroes,May,draft\n" + CLEAN,
    "wide title with a number": "Heroes,May,Revision,3\n" + CLEAN.replace("name", "hero"),
    "facts above": "Version,3\nAuthor,QA\n" + CLEAN,
    "group names above": ",Defence,Offence\n" + CLEAN,
    "comment above": "# exported, do not edit, ask first\n" + CLEAN,
    "header as a comment": "// " + CLEAN,
    "header after a hash": "# " + CLEAN,
    "empty margin": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "empty corner": CLEAN.removeprefix("name"),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "ragged": "name,hp,crit,notes\nWitch,30,0.25\nJäger,1200,0.5,slow,,\n",
    "unquoted remark": "name,hp,crit,notes\nWitch,30,0.25,fast, frail\nJäger,1200,0.5,\n",
    "remark over two lines": 'name,hp,crit,notes\nWitch,30,0.25,"a ""fast""\none"\nJäger,1200,0.5,6" tall\n',
    "lists of pipes": "name,hp,crit,tags\nWitch,30,0.25,a|b|c|d|e|f\nJäger,1200,0.5,a|b|c|d|e|f\n",
    "case and spaces": ' Name , HP\u00a0, Crit\n Witch , "30" , +0.25\nJäger\u200b,1200.0 ,5e-1\n',
    "heading and footer": CLEAN.replace("Jäger", "Bosses,,\nJäger") + "Exported in May\n",
    "repeated header": CLEAN.replace("Jäger", "name,hp,crit\nJäger"),
    "total": CLEAN + "Total,1230,\n",
    "faults in unread columns": "name;hp;crit;x;x\nWitch;30;0,25;#REF!;1,000\nJäger;1.200;0,5;?;?\n",
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_reads_as_the_clean_file(content):
    assert values(read(content)) == EXPECTED


ROWS = [{"hp": hp, "crit": crit, "name": name} for name, (hp, crit) in EXPECTED.items()]
BY_NAME = {name: {"hp": hp, "crit": crit} for name, (hp, crit) in EXPECTED.items()}


@pytest.mark.parametrize("document", [ROWS, BY_NAME, {"version": 2, "heroes": ROWS}, {"heroes": BY_NAME}])
def test_json_shapes(document):
    assert values(read(json.dumps(document), "heroes.json")) == EXPECTED


def test_json_parts_lines_and_nesting():
    assert values(read(json.dumps({"a": [{"name": "x"}], "b": ROWS}), "t.json", sheet="b")) == EXPECTED
    assert values(read("\n".join(map(json.dumps, ROWS)), "t.jsonl")) == EXPECTED
    table = read('{"Witch": {"attack": {"min": 1.125}, "curve": [1, 2], "hp": null}}', "t.json")
    assert table.value("Witch", "attack.min", CRIT) == 1.125
    assert table.value("Witch", "curve", Param("curve", "list", item=CRIT)) == [1.0, 2.0]
    assert table.value("Witch", "hp", HP) is BLANK


def test_what_was_skipped_is_noted():
    assert read(CLEAN).notes == []
    assert read("Heroes\n" + CLEAN + "Bosses\n").notes == [
        "heroes.csv, line 2 is the header; what stands above it was skipped.",
        'heroes.csv: skipped as captions, headings, remarks or totals: line 5 ("Bosses").',
    ]


@pytest.mark.parametrize("remark", [b"caf\xe9", "弱い、速い".encode("shift_jis")])
def test_a_file_that_is_not_unicode_keeps_its_numbers_and_is_noted(remark):
    table = read(b"name,hp,crit,notes\nWitch,30,0.25," + remark)
    assert values(table) == {"Witch": (30, 0.25)}
    (note,) = table.notes
    assert "Windows-1252" in note and 'encoding = "' in note


def test_rows_that_only_look_like_something_else():
    assert read(CLEAN + "Total,7,0.1\n#1 Fan,3,0.1\n").rows == ["Witch", "Jäger", "Total", "#1 Fan"]
    assert read("name,damage,kind\nAxe,1d8,slash\nBow,1d6,pierce\n").rows == ["Axe", "Bow"]
    assert read("name,hp\nWitch,TBD\nOgre,3\nImp,\n").rows == ["Witch", "Ogre", "Imp"]
    assert read("word\napple\npear\n").rows == ["apple", "pear"]


def test_names_key_and_renaming():
    text = "id,Name,Max HP,attack min,Life,critChance\n1,Sword -1,5,6,7,8\n2,Sword 1,5,6,7,8\n"
    table = read(text, key="name", columns={"life": "hp"})
    assert (table.keys, table.rows) == (["Name"], ["Sword -1", "Sword 1"])
    assert table.columns == ["id", "Name", "Max HP", "attack min", "hp", "critChance"]
    wanted = ["max_hp", "attack.min", "hp", "life", "crit_chance", "mana"]
    assert list(map(table.find_column, wanted)) == ["Max HP", "attack min", "hp", "hp", "critChance", None]
    assert list(map(table.find_row, ["sword_1", "SWORD -1", "Axe"])) == ["Sword 1", "Sword -1", None]
    assert table.place("Sword 1", "hp") == "heroes.csv, line 3 (Sword 1, Life)"
    assert table.text("Sword 1", "hp") == "7"


def test_a_loose_name_must_fit_one_row():
    table = read("name,hp\nIce Imp,1\nice imp,2\n")
    assert table.find_row("ice imp") == "ice imp"
    with pytest.raises(InputError, match='"Ice Imp" or "ice imp"'):
        table.find_row("ICE IMP")


REFUSED = [
    ("", {}, "heroes.csv is empty"),
    ("\n,,\n", {}, "heroes.csv is empty"),
    ("name,hp,crit\n", {}, "no rows under its header"),
    ("Witch,30,0.25\nOgre,50,0.1\n", {}, "line 1 holds numbers where the header should be"),
    (CLEAN + "Witch,1,1\n", {}, 'line 4: "Witch" already names line 2.*skip = .4.'),
    (CLEAN + ",1,1\n", {}, "line 4 has no name"),
    ("name,hp,crit,hp\nWitch,1,1,2\n", {}, r'"hp" \(column B\) and "hp" \(column D\)'),
    (CLEAN, {"key": "nme"}, 'Did you mean "name"'),
    (CLEAN, {"columns": {"crt": "x"}}, 'Did you mean "crit"'),
    (CLEAN, {"columns": {"crit": "hp"}}, 'both "crit" and "hp"'),
    (CLEAN, {"sheet": "Heroes"}, "not a workbook"),
    ("name,hp,crit\nWitch,1,200,0.5\n", {}, r"line 2 \(Witch, hp\): the row has 4 cells"),
    ("name,hp,crit,notes\nImp,3,1,\nWitch,1,200,1,\n", {}, "line 3 .* the row has 5 cells"),
    ("name,hp,crit,notes\nWitch,1,200,1,old\n", {}, "the row has 5 cells"),
    ("Who,Body,Luck\n" + CLEAN.replace("name", "hero"), {}, 'only line 2 names the column "hp"'),
    ('name,hp,crit,notes\nA,1,1,"\nB,2,1,"\n', {}, "line 2: a quote opens here"),
    ('name,notes,hp,crit\nA,"x\ny",1,1\nB,,many,1\n', {}, r'line 4 \(B, hp\): expected a whole.*"many"'),
    ("name,hp,crit\n<<<<<<< HEAD\nA,1,1\n=======\n", {}, "line 2: a merge conflict"),
    ("version https://git-lfs.github.com/spec/v1\noid sha256:0\n", {}, "git lfs pull"),
    ("<!DOCTYPE html><html>", {}, "web page"),
    (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", {}, "not a table"),
    (b"\xd0\xcf\x11\xe0\xa1\xb1", {}, "Save it as xlsx"),
    ('[{"name": "A",,}]', {"file": "t.json"}, "t.json, line 1, column 1[456]: not valid JSON"),
    ("[1, 2]", {"file": "t.json"}, "not a table"),
    ('{"A": {"hp": 1}, "A": {"hp": 2}}', {"file": "t.json"}, '"A" stands twice'),
    ('[{"name": "A", "hp": 1, "hp": 2}]', {"file": "t.json"}, r"entry 1 \(A, hp\): .* twice"),
    ('{"a": [{"x": 1}], "b": [{"x": 1}]}', {"file": "t.json"}, "several tables: a, b"),
]


@pytest.mark.parametrize(("content", "options", "message"), REFUSED)
def test_refusals_name_the_place(content, options, message):
    with pytest.raises(InputError, match=message):
        values(read(content, **options))


PIECES = [*',;|\t\n\n\r"#%-.[]{}: ', "name", "hp", "1", "000", "0,5", "é", "\ufeff", "Total", "sep=", "\0"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=30), st.sampled_from(["", "name,hp\n", "name;hp\nA;"]))
def test_any_text_gives_values_or_an_input_error(pieces, start):
    try:
        table = read(start + "".join(pieces))
        found = [table.value(row, column, CRIT) for row in table.rows for column in table.columns[1:]]
    except InputError as error:
        assert str(error).startswith("heroes.csv")
    else:
        assert all(value is BLANK or isinstance(value, float) for value in found)


def test_a_csv_loads_no_heavy_library():
    code = (
        "import sys; from steelyard.experiments import spec, tables;"
        "tables.read_table(tables.Request('t', spec.TableSpec(path='t')), b'name,hp\\nA,1', 't.csv');"
        "heavy = {'numpy', 'pandas', 'python_calamine', 'yaml', 'lark', 'json5', 'defusedxml'};"
        "print(heavy & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
