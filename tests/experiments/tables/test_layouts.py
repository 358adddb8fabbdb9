"""Sheets as games lay them out: marker columns, captions, lists, tiers, keys and transposed sheets."""

import io

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.core.errors import InputError
from steelyard.sims.params import Param
from support.tables import ATTACK, HP, UNIT, UNITS, advised_keys, read, rows, values_of

RESIST = Param("resist", "list", item=HP)
TAGS = Param("tags", "list", item=Param("tags", "text"))
DAMAGE = (HP, Param("damage_min", "int"), Param("damage_max", "int"))
BODY = "Scout,30,4\nBrute,80,9\n"
MARKED_BODY = ",Scout,30,4\n,Brute,80,9\n"


def workbook(lines, *merges):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Units")
        for cells in merges:
            sheet.merge_range(cells, "")
        for number, line in enumerate(lines):
            sheet.write_row(number, 0, line)
    return data.getvalue()


AROUND_THE_HEADER = {
    "types below": "Name,HP,Attack\nString,int,int\n" + BODY,
    "types above": "string,int32,int32\nname,hp,attack\n" + BODY,
    "decorated types": "name,hp,attack\nstring#ref=Names,int?,(int#range=1-9)\n" + BODY,
    "captions below": "name,hp,attack\n名前,体力,攻撃力\n" + BODY,
    "captions above": "Unit,Hit points,Strength\nname,hp,attack\n" + BODY,
    "captions, types, names": "名字,生命,攻击\nstring,int,int\nname,hp,attack\n" + BODY,
    "names, types, sides, captions": "name,hp,attack\nstring,int,int\nall,all,all\nWho,Life,Blow\n" + BODY,
    "wider captions": "name,hp,attack,\nUnit,Life,Blow,Remark\n" + BODY,
    "luban": "##var,name,hp,attack\n##type,string,int,int\n##group,,c,s\n##,名字,生命,攻击\n" + MARKED_BODY,
    "luban, captions first": "##,名字,生命,攻击\n##var,name,hp,attack\n##type,string,int,int\n" + MARKED_BODY,
    "hash on each line": "#,Units,,\n#,name,hp,attack\n#,string,int,int\n#,名字,生命,攻击\n" + MARKED_BODY,
    "off in a marker column": "##var,name,hp,attack\n##,Old,999,99\n" + MARKED_BODY + "#,Older,1,1\n",
    "off in a margin": ",name,hp,attack\n#,Old,999,99\n" + MARKED_BODY,
    "off in a named column": "off,name,hp,attack\n" + MARKED_BODY + "#,Old,999,99\n",
    "off before the name": "name,hp,attack\n#Old,999,99\n" + BODY + "##Older,1,1\n",
    "off in the last column": "name,hp,attack,##var\nScout,30,4,\nOld,9,9,##\nBrute,80,9,\n",
    "off in a later column": "name,hp,off,attack\nScout,30,,4\nOld,9,#,9\nBrute,80,,9\n",
    "a heading with a zero": "name,hp,attack,*eol\nScout,30,4,0\nExpansion,,,0\nBrute,80,9,0\n",
    "name last": "hp,attack,name\n30,4,Scout\n80,9,Brute\n",
    "name after an unread amount": "price,name,hp,attack\n50,Scout,30,4\n20,Brute,80,9\n",
    "name after a class": "class,name,hp,attack\nfoot,Scout,30,4\nfoot,Brute,80,9\n",
}
# Without the parameters' names, nothing tells a header from a caption, or a marker from a value.
NEED_THE_MODEL = {"captions, types, names", "wider captions", "hash on each line", "off in a later column"}


@pytest.mark.parametrize("name", AROUND_THE_HEADER)
def test_reads_as_the_clean_sheet(name):
    content = AROUND_THE_HEADER[name]
    assert rows(content) == UNITS
    assert rows(workbook([line.split(",") for line in content.splitlines()]), "units.xlsx") == UNITS
    if name not in NEED_THE_MODEL:
        assert values_of(read(content)) == UNITS


def test_an_engine_s_default_shows_that_a_column_holds_numbers():
    params = (Param("hp", "any", 10), Param("attack", "any", 1))
    assert rows(AROUND_THE_HEADER["captions below"], params=params) == UNITS


