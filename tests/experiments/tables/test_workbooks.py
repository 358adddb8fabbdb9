"""xlsx and ods workbooks."""

import datetime
import io
import zipfile

import pytest
import xlsxwriter

from steelyard.core.errors import InputError
from steelyard.experiments.tables import BLANK
from steelyard.sims.params import Param
from support import tables

HP, CRIT, BOSS = Param("hp", "int"), Param("crit", "float"), Param("boss", "bool")
ROWS = [("name", "hp", "crit", "boss"), ("Golem", 54, 0.125, False), ("Wächter", 1200, 1.125, True)]


def xlsx(change=lambda book, sheet: None):
    """ROWS from cell B3 on, under a title."""
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Enemies")
        sheet.merge_range("A1:E1", "Enemies, third draft")
        for at, row in enumerate(ROWS):
            sheet.write_row(2 + at, 1, row)
        change(book, sheet)
    return data.getvalue()


def ods(*rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{''.join(map(ods_cell, row))}</table:table-row>" for row in rows)
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Enemies">{body}<table:table-row table:number-rows-repeated="1048000">'
            '<table:table-cell table:number-columns-repeated="1024"/></table:table-row></table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return data.getvalue()


def ods_cell(value):
    if isinstance(value, tuple):
        attributes, text = value
    elif isinstance(value, bool):
        attributes, text = f'office:value-type="boolean" office:boolean-value="{str(value).lower()}"', value
    elif isinstance(value, str):
        attributes, text = 'office:value-type="string"', value
    else:
        attributes, text = f'office:value-type="float" office:value="{value}"', value
    paragraph = "" if text == "" else f"<text:p>{text}</text:p>"
    return f"<table:table-cell {attributes}>{paragraph}</table:table-cell>"


def values(data, file="balance.xlsx", **options):
    table = tables.read(data, file, **options)
    return [(row, *(table.value(row, p.name, p) for p in (HP, CRIT, BOSS))) for row in table.rows]


def test_a_workbook_and_a_german_csv_give_the_rows_of_the_clean_csv():
    clean = "name,hp,crit,boss\nGolem,54,0.125,false\nWächter,1200,1.125,true\n".encode()
    german = "Name;HP;Crit;Boss\r\nGolem;54;12,5%;FALSCH\r\nWächter;1.200;1,125;WAHR\r\n".encode("cp1252")
    files = {"clean.csv": clean, "german.csv": german, "balance.xlsx": xlsx(), "balance.ods": ods(*ROWS)}
    for file, data in files.items():
        assert repr(values(data, file)) == repr(ROWS[1:]), file


def test_saved_values_percents_and_blanks():
    def change(book, sheet):
        sheet.write_formula("C4", "=50*1.1", None, 50 * 1.1)
        sheet.write("D4", 0.85, book.add_format({"num_format": "0.0%"}))
        sheet.write("C5", 85, book.add_format({"num_format": '0"%"'}))
        sheet.write_blank("D5", None, book.add_format({"bold": True}))
        sheet.write("F3", "unread")
        sheet.write_formula("F4", "=1/0", None, "#DIV/0!")

    assert values(xlsx(change)) == [("Golem", 55, 0.85, False), ("Wächter", 85, BLANK, True)]


def test_a_merged_cell_holds_for_each_of_its_rows():
    assert [row[1] for row in values(xlsx(lambda _, sheet: sheet.merge_range("C4:C5", 70)))] == [70, 70]


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda _, sheet: sheet.write_formula("C5", "=1/0", None, "#DIV/0!"), "gives the error #DIV/0!"),
        (lambda _, sheet: sheet.write_formula("C5", "=C4*2", None, ""), "no saved value"),
        (lambda _, sheet: sheet.write_formula("C5", "=C4*2"), "no saved value"),
        (lambda book, sheet: sheet.write("C5", 1, book.add_format({"num_format": 9})), 'got "100%"'),
        (lambda _, sheet: sheet.write_string("C5", "1,000"), "does not settle"),
        (
            lambda book, sheet: sheet.write(
                "C5", datetime.date(2024, 3, 4), book.add_format({"num_format": 14})
            ),
            "date or time",
        ),
    ],
)
def test_xlsx_faults_name_the_cell(write, message):
    with pytest.raises(
        InputError, match=rf"balance.xlsx, sheet Enemies, cell C5 \(Wächter, hp\): .*{message}"
    ):
        values(xlsx(write))


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (('table:formula="of:=1/0" office:value-type="string" office:string-value=""', "#DIV/0!"), "#DIV/0!"),
        (('table:formula="of:=[.B2]*2"', ""), "no saved value"),
        (('office:value-type="percentage" office:value="1"', "100%"), 'got "100%"'),
    ],
)
def test_ods_faults_name_the_cell(cell, message):
    with pytest.raises(InputError, match=rf"sheet Enemies, cell B4 \(Imp, hp\): .*{message}"):
        values(ods(*ROWS, ("Imp", cell, 1, True)), "balance.ods")


def test_choosing_a_sheet():
    def spare(book, _):
        book.add_worksheet("Empty")
        hidden = book.add_worksheet("Lookups")
        hidden.write("A1", 1)
        hidden.hide()

    assert values(xlsx(spare)) == ROWS[1:]
    two = xlsx(lambda book, _: book.add_worksheet("Notes").write("A1", "later"))
    assert values(two, sheet="enemies") == ROWS[1:]
    with pytest.raises(InputError, match="several sheets: Enemies, Notes"):
        values(two)
    with pytest.raises(InputError, match='Did you mean "Enemies"'):
        values(two, sheet="Enemy")


def test_numbered_rows_and_no_editing():
    table = tables.read(xlsx(), "balance.xlsx", key="hp")
    assert table.rows == ["54", "1200"]
    assert table.edited({("54", "crit"): 0.5}) is None


def test_a_stray_far_cell_is_refused_before_it_fills_memory():
    with pytest.raises(InputError, match="XFD1048576"):
        values(xlsx(lambda _, sheet: sheet.write("XFD1048576", "x")))


@pytest.mark.parametrize("damage", [lambda data: data[:900], lambda data: b"name,hp\nA,1\n"])
def test_a_damaged_workbook(damage):
    with pytest.raises(InputError, match=r"balance\.xlsx is damaged"):
        values(damage(xlsx()))
