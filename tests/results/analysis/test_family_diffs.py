import math

import numpy as np
import pytest

from steelyard.core.columns import FamilyColumn
from steelyard.core.metrics import Family, MetricKind, Shape
from steelyard.results.analysis.diff.diff import diff_runs
from steelyard.results.analysis.diff.flips import flipped_games
from steelyard.results.reports.changes.diff import diff_report
from steelyard.results.reports.formats import render
from steelyard.sims.python.outcomes import to_columns
from support.made_runs import made_run


def diff_of(store, base, head, *, seed=0, margin=None, step=1 << 17):
    """Diff two lists of results, each played as one cell."""
    one, other = (to_columns(games, {}, 0) for games in (base, head))
    return diff_runs(made_run(store, {"a": one}, step=step), made_run(store, {"a": other}, seed=seed), margin)


def by_metric(found):
    return {row["metric"]: row for row in found.rows}


def text_of(found):
    return render(diff_report(found), "table").decode()


def series(values):
    games, steps = values.shape
    family = Family(Shape.SERIES, MetricKind.FLOAT)
    return FamilyColumn(family, np.ones(games, bool), np.full(games, steps), values.ravel())


@pytest.mark.parametrize("seed", [0, 1], ids=["paired", "unpaired"])
@pytest.mark.parametrize(
    ("before", "after"), [(["a"], ["a", "new"]), ([], ["new"]), ("a", "new"), ({"a": 1}, {"a": 1, "new": 1})]
)
def test_the_first_appearance_of_a_member_is_a_change_from_zero(tmp_path, before, after, seed):
    base, head = [{"x": before}] * 400, [{"x": after if i % 4 == 0 else before} for i in range(400)]
    for games, sign in (((base, head), 1), ((head, base), -1)):
        rows = by_metric(diff_of(tmp_path, *games, seed=seed))
        row = rows["x[new]"]
        assert (row["verdict"], row["delta"], row["n"]) == ("changed", sign * 0.25, 400)
        assert (row["family"], row["key"], row["base" if sign > 0 else "head"]) == ("x", "new", 0)
        assert not any(name.endswith("applies") for name in rows)


def test_paired_members_agree_with_a_loop_over_the_games(tmp_path):
    rng = np.random.default_rng(5)

    def game():
        cards = None if rng.random() < 0.2 else rng.choice(list("abcde"), rng.integers(4)).tolist()
        return {"cards": cards, "spent": {key: int(rng.integers(9)) for key in cards or "z"}}

    base, head = ([game() for _ in range(900)] for _ in range(2))
    rows = by_metric(diff_of(tmp_path, base, head, step=250))
    both = [(a["cards"], b["cards"]) for a, b in zip(base, head) if None not in (a["cards"], b["cards"])]
    for key in "abcde":
        gaps = [(key in after) - (key in before) for before, after in both]
        row = rows[f"cards[{key}]"]
        assert (row["n"], row["flipped"]) == (len(both), np.count_nonzero(gaps))
        assert (row["base"], row["delta"]) == pytest.approx(
            (np.mean([key in a for a, _ in both]), np.mean(gaps))
        )
        spent = np.mean([b["spent"].get(key, 0) - a["spent"].get(key, 0) for a, b in zip(base, head)])
        assert rows[f"spent[{key}]"]["delta"] == pytest.approx(spent)
    assert [name for name in rows if name.endswith("applies")] == ["cards applies"]


def test_a_long_series_blunts_the_test_on_win_no_more_than_one_metric(tmp_path):
    def width(extra):
        games = ([{"win": i % k == 0, "gold": extra} for i in range(600)] for k in (2, 3))
        row = by_metric(diff_of(tmp_path, *games))["win"]
        return row["high"] - row["low"]

    assert width(list(range(60))) == width(7)


@pytest.mark.slow
def test_an_unchanged_series_of_200_steps_is_seldom_flagged(tmp_path):
    rng, flagged, seeds = np.random.default_rng(6), 0, 40
    for i in range(seeds):
        curves = [series(rng.normal(size=(150, 200)).cumsum(axis=1)) for _ in range(2)]
        base, head = (
            made_run(tmp_path, {"a": {"gold": curve}}, seed=i % 2 * k) for k, curve in enumerate(curves)
        )
        flagged += "changed" in diff_runs(base, head).counts()
    assert flagged <= 0.05 * seeds


