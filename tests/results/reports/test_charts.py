"""The pictures in the HTML report."""

import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from steelyard.results.reports.charts import to_svg
from steelyard.results.reports.document import Chart, Mark, Measure

SVG = "{http://www.w3.org/2000/svg}"


def drawn(chart):
    return ElementTree.fromstring(to_svg(chart))


def points(picture):
    """Return the place of each estimate, in pixels from the top left corner of the plot."""
    found = [each for each in picture.iter() if each.get("aria-roledescription") == "point"]
    return [tuple(map(float, re.findall(r"[-+.e\d]*\d", each.get("transform")[10:]))) for each in found]


def texts(picture):
    return [each.text for each in picture.iter(f"{SVG}text")]


@pytest.mark.slow
@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.lists(st.floats(-1e299, 1e299), min_size=1, max_size=4), st.sampled_from(["", "x"]))
@example([0.0], "")
@example([1e-9, 1e200], "x")
def test_every_point_lies_in_its_chart_and_in_order(values, axis):
    marks = [Mark(str(i), value, None, value, "", x=i) for i, value in enumerate(sorted(values))]
    picture = drawn(Chart("", marks, Measure("gold"), axis))
    dots = points(picture)
    assert all(0 <= x <= int(picture.get("width")) and 0 <= y <= int(picture.get("height")) for x, y in dots)
    along = [-y if axis else x for x, y in dots]
    assert len(dots) == len(values) and along == sorted(along)


def test_a_number_too_large_to_draw_is_still_worded():
    marks = [Mark("a", 1, 0, float("inf"), "one"), Mark("b", 1.7e308, -1.7e308, None, "huge")]
    picture = drawn(Chart("", marks, Measure("gold")))
    assert len(points(picture)) == 1
    assert {"one", "huge"} <= set(texts(picture))


def test_the_change_of_a_rate_is_drawn_in_points():
    chart = Chart("", [Mark("a", 0.2, 0.1, 0.3, "")], Measure("change in win", True), changes=True)
    assert {"change in win, in points", "0", "20"} <= set(texts(drawn(chart)))


@pytest.mark.parametrize("axis", [False, True])
def test_titles_and_names_stay_text(axis):
    title = "a\"b'\\<i>&datum.x"
    names = ["constructor", "__proto__", "</svg><script>", "a\"'\\"]
    marks = [Mark(name, x, x, x, "", x=x, y=name) for name in names for x in range(1 + axis)]
    picture = drawn(Chart("", marks, Measure(title), title * axis))
    assert {title, *names} <= set(texts(picture))
    assert len(points(picture)) == len(marks)


def test_a_report_without_charts_loads_no_chart_library():
    script = """
import sys
from steelyard.results.reports import document, formats, run
from steelyard.results.reports.changes import diff, history
for format in formats.FORMATS:
    formats.render(document.plain_report("", [{"a": 1}]), format)
print(sorted({"altair", "vl_convert"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
