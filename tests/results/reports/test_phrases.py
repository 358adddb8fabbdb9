import pytest
from hypothesis import given
from hypothesis import strategies as st

from steelyard.results.reports.phrases import judged, miss_text, shortened

WORDS = st.sampled_from(["Ancient", "Guardian of the", "Northern Wastes", "1", "12", ", ", "hero = ", "…"])


@given(st.lists(st.lists(WORDS, max_size=12).map(" ".join), max_size=12), st.integers(16, 70))
def test_shortened_names_stay_apart(names, most):
    labels = shortened(names, most)
    assert len(set(labels.values())) == len(set(names))


def test_a_shortened_name_keeps_what_tells_it_apart():
    names = [
        f"Ancient Guardian of the Wastes {number} and Keeper of the Northern Gate" for number in (17, 42)
    ]
    first, second = shortened(names, 18).values()
    assert "17" in first and "42" in second and len(first) <= 18
    (pair,) = shortened([f"hero = Witch, enemy = {names[0]}"], 30).values()
    assert pair.startswith("Witch, Ancient") and len(pair) <= 30


@pytest.mark.parametrize(
    ("value", "band", "rate", "said"),
    [(0.255, [0.3, 0.6], True, "4.5 points"), (14, [None, 12], False, "2.0"), (0.5, [0.3, None], True, "")],
)
def test_a_miss_is_the_distance_to_the_nearest_edge(value, band, rate, said):
    assert miss_text(value, band, rate, 1) == said


def test_a_miss_of_an_open_band_names_its_end():
    assert judged("26%", "below", "at least 30%", False, "4 points").text == "26% <- 4 points below 30%"
