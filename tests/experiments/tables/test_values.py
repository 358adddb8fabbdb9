"""Cells by declared type, number styles, and writing numbers back."""

import csv
import io
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.core.errors import InputError
from steelyard.experiments.tables import BLANK
from steelyard.sims.params import Param
from support import tables

INT, FLOAT, BOOL, TEXT, DICE, ANY = (Param("x", k) for k in ("int", "float", "bool", "text", "dice", "any"))
INTS, FLOATS, TEXTS = (Param("x", "list", item=item) for item in (INT, FLOAT, TEXT))
ELEMENT = Param("x", "choice", choices=("fire", "dark_ice"))


def table_of(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return tables.read(text.getvalue().encode(), "t.csv")


def value(text, param, separator=",", below="", beside="", other="y"):
    rows = [("name", "x", other), ("A", text, beside or "7"), ("B", below, "7")]
    return table_of(rows, separator).value("A", "x", param)


@pytest.mark.parametrize(
    ("text", "param", "expected"),
    [
        ("", INT, BLANK),
        ("+3", INT, 3),
        ("−3", INT, -3),
        ("３０", INT, 30),
        ("30.0", INT, 30),
        ("9007199254740993", INT, 2**53 + 1),
        ("1,000,000", INT, 10**6),
        ("12,34,567", INT, 1234567),
        ("$1,250.50", FLOAT, 1250.5),
        ("1.5E+3", INT, 1500),
        ('="30"', INT, 30),
        ("85%", FLOAT, 0.85),
        ("7.3 %", FLOAT, 0.073),
        ("1/4", FLOAT, 0.25),
        ("-", Param("x", "int", optional=True), None),
        ("WAHR", BOOL, True),
        ("Yes", BOOL, True),
        ("0", BOOL, False),
        ("Dark Ice", ELEMENT, "dark_ice"),
        ("2.0", Param("x", "choice", choices=(1, 2)), 2),
        ("007", TEXT, "007"),
        ("NA", TEXT, "NA"),
        ("NA", Param("x", "text", optional=True), None),
        ("18 (4d6 + 4)", INT, 18),
        ("18 (4d6 + 4)", DICE, "4d6+4"),
        ("15 (natural armor)", FLOAT, 15.0),
        ("1d6+1 cold", DICE, "1d6+1"),
        ("7 (2d8 − 2) fire damage", DICE, "2d8-2"),
        ("6/12", INTS, [6, 12]),
        ("6/12", FLOATS, [6.0, 12.0]),
        ("1/4", FLOATS, [0.25]),
        ("1/4", Param("x", "list", item=FLOAT, length=2), [1.0, 4.0]),
        ("剑，盾、弓", TEXTS, ["剑", "盾", "弓"]),
        ("１００，２００", INTS, [100, 200]),
        ("and/or", TEXTS, ["and/or"]),
        ("words/en.txt", Param("x", "path"), "words/en.txt"),
        ("2D6 + 3", DICE, "2d6+3"),
        ("d8", DICE, "1d8"),
        ("1|2.5", FLOATS, [1.0, 2.5]),
        ("0,5; 1,5", FLOATS, [0.5, 1.5]),
        ("1,2,3", FLOATS, [1.0, 2.0, 3.0]),
        ("320,0.5", FLOATS, [320.0, 0.5]),
        ("100,1", INTS, [100, 1]),
        ("[100,200]", INTS, [100, 200]),
        ("100,200", Param("x", "list", item=INT, length=2), [100, 200]),
        ("4", INTS, [4]),
        ("-", INTS, []),
        ("STRIKE, SYSTEM", TEXTS, ["STRIKE", "SYSTEM"]),
        ("3", ANY, 3),
        ("2.5", ANY, 2.5),
        ("TRUE", ANY, True),
        ("no", ANY, "no"),
        ("007", ANY, "007"),
        ("4E21", ANY, "4E21"),
        ("2d6", ANY, "2d6"),
    ],
)
def test_reads_by_declared_type(text, param, expected):
    assert repr(value(text, param)) == repr(expected)


@pytest.mark.parametrize(
    ("text", "param", "message"),
    [
        ("85%", INT, "without the percent sign"),
        ("100%", INT, "without the percent sign"),
        ("85%", Param("x", "float", low=0, high=100), "without the percent sign"),
        ("2.5", INT, "expected a whole number"),
        ("1.00000000000000000001", INT, "expected a whole number"),
        ("101", Param("x", "int", high=100), "at most 100"),
        ("1e999", FLOAT, "expected a number"),
        ("NaN", FLOAT, "expected a number"),
        ("1 2", INT, "expected a whole number"),
        ("-", INT, "empty the cell"),
        ("#DIV/0!", TEXT, "formula gives the error #DIV/0!"),
        ("=B2*2", INT, "is a formula"),
        ("maybe", BOOL, "true or false"),
        ("fier", ELEMENT, 'Did you mean "fire"'),
        ("2d", DICE, "not dice"),
        ("1d6 + STR", DICE, "not dice"),
        ("1d6 cold plus 1d4 fire", DICE, "not dice"),
        ("5 million", INT, "expected a whole number"),
        ("6/12", INT, "expected a whole number"),
        ("1||2", INTS, "empty item"),
        ("100,200", INTS, r"Put \| between"),
        ("1,000,2,000", INTS, r"Put \| between"),
        ("1,5", FLOATS, r"Put \| between"),
    ],
)
def test_refuses_with_place_and_cure(text, param, message):
    with pytest.raises(InputError, match=rf"t.csv, line 2 \(A, x\): .*{message}"):
        value(text, param)


@pytest.mark.parametrize(
    ("text", "param", "file", "expected"),
    [
        ("1,000", INT, {"below": "2,000,000"}, 1000),
        ("1,000", INT, {"beside": "0.5"}, 1000),
        ("1,000", INT, {"below": "1,250"}, 1000),
        ("1,000", FLOAT, {"separator": ";", "beside": "2,5"}, 1.0),
        ("1.000", INT, {"separator": ";", "beside": "2,5"}, 1000),
        ("1.250", INT, {"separator": ";"}, 1250),
        ("1.250", FLOAT, {"separator": ";", "below": "0.5", "beside": "2,5"}, 1.25),
        ("1.125", FLOAT, {}, 1.125),
        ("1,125", FLOAT, {"separator": "\t", "beside": "0,5"}, 1.125),
        ("2,5", FLOAT, {"separator": "\t", "beside": "1.5"}, 2.5),
        ("0,5", FLOATS, {"separator": ";", "beside": "2,5"}, [0.5]),
        ("100,1", FLOATS, {"beside": "0.9"}, [100.0, 1.0]),
        ("115,116", INTS, {"below": "26,27", "beside": "0.9"}, [115, 116]),
        ("115,116", ANY, {"below": "26,27", "beside": "0.9"}, "115,116"),
    ],
)
def test_the_file_settles_its_style(text, param, file, expected):
    assert repr(value(text, param, **file)) == repr(expected)


@pytest.mark.parametrize("param", [INT, FLOAT, ANY])
@pytest.mark.parametrize("separator", ",;\t|")
def test_1_000_alone_is_never_guessed(param, separator):
    with pytest.raises(InputError, match=r"may be 1000 or 1, .* Write 1000 or 1\."):
        value("1,000", param, separator)


@pytest.mark.parametrize(
    ("text", "file"),
    [
        ("1.125", {"separator": ";"}),
        ("1.125", {"separator": "\t"}),
        ("1.125", {"beside": "100,1"}),  # perhaps a list
        ("1.125", {"separator": ";", "beside": "1.2", "other": "patch"}),
        ("1,125", {"below": "1.5|0,5"}),
        ("100,1", {"beside": "0.9"}),
        ("2,5", {"separator": ";", "below": "2.5"}),
    ],
)
def test_weak_or_mixed_evidence_settles_nothing(text, file):
    with pytest.raises(InputError, match=r"does not settle|Use one decimal mark"):
        value(text, FLOAT, **file)


@pytest.mark.parametrize(("text", "param"), [("6/12", FLOAT), ("18 (4d6)", INT), ("1d6 cold", DICE)])
def test_what_was_assumed_of_a_value_is_noted_once_a_column(text, param):
    table = table_of([("name", "x"), ("A", text), ("B", text)], ",")
    for row in table.rows:
        table.value(row, "x", param)
    (note,) = table.notes
    assert note.startswith(f't.csv, line 2 (A, x): "{text}" was read as')


NUMBERS = st.builds(
    lambda n, places: Decimal(n).scaleb(-places), st.integers(-(10**7), 10**7), st.integers(0, 4)
)
STYLES = [
    (",", ".", ""),
    (",", ".", ","),
    (";", ",", "."),
    (";", ",", " "),
    ("\t", ".", ","),
    ("\t", ",", "."),
]


def styled(number, mark, group):
    return f"{number:,f}".translate({ord("."): mark, ord(","): group})


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(NUMBERS, min_size=1, max_size=3), st.sampled_from(STYLES), st.booleans())
def test_a_number_is_right_or_refused_and_right_once_settled(numbers, style, settled):
    separator, mark, group = style
    rows = [
        (f"r{at}", styled(n, mark, group), f"0{mark}5" if settled else "1") for at, n in enumerate(numbers)
    ]
    table = table_of([("name", "x", "y"), *rows], separator)
    for row, number in zip(table.rows, numbers):
        try:
            assert table.value(row, "x", FLOAT) == float(number)
        except InputError:
            assert not settled


