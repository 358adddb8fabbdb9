import numpy as np
from scipy.stats import binom

from support.references import Case, check_references


def test_the_error_is_a_difference_of_two_binomials(tmp_path):
    missed, false_counts = binom.pmf(range(13), 12, 0.03), binom.pmf(range(25), 24, 0.01)
    errors = np.convolve(missed[::-1], false_counts)  # from -12 up
    flawless = missed[0] * false_counts[0]
    cases = [
        Case({}, 200_000, win=errors[12], lucky=errors[12] - flawless, error=0.24 - 0.36, missed=0.36),
        Case({"tolerance": 1}, 200_000, win=errors[11:14].sum(), false_counts=0.24),
    ]
    check_references(tmp_path, "counting", cases)