def test_each_skipped_line_is_noted():
    notes = read("##var,name,hp,attack\n##type,string,int,int\n##,Old,9,9\n" + MARKED_BODY, params=UNIT).notes
    assert 'line 2 ("##type")' in notes[0]
    assert notes[1] == 'units.csv: switched off by #: line 3 ("Old").'


def test_rows_that_only_look_like_captions_or_switches():
    texts = (Param("cost", "text"), Param("reach", "text"))
    assert list(rows("name,cost,reach\nBlast,X,long\nBolt,1,30\n", params=texts)) == ["Blast", "Bolt"]
    assert list(rows("symbol,hp,attack\n#,9,0\n@,3,1\n")) == ["#", "@"]
    assert list(rows("tint,name,hp\n#ff0000,Imp,1\n,Bat,2\n", key="name")) == ["Imp", "Bat"]
    assert rows("name,hp,attack,note\nWall,,0,\nImp,3,1,\n")["Wall"] == {"attack": 0}


def test_a_line_that_may_be_a_row_is_refused_with_the_key_that_skips_it():
    content = "name,hp,attack\nWho,TBD,TBD\n" + BODY
    assert advised_keys(content) == {"skip": [2]}
    assert rows(content, skip=[2]) == UNITS


def test_header_and_skip_count_lines_as_an_editor_does():
    content = "hp,attack,name\n\nname,hp,attack\n1,2,3\n" + BODY
    assert rows(content, header=3, skip=4) == UNITS
    with pytest.raises(InputError, match="line 2 is empty"):
        rows(content, header=2)


def test_ids_keep_naming_the_rows():
    assert list(rows("id,name,hp\n7,Scout,30\n3,Brute,80\n")) == ["7", "3"]
    assert list(rows("unit,name,hp\n310,Scout,30\n102,Brute,80\n")) == ["310", "102"]
    assert list(rows("tag,name,hp\nsc,Scout,30\nbr,Brute,80\n")) == ["sc", "br"]
    assert read("hp,name\n30,Scout\n80,Brute\n", params=UNIT).find_row("80") == "Brute"


SPREAD = {"Scout": {"hp": 30, "resist": [5, 5, 15]}, "Brute": {"hp": 80, "resist": [20]}}


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        ("name,resist,,,hp\nScout,5,5,15,30\nBrute,20,,,80\n", {}),
        ("name,resist,hp,resist,resist\nScout,5,30,5,15\nBrute,20,80,-,\n", {}),
        ("name,hp,resist\nScout,30,5\n,,5\n,,15\nBrute,80,20\n", {}),
        ("name,hp,resist,\nScout,30,5,5\n,,15,\nBrute,80,20,\n", {}),
        ("name,hp,resist,,\n,,fire,ice,acid\nScout,30,5,5,15\nBrute,80,20,,\n", {}),
        ("#,name,hp,resist\n,Scout,30,5\n,,,5\n,,,15\n#,Old,1,1\n,,,2\n,Brute,80,20\n", {}),
        ("##var,name,hp,*resist#sep=;\n,Scout,30,5\n,,,5\n,,,15\n,Brute,80,20\n", {}),
        ("name,hp,resist\nScout,30,5/5/15\nBrute,80,20\n", {}),
        ("name,hp,resist\nScout,30,5、5，15\nBrute,80,20\n", {}),
        ("name,hp,a,b,c\nScout,30,5,5,15\nBrute,80,20\n", {"columns": dict.fromkeys("abc", "resist")}),
        ("stat,Scout,Brute\nhp,30,80\nresist,5,20\nresist,5,\nresist,15,\n", {"transpose": True}),
    ],
)
def test_a_list_keeps_every_item(content, keys):
    assert rows(content, params=(HP, RESIST), **keys) == SPREAD


def test_merged_headers_and_names_in_a_workbook():
    across = [["name", "hp", "resist"], ["Scout", 30, 5, 5, 15], ["Brute", 80, 20]]
    down = [["name", "hp", "resist"], ["Scout", 30, 5], ["", "", 5], ["", "", 15], ["Brute", 80, 20]]
    assert rows(workbook(across, "C1:E1"), "units.xlsx", (HP, RESIST)) == SPREAD
    assert rows(workbook(down, "A2:A4", "B2:B4"), "units.xlsx", (HP, RESIST)) == SPREAD


