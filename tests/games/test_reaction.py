import math

from scipy.stats import norm

from support.references import Case, check_references


def test_references(tmp_path):
    quick = norm.cdf(math.log(280 / 250) / 0.2)
    early = {"lost_by[false start]": 0.03 / (1 - 0.97 * quick)}
    cases = [
        Case({"rounds": 1, "false_start_rate": 0}, 100_000, win=quick),
        Case({"rounds": 1}, 100_000, win=0.97 * quick, **early),
        Case({}, 100_000, mean_ms=0.97 * 250 * math.exp(0.02) + 30, false_starts=0.15),
        Case({"spread": 0}, 100_000, win=0.97**5),
    ]
    check_references(tmp_path, "reaction", cases)
