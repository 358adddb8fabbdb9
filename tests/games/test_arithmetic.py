import math

import pytest
from scipy.stats import binom, norm

from steelyard.sims.games.numbers.arithmetic import Arithmetic, check
from support.references import Case, check_references


def test_references(tmp_path):
    fixed = {"spread": 0, "min_digits": 2, "seconds_per_digit": 0.5}  # 3 seconds a sum, the last on the bell
    right = 0.97**4
    # The round is too short for two sums, but for times 5 standard deviations below their median.
    one_sum = {"seconds": 2.5, "digits": 1, "spread": 0.1}
    cases = [
        Case(fixed | {"target": 18}, 50_000, answered=20, correct=20 * right, win=binom.sf(17, 20, right)),
        Case(one_sum, 50_000, answered=norm.cdf(math.log(2.5 / 2.4) / 0.1)),
        Case({"spread": 0, "seconds_per_digit": 0}, 20_000, correct=60 * ((0.97 + 0.97**2) / 2) ** 2),
    ]
    check_references(tmp_path, "arithmetic", cases)


def test_an_empty_range_of_digits_is_refused():
    with pytest.raises(ValueError, match="Lower it"):
        check(Arithmetic(min_digits=3))