def test_a_list_of_words_goes_on_below():
    assert rows("name,tags,hp\nImp,fire,3\n,small,\n", params=(HP, TAGS))["Imp"]["tags"] == ["fire", "small"]


def test_numbered_columns_are_advised_as_one_list():
    table = read("name,resist[0],Resist 1\nScout,5,10\n", params=[RESIST])
    advice = table.mapping_line(table.columns, ["resist"])
    assert advice.endswith('columns = { "resist[0]" = "resist", "Resist 1" = "resist" } }')


def test_repeated_headers_are_always_a_list_for_a_model_without_types():
    found = values_of(read("name,resist,resist\nScout,5,5\nBrute,20,\n"), [Param("resist", "any")])
    assert found == {"Scout": {"resist": [5, 5]}, "Brute": {"resist": [20]}}


def test_a_gap_in_a_list_is_refused():
    with pytest.raises(InputError, match="empty item"):
        rows("name,resist,,\nScout,5,,15\nBrute,1,2,3\n", params=[RESIST])


def test_a_value_under_no_header_is_noted():
    table = read("name,hp,,attack\nScout,30,36,4\n", params=UNIT)
    assert values_of(table) == {"Scout": {"hp": 30, "attack": 4}}
    assert table.notes == ['units.csv: not read, since no header stands over their values: column C ("36").']


LEVELS = {"Scout 1": {"hp": 30}, "Scout 2": {"hp": 36}, "Brute 1": {"hp": 80}}


@pytest.mark.parametrize("second", ["Scout", ""])
def test_rows_by_level_are_refused_with_a_key_of_two_columns(second):
    content = f"name,level,hp\nScout,1,30\n{second},2,36\nBrute,1,80\n"
    assert advised_keys(content) == {"key": ["name", "level"]}
    assert rows(content, key=["name", "level"]) == LEVELS


def test_levels_without_a_column_are_refused_with_every_line_to_skip():
    assert advised_keys("name,hp\nScout,30\n,36\n,43\nBrute,80\n,96\n") == {"skip": [3, 4, 6]}


def test_a_repeated_name_matters_only_when_its_row_is_asked_for():
    table = read("name,hp\nScout,30\nWisp,5\nWisp,6\n", params=UNIT)
    assert table.value("Scout", "hp", HP) == 30
    with pytest.raises(InputError, match=r'line 4: "Wisp" already names line 3.*skip = \[4\]'):
        table.find_row("wisp")


TIERED = {"Scout": {"hp": 30, "damage_min": 2, "damage_max": 5}}


@pytest.mark.parametrize(
    "content",
    [
        "name,hp,damage,\n,,min,max\nScout,30,2,5\n",
        "Units\n,Damage,,\nname,min,max,hp\nScout,2,5,30\n",
        "name,hp,damage,damage\nname,hp,min,max\nScout,30,2,5\n",
        "##var,name,hp,damage,\n##type,string,int,Range,\n##var,,,min,max\n,Scout,30,2,5\n",
        'Damage,HP,Name\n"(Min=2,Max=5)",30,Scout\n',
        '---,HP,Damage\nScout,"30","(Min=2,Max=5.000000)"\n',
        f'---,HP,Damage\nScout,30,"(Kind=""a,(b"",Min_3_{"A" * 32}=2,Curve=(X=1,Y=(1,2)),Max=5)"\n',
    ],
)
def test_a_column_is_divided_by_a_second_line_or_by_a_struct(content):
    assert rows(content, params=DAMAGE) == TIERED


def test_header_joins_its_lines_with_dots():
    content = "name,melee,,,\n,damage,,reach,hp\n,min,max,,\nScout,2,5,1,30\n"
    columns = read(content, params=[HP], header=[1, 2, 3]).columns
    assert columns == ["name", "melee.damage.min", "melee.damage.max", "melee.reach", "hp"]