@pytest.mark.parametrize(
    ("before", "new", "after"),
    [
        ("name,x\r\nA,  30 \r\nB,30", 36, "name,x\r\nA,  36 \r\nB,30"),
        ('"name","x"\n"A","30"\n', -4, '"name","x"\n"A","-4"\n'),
        ("name;x\nA;0,50\n", 0.7, "name;x\nA;0,70\n"),
        ("name;x\nA;2\n", 2.5, "name;x\nA;2,5\n"),
        ("name;x;y\nA;1.200;0,5\n", 13500, "name;x;y\nA;13.500;0,5\n"),
        ("name;x\nA;1.200\n", 2000, "name;x\nA;2000\n"),
        ("name\tx\nA\t1.5\n", 1.125, "name\tx\nA\t1.1250\n"),
        ('name,x\nA,2\nB,"0,5"\n', 2.5, 'name,x\nA,"2,5"\nB,"0,5"\n'),
        ("name,x\nA,85%\n", 0.575, "name,x\nA,57.5%\n"),
        ('name,x\nA,"1,000,000"\nB,"1,000"\n', 5, 'name,x\nA,"5.0"\nB,"1,000"\n'),
        ("name,x\nA,+3\n", 4, "name,x\nA,+4\n"),
        ("name,y,z,x\nA,1\nB,1,2,3\n", 9, "name,y,z,x\nA,1,,9\nB,1,2,3\n"),
        ('Größe\nname,y,x\nA,"é\n""x""",1\n', 2, 'Größe\nname,y,x\nA,"é\n""x""",2\n'),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_an_edit_changes_only_its_cell(before, new, after, encoding):
    table = tables.read(before.encode(encoding), "t.csv")
    assert table.edited({("A", "x"): new}) == after.encode(encoding)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(NUMBERS, NUMBERS, NUMBERS, st.sampled_from(STYLES))
def test_an_edit_reads_back_and_keeps_its_neighbour(old, neighbour, new, style):
    separator, mark, group = style
    rows = [("name", "x"), ("A", styled(old, mark, group)), ("B", styled(neighbour, mark, group))]
    before = table_of(rows, separator)
    after = tables.read(before.edited({("A", "x"): float(new)}), "t.csv")
    assert after.value("A", "x", FLOAT) == float(new)
    try:
        kept = before.value("B", "x", FLOAT)
    except InputError:
        return
    assert after.value("B", "x", FLOAT) == kept