def curves(bonus):
    return [{"win": i % 2 == 0, "gold": [i % 7 + bonus(day) for day in range(30)]} for i in range(200)]


def test_a_series_is_summed_up_in_one_line(tmp_path):
    found = diff_of(tmp_path, curves(lambda day: 0), curves(lambda day: 20 * max(0, day - 11)))
    assert len(found.by_size(every_member=True)) == 18
    assert [row["metric"] for row in found.by_size()] == ["gold[29]"]
    text = text_of(found)
    assert "gold is higher from step 12, by up to 360" in text and "gold[20]" not in text


def test_a_series_that_crosses_its_base_says_both(tmp_path):
    text = text_of(diff_of(tmp_path, curves(lambda day: 0), curves(lambda day: (day > 19) * 5 - (day < 4))))
    assert "gold is lower from step 0 to 3, by up to 1" in text and "higher from step 20, by up to 5" in text


def test_games_that_last_longer_are_a_change(tmp_path):
    found = diff_of(tmp_path, [{"hp": [9, 8]}] * 100, [{"hp": [9, 8, 7]}] * 100)
    assert by_metric(found)["hp[2] applies"]["verdict"] == "changed"
    assert "hp reaches step 2 in 0.0% -> 100.0% of the games" in text_of(found)


@pytest.mark.parametrize("name", ["gold", "gold[*]"])
def test_a_margin_on_a_family_holds_for_each_member_without_its_own(tmp_path, name):
    found = diff_of(tmp_path, curves(lambda day: 0), curves(lambda day: 2), margin={name: 3, "gold[5]": 1})
    assert [row["metric"] for row in found.by_size(every_member=True)] == ["gold[5]"]


@pytest.mark.parametrize("seed", [0, 1], ids=["paired", "unpaired"])
def test_a_change_in_the_share_of_never_is_a_change(tmp_path, seed):
    base, head = ([{"day": math.inf if i % 10 < k else 5.0 + i % 3} for i in range(500)] for k in (1, 4))
    found = diff_of(tmp_path, base, head, seed=seed)
    rows = by_metric(found)
    assert list(rows) == ["day", "day never"] and rows["day never"]["verdict"] == "changed"
    assert (rows["day never"]["base"], rows["day never"]["head"]) == pytest.approx((0.1, 0.4))
    assert flipped_games(found.base, found.head, 0, 0, "day")[0]["trial"] == 1


def test_the_same_nevers_are_the_same(tmp_path):
    games = [{"day": math.inf if i % 2 else 3.0, "boss": math.inf} for i in range(50)]
    assert diff_of(tmp_path, games, games).counts() == {"same": 1}


def test_a_flipped_game_shows_the_member_that_differs(tmp_path):
    base = [{"win": True, "cards": ["a"]}] * 20
    found = diff_of(tmp_path, base, [*base[:7], {"win": True, "cards": ["a", "b"]}, *base[8:]])
    for metric in (None, "cards", "cards[b]"):
        (game,) = flipped_games(found.base, found.head, 0, 0, metric)
        assert (game["trial"], game["base"]["cards[b]"], game["head"]["cards[b]"]) == (7, False, True)


BANDED_GAME = """
    import math
    import random
    from dataclasses import dataclass

    @dataclass
    class Params:
        bonus: int = 0

    def play(p: Params):
        return {
            "day": math.inf if p.bonus else 3.0,
            "gold": [random.randint(0, 2) + 1000 * (random.random() < 0.003)],
            "few": {"a": p.bonus},
            "many": dict.fromkeys("abcdef", p.bonus),
        }
"""
BANDED_SPEC = """
    trials = 1000

    [[sweep]]
    model = "game.py:play"
    band = [
        { metric = "day", stat = "median", high = 5 },
        { metric = "few[*]", high = 9 },
        { metric = "many[*]", high = 9 },
    ]
"""


def test_a_report_names_each_change_once_and_words_never(project):
    project.write("game.py", BANDED_GAME)
    project.write("spec.toml", BANDED_SPEC)
    found = diff_runs(project.run(), project.run(set="bonus=1"))
    text = text_of(found)
    assert "-> never" in text
    assert "few[a] " in text and "few: a" not in text
    assert "many: a" in text and "many[b]" not in text
    # A step is shown by its median, so its warning is left to the JSON.
    assert by_metric(found)["gold[0]"]["warning"] and "few games carry" not in text
