"""JSON, YAML, TOML, XML, Unity's assets and Godot's resources."""

import io
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.core.errors import InputError
from steelyard.experiments.spec_parser import parse_spec
from steelyard.sims.params import Param
from support.tables import HP, UNIT, UNITS, advised_keys, read, rows, text, values_of

LISTED = [{"name": name, **values} for name, values in UNITS.items()]
RESIST = Param("resist", "list", item=HP)

# In each, @ stands for the Brute's 80 hit points.
FILES = {
    "comments.json": """
        // Not 80 any more?
        [{"name": "Scout", "hp": 30, "attack": 4, "url": "http://x", "cost": 80,}, /* 80 */
         {name: 'Brute', "hp": @, "attack": 9},]
    """,
    "maker.json": """
        [null,
        {"id":1,"name":"Scout","hp":30,"attack":4,"drops":[{"kind":80}]},
        {"id":2,"name":"","hp":80,"attack":0,"drops":[]},
        {"id":3,"name":"Brute","hp":@,"attack":9,"drops":[]}]
    """,
    "deep.json": """
        {"meta": {"v": 80}, "data": {"tags": [{"name": "x"}], "roster": {"Scout": {"hp": 30, "attack": 4},
         "Brute": {"hp": "@", "attack": 9}}}}
    """,
    "castle.cdb": """
        {"sheets": [{"name": "items", "columns": [{"name": "id"}], "lines": [{"id": "Axe", "price": 80}]},
         {"name": "mobs", "columns": [{"name": "hp"}], "separators": [],
          "lines": [{"id": "Scout", "hp": 30, "attack": 4}, {"id": "Brute", "hp": @, "attack": 9}]}]}
    """,
    "list.yaml": """
        # Units
        - {name: Scout, hp: 30, attack: 4}
        - name: Brute   # was 80
          hp: @
          attack: 9
    """,
    "anchors.yml": """
        defaults: &foot {hp: 30, attack: 9}
        units:
          Scout: {<<: *foot, attack: 4}
          Brute: !Heavy
            <<: *foot
            hp: @
    """,
    "documents.yaml": "---\nname: Scout\nhp: 30\nattack: 4\n---\nname: Brute\nhp: @\nattack: 9\n---\n",
    "array.toml": """
        version = 80
        [[unit]]
        name = "Scout"
        hp = 30
        attack = 4
        [[unit]]
        name = "Brute"
        hp = @  # a lot
        attack = 9
    """,
    "sections.toml": 'v = 2\n[about]\nby = "QA"\n[Scout]\nhp = 30\nattack = 4\n[Brute]\nhp = @\nattack = 9\n',
    "attributes.xml": """
        <?xml version="1.0" encoding="utf-8"?>
        <units xmlns="urn:game" version="2"><!-- hp="80" -->
          <unit name="Scout" hp="30" attack="4"/><unit name="Brute" attack="9" hp='@'/>
        </units>
    """,
    "properties.xml": """
        <game><units>
          <unit id="Scout"><property name="hp" value="30"/><stat name="attack">4</stat></unit>
          <unit id="Brute"><hp value="@"/><attack unit="points">9</attack></unit>
        </units></game>
    """,
    "defs.xml": """
        <Defs>
          <UnitDef Name="Foot" Abstract="True"><attack>4</attack></UnitDef>
          <UnitDef ParentName="Foot"><defName>Scout</defName><hp>30</hp></UnitDef>
          <UnitDef ParentName="Foot"><defName>Brute</defName><hp> @ </hp><attack>9</attack></UnitDef>
          <SoundDef><defName>Thud</defName></SoundDef>
        </Defs>
    """,
    "roster.asset": """
        %YAML 1.1
        %TAG !u! tag:unity3d.com,2011:
        --- !u!114 &11400000
        MonoBehaviour:
          m_ObjectHideFlags: 0
          m_Script: {fileID: 11500000, guid: 00000000000000000000000000000e80, type: 3}
          m_Name: Roster
          icons:
          - {fileID: 80}
          entries:
          - name: Scout
            _hp: 30
            <Attack>k__BackingField: 4
          - name: Brute
            _hp: @
            <Attack>k__BackingField: 9
        --- !u!21 &-2100000 stripped
        Material:
          m_Name: Skin
    """,
    "roster.tres": """
        [gd_resource type="Resource" script_class="Roster" load_steps=4 format=3 uid="uid://b80"]

        [ext_resource type="Script" path="res://unit.gd" id="1_a"]

        [sub_resource type="Resource" id="Resource_a"]
        script = ExtResource("1_a")
        name = &"Scout"
        hp = 30
        attack = 4

        [sub_resource type="Resource" id="Resource_b"]
        name = "Brute"
        hp = @ ; tuned
        attack = 9.0
        tint = Color(1, 0.5, 1e-05, 1)

        [resource]
        units = Array[ExtResource("1_a")]([SubResource("Resource_a"), SubResource("Resource_b")])
    """,
}


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_each_format_is_read_and_edited_in_place(file, encoding, line_end):
    def saved(hp):
        return text(FILES[file]).replace("@", hp).replace("\n", line_end).encode(encoding)

    table = read(saved("80"), file, UNIT)
    assert values_of(table) == UNITS
    assert table.edited({("Brute", "hp"): 125}) == saved("125")


