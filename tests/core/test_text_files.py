"""Files are read in the encoding that they were saved in, however short or odd their text is."""

from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from steelyard.core.text import decode

seeded = settings(derandomize=True, deadline=None, max_examples=300)
ANY_TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\ufeff\0"), max_size=40)
NAMES = st.text(st.characters(codec="cp1252", min_codepoint=32), min_size=1, max_size=8)


def is_utf_8(data):
    return data.decode("utf-8", "ignore").encode() == data


def with_more(file, more):
    return file.edited([(len(file.text), len(file.text), more)])


@seeded
@given(ANY_TEXT)
@example("name,hp\r\nBär,596\r\n€5,820\r\n")
@example("# coding: cp1252\nJäger")
def test_valid_utf_8_is_read_as_utf_8(text):
    file = decode(text.encode())
    assert (file.text, file.encoding, file.has_mark) == (text, "utf-8", False)


@seeded
@given(st.lists(NAMES, min_size=1, max_size=3))
@example(["Café"])
@example(["™", "€5", "Cœur"])
def test_a_short_windows_1252_table_is_read_and_saved_as_such(names):
    text = "name;hp\r\n" + "".join(f"{name};30\r\n" for name in names)
    data = text.encode("cp1252")
    assume(not is_utf_8(data))
    file = decode(data)
    assert file.text == text
    assert with_more(file, "€") == data + b"\x80"


@seeded
@given(ANY_TEXT, st.sampled_from(["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]))
def test_a_byte_order_mark_is_obeyed_and_kept(text, encoding):
    file = decode(f"\ufeff{text}".encode(encoding))
    assert file.text == text
    assert with_more(file, "7") == f"\ufeff{text}7".encode(encoding)


@seeded
@given(NAMES, st.sampled_from(["name", "名字"]), st.sampled_from(["utf-16-le", "utf-16-be"]))
def test_utf_16_needs_no_mark(name, header, encoding):
    text = f"{header},hp\n{name},30\n"
    file = decode(text.encode(encoding))
    assert file.text == text
    assert with_more(file, "7") == f"{text}7".encode(encoding)


def test_an_edit_keeps_the_bytes_of_a_character_that_has_two_codes():
    data = b"\xfb\xfc,30"
    file = decode(data, "cp932")
    assert file.text.encode("cp932") != data
    assert file.edited([(2, 4, "7")]) == b"\xfb\xfc,7"


@seeded
@given(st.binary(max_size=40))
@example("name,hp\nImp,3 # 弱い、速い\n".encode("shift_jis"))
@example(b"\xef\xbb\xbfcaf\xe9")
@example(b"\xff\xfea")
def test_any_bytes_are_saved_as_they_were(data):
    file = decode(data)
    assert file.edited([(0, len(file.text), "")]) + file.text.encode(file.encoding, "surrogatepass") == data