CONSTANTS = {"value": {"hp": 30, "attack": 4}}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("stat,Scout,Brute\nhp,30,80\nattack,4,9\n", UNITS),
        ("Scout,Brute,stat\n30,80,hp\n4,9,attack\n", UNITS),
        ("name,Scout,Brute\nhp,30,80\nattack,4,9\n", UNITS),
        ("Units,May\n,Scout,Brute\nOffence,,\nattack,4,9\n#hp,1,1\nhp,30,80\n", UNITS),
        ("stat,type,Scout,Brute,notes\nhp,int,30,80,life\nattack,int,4,9,\n", UNITS),
        ("key,value,note\nhp,30,starting life\nattack,4,per swing\n", CONSTANTS),
        ("key;type;value\nhp;int;30\ntitle;string;Arena\nattack;int;4\n", CONSTANTS),
        ("hp,30\nattack,4\n", CONSTANTS),
        ("Name,value,Flag\nString,int,boolean\nhp,30,\nPVP,,TRUE\nattack,4,\n", CONSTANTS),
        ("##column#var,##type,##,\nhp,int,生命,30\nattack,int,攻击,4\n", CONSTANTS),
        ('[{"key": "hp", "value": 30}, {"key": "attack", "value": 4}]', CONSTANTS),
    ],
)
def test_names_down_a_column_are_refused_with_the_key_that_turns_the_sheet(content, expected):
    assert advised_keys(content) == {"transpose": True}
    assert rows(content, transpose=True) == expected


def test_a_transposed_sheet_names_places_as_the_file_has_them():
    lines = [["stat", "Scout", "Brute"], ["hp", 30, "lots"], ["attack", 4, 9]]
    with pytest.raises(InputError, match=r"cell C2 \(Brute, hp\)"):
        rows(workbook(lines), "units.xlsx", transpose=True)
    with pytest.raises(InputError, match="line 2 reaches to column D"):
        rows("stat,Scout,Brute\nhp,1,200,80\nattack,4,9\n", transpose=True)


@pytest.mark.parametrize(
    ("encoding", "name"), [("gbk", "斥候"), ("shift_jis", "ソ表"), ("cp949", "정찰"), ("cp1251", "Ёж")]
)
def test_a_code_page_is_read_and_kept(encoding, name):
    table = read(f"name|hp\r\n{name}|30\r\n".encode(encoding), params=UNIT, encoding=encoding)
    assert (values_of(table), table.notes) == ({name: {"hp": 30}}, [])
    assert table.edited({(name, "hp"): 7}) == f"name|hp\r\n{name}|7\r\n".encode(encoding)


def test_the_wrong_encoding_is_named():
    with pytest.raises(InputError, match='line 2: this is not "utf-8"'):
        read("name,hp\n斥候,30\n".encode("gbk"), encoding="utf-8")


@pytest.mark.parametrize(
    ("content", "row", "column", "keys"),
    [
        ("##var,name,hp\n##type,string,int\n##,Old,30\n,Scout,@\n", "Scout", "hp", {}),
        ("stat,Brute,Scout\nattack,30,30\nhp,30,@\n", "Scout", "hp", {"transpose": True}),
        ("hp,@\nattack,30\n", "value", "hp", {"transpose": True}),
        ("name,level,hp\nScout,1,30\n,2,@\n", "Scout 2", "hp", {"key": ["name", "level"]}),
        ("name,damage,\n,min,max\nScout,30,@\n", "Scout", "damage_max", {}),
        ('---,Damage\nScout,"(Kind=""a"",Min=30,Max=@)"\n', "Scout", "damage_max", {}),
        ("name,hp\nScout,@ (8d6)\n", "Scout", "hp", {}),
    ],
)
def test_an_edit_finds_its_entry_in_any_layout(content, row, column, keys):
    table = read(content.replace("@", "30"), params=[*DAMAGE, ATTACK], **keys)
    assert table.edited({(row, column): 7}) == content.replace("@", "7").encode()


PIECES = [*',,,\n\n\n#"(=)/', "##var", "name", "hp", "attack", "resist", "int", "Imp", "1", "0", "(Min=2)"]
KEYS = [{}, {"transpose": True}, {"header": [1, 2]}, {"key": ["name", "hp"]}, {"skip": [2]}]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.sampled_from(["", "name,hp,resist,\n", "#,name,hp,hp\n", "name,attack,resist\nImp,"]),
    st.lists(st.sampled_from(PIECES), max_size=25),
    st.sampled_from(KEYS),
)
def test_any_sheet_gives_values_or_an_input_error(start, pieces, keys):
    try:
        table = read(start + "".join(pieces), params=(*UNIT, RESIST), **keys)
        found = values_of(table, (*UNIT, RESIST))
    except InputError as error:
        assert str(error).startswith("units.csv")
    else:
        assert list(table.contents().rows) == list(found)
        assert all(note.startswith("units.csv") for note in table.notes)