def test_a_value_without_a_place_of_its_own_is_not_edited():
    shared = read("a: &a {hp: 30, attack: 1}\nb: {<<: *a, attack: 2}\nc: {attack: 30}\n", "t.yaml", UNIT)
    assert shared.edited({("b", "hp"): 7}) is None
    assert shared.edited({("c", "hp"): 7}) is None
    assert shared.edited({("c", "attack"): 7}).endswith(b"c: {attack: 7}\n")


UNITY = """
    %YAML 1.1
    %TAG !u! tag:unity3d.com,2011:
    --- !u!114 &11400000
    MonoBehaviour:
      m_GameObject: {fileID: 0}
      m_Name: Scout
      m_EditorClassIdentifier:
      hp: 30
      damage:
        min: 2
      resist: 0500000006000000
      drops:
      - {item: {fileID: 1}, hp: 1}
"""
GODOT = """
    [gd_resource type="Resource" load_steps=2 format=2]
    [sub_resource type="Resource" id=1]
    min = 2
    [resource]
    name = "Scout"
    about = "Two
    lines, [and] a \\"quote\\""
    hp = 30
    damage = SubResource( 1 )
    resist = PoolIntArray( 5, 6 )
    0/size = Vector2( -1.5, inf )
    extra = { "a": [ 1, null ], 2: Object(InputEventKey,"device":0) }
"""
ONE_UNIT = {
    "a.json": '{"name": "Scout", "hp": 30, "damage": {"min": 2}, "resist": [5, 6], "drops": [{"hp": 1}]}',
    "Scout.json": '{"unit": {"name": "x", "hp": 1}, "hp": 30, "damage": {"min": 2}, "resist": "5|6"}',
    "Scout.toml": "hp = 30\nresist = [5, 6]\n[damage]\nmin = 2\n",
    "a.xml": '<unit name="Scout"><hp>30</hp><damage min="2"/><resist><li>5</li><li>6</li></resist></unit>',
    "b.xml": '<a><unit name="Scout" hp="30" damage_min="2"><resist>5</resist><resist>6</resist></unit></a>',
    "c.xml": '<units><by/><unit name="Scout" hp="30" resist="5|6"><damage name="x" min="2"/></unit></units>',
    "a.asset": UNITY,
    "a.tres": GODOT,
}


@pytest.mark.parametrize("file", ONE_UNIT)
def test_one_object_is_one_row(file):
    params = (HP, Param("damage.min", "int"), RESIST)
    assert rows(text(ONE_UNIT[file]), file, params) == {
        "Scout": {"hp": 30, "damage.min": 2, "resist": [5, 6]}
    }


def test_a_unity_asset_with_old_line_ends_keeps_its_name():
    assert read(text(UNITY).replace("\n", "\r"), "a.asset", UNIT).rows == ["Scout"]


def test_what_stands_beside_the_rows_is_noted():
    table = read(json.dumps({"items": [{"price": 3}], "mobs": LISTED}), "t.json", UNIT)
    assert table.notes == ['t.json, "mobs": skipped beside its rows: items.']


def test_keys_that_are_numbers_name_their_rows():
    assert list(rows('{"20": {"name": "Imp", "hp": 1}, "5": {"name": "Ox", "hp": 2}}', "t.json")) == [
        "20",
        "5",
    ]


def test_a_row_may_have_none_of_the_wanted_values():
    assert rows('{"Imp": {"hp": 1}, "Ghost": {"flies": true}}', "t.json") == {"Imp": {"hp": 1}, "Ghost": {}}


def test_yaml_keeps_the_text_that_was_typed():
    code = Param("code", "text")
    found = rows("NO: {code: 007}\non: {code: 1:30}\n1.10: {code: no}\n", "t.yaml", [code])
    assert found == {"NO": {"code": "007"}, "on": {"code": "1:30"}, "1.10": {"code": "no"}}


def test_columns_reach_into_lists():
    content = '[null, {"name": "Scout", "params": [30, 0, 4]}, {"name": "Brute", "params": [80, 0, 9]}]'
    table = read(content, "t.json", UNIT, columns={"params.0": "hp", "params[2]": "attack"})
    assert values_of(table) == UNITS
    assert table.edited({("Brute", "attack"): 7}) == content.replace("9]", "7]").encode()


@pytest.mark.parametrize("shape", [dict, lambda pairs: [{"name": name, **row} for name, row in pairs]])
def test_values_in_a_group_keep_their_rows(shape):
    content = json.dumps(shape((name, {"stats": values}) for name, values in UNITS.items()))
    table = read(content, "t.json", UNIT)
    assert table.rows == list(UNITS)
    assert '{ "stats.hp" = "hp", "stats.attack" = "attack" }' in table.mapping_line(
        table.columns, ["hp", "attack"]
    )
    assert rows(content, "t.json", columns={"stats.hp": "hp", "stats.attack": "attack"}) == UNITS


