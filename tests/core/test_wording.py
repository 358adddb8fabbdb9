"""Figures have the digits that a designer can act on, and never read as something that they are not."""

import re

import numpy as np
import pytest

from steelyard.core.wording import estimate
from steelyard.results.stats.intervals import wilson


@pytest.mark.parametrize(
    ("figure", "text"),
    [
        ((0.5054, 0.5023, 0.5085, True), "50.5% [50.2, 50.8]"),
        ((0.51, 0.41, 0.61, True), "51% [41, 61]"),
        ((1.0, 0.999962, 1.0, True), "100.0% [99.9, 100.0]"),
        ((0.99995, 0.99988, 0.99998, True), ">99.9% [99.9, 100.0]"),
        ((0.0, 0.0, 0.000038, True), "0.0% [0.0, 0.1]"),
        ((0.00012, 0.00008, 0.00017, True), "0.012% [0.008, 0.017]"),
        ((0.99598792, 0.99598788, 0.99598796, False), "0.996 [0.995, 0.996]"),
        ((2.658, 2.650, 2.666, False), "2.66 [2.65, 2.67]"),
        ((12345.678, 12344.1, 12347.2, False), "12,346 [12,344, 12,347]"),
        ((0.1 + 0.2, 0.3, 0.1 + 0.2, False), "0.3"),
        ((2 / 3, 2 / 3, 2 / 3, False), "0.6667"),
        ((100.0, 100.0, 100.0, False), "100"),
        ((3.0, None, None, False), "3 [?, ?]"),
    ],
)
def test_an_estimate_s_digits(figure, text):
    assert estimate(*figure) == text


def test_the_digits_shown_bear_out_the_verdict():
    assert estimate(0.0, 0.0, 0.000038, True, band=[None, 0.0001]) == "0.000% [0.000, 0.004]"
    rng = np.random.default_rng(0)
    for n in 10 ** rng.integers(3, 9, 500):
        rate = rng.choice([0.001, 0.3, 0.999])
        value = rng.binomial(n, rate) / n
        low, high = (float(end) for end in wilson(value, n, 0.05))
        start, end = map(
            float, re.search(r"\[(.*), (.*)\]", estimate(value, low, high, True, band=[rate, None])).groups()
        )
        assert start < end
        assert (start >= round(rate * 100, 1)) if low >= rate else (start <= round(rate * 100, 1))
        assert (end >= round(rate * 100, 1)) if high >= rate else (end <= round(rate * 100, 1))