SHEETS = json.dumps({"sheets": [{"name": "foes", "lines": LISTED[:1]}, {"name": "units", "lines": LISTED}]})


def test_several_tables_are_refused_with_the_path_of_the_likeliest():
    assert advised_keys(SHEETS, "t.cdb") == {"sheet": "sheets.units.lines"}


@pytest.mark.parametrize("sheet", ["sheets.units.lines", "sheets.1.lines", "sheets.Units", "units"])
def test_sheet_is_a_dotted_path_that_enters_lists_by_name(sheet):
    assert rows(SHEETS, "t.cdb", sheet=sheet) == UNITS


def test_a_table_with_misnamed_columns_is_not_passed_over_for_another():
    content = json.dumps({"heroes": LISTED, "units": [{"name": "Imp", "life": 3}]})
    assert advised_keys(content, "t.json") == {"sheet": "units"}


def alias_bomb():
    return "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


def resource_bomb():
    section = "[sub_resource id={0}]\na = SubResource({1})\nb = SubResource({1})\n"
    sections = "".join(section.format(n + 1, n) for n in range(40))
    return f"[gd_resource]\n{sections}[resource]\nhp = SubResource(40)\n"


DEEP = "[" * 3000 + "]" * 3000
REFUSED = {
    "deep.toml": (f"a = {DEEP}", "nested more than 100"),
    "dotted.toml": ("a." * 500 + "a = 1", "nested more than 100"),
    "deep.json": (DEEP, "nested more than 100"),
    "deep.jsonc": (f"// a\n{DEEP}", "nested more than 100"),
    "deep.yaml": (DEEP * 30, "nested more than 100"),
    "deep.xml": ("<a>" * 3000 + "</a>" * 3000, "nested more than 100"),
    "deep.tres": (f"[resource]\na = {DEEP}", "nested more than 100"),
    "aliases.yaml": (alias_bomb(), "references that multiply"),
    "references.tres": (resource_bomb(), "references that multiply"),
    "wide.json": (
        json.dumps([dict.fromkeys(map(str, range(20_000)), 1)]),
        "20,000 columns, which is too large",
    ),
    "loop.yaml": ("a: &a [*a]", "line 1: .a names no anchor"),
    "object.yaml": ("- !!python/object/apply:len [[]]", "line 1: a table cannot hold Python objects"),
    "entity.xml": ('<!DOCTYPE a [<!ENTITY b "30">]><a hp="&b;"/>', "XML entities"),
    "twice.yaml": ("A: {hp: 1}\nA: {hp: 2}\n", '"A" stands twice'),
    "twice.jsonc": ('{"A": {"hp": 1, "hp": 2}, /* */}', "this key twice"),
    "bad.yaml": ("a: 1\n b: 2\n", "line 2, column 3: not valid YAML"),
    "bad.toml": ("a = 1\nb =\n", "not valid TOML.*line 2"),
    "bad.xml": ("<a>\n<b></a>", "not valid XML.*line 2"),
    "bad.tres": ("[resource]\nhp = = 3\n", "line 2, column 6: not a valid Godot resource"),
    "binary.asset": ("\0\0\0\1Unity", "Force Text"),
    "units.lua": ("return {\n  Scout = { hp = 30, attack = 4 },\n}\n", r"format that is not read \(.lua\)"),
    "units.ini": ("[Scout]\nhp=30\n", r"format that is not read \(.ini\)"),
    "units.parquet": ("PAR1\0\0\0\1x", r"format that is not read \(.parquet\)"),
}


@pytest.mark.parametrize("file", REFUSED)
def test_a_refusal_is_one_line_that_names_the_file(file):
    content, message = REFUSED[file]
    with pytest.raises(InputError, match=rf"^{file}.*{message}.*\Z"):
        rows(content, file)


def test_delimited_text_may_have_any_suffix():
    assert rows("name,hp\nImp,3\n", "units.bytes") == {"Imp": {"hp": 3}}


@pytest.mark.parametrize("line", [f"a = {DEEP}", "a." * 500 + "a = 1"])
def test_a_spec_is_held_to_the_same_depth(line):
    with pytest.raises(InputError, match="nested more than 100"):
        parse_spec(f'[[sweep]]\nmodel = "duel"\nset.{line}'.encode(), "spec.toml")


def test_a_workbook_is_measured_before_it_is_unpacked():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.infolist()[0].file_size = 1_500_000_000
    with pytest.raises(InputError, match=r"unpacks to 1\.5 GB, and the limit is 400"):
        read(data.getvalue(), "units.xlsx")


KEYS = st.sampled_from(["name", "hp", "attack", "units", "a", ""])
DOCUMENTS = st.recursive(
    st.none() | st.integers(0, 3) | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=10,
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(DOCUMENTS, st.sampled_from([(), UNIT]), st.sampled_from([None, "units", "a.0"]))
def test_any_document_reads_alike_as_json_and_yaml_or_is_refused(document, params, sheet):
    def outcome(file):
        try:
            return values_of(read(json.dumps(document), file, params, sheet=sheet))
        except InputError:
            return None

    assert outcome("t.json") == outcome("t.yaml")
