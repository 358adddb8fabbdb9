import numpy as np
import pytest

from steelyard.core.columns import FamilyColumn
from steelyard.core.metrics import ITEMS
from steelyard.results.analysis import lifts as analysis
from steelyard.results.analysis.lifts import is_clear, lifts_of
from steelyard.results.stats.lifts import sum_of_rates
from support.made_runs import made_run


def games(holds, wins, target="win", dtype=np.int8):
    """The columns of games in which game g holds the card `c<i>` if `holds[g, i]`."""
    names = [f"c{i}" for i in range(holds.shape[1])]
    cards = FamilyColumn.of_text(ITEMS, np.ones(len(holds), bool), holds.sum(1), np.nonzero(holds)[1], names)
    return {target: wins.astype(dtype), "cards": cards}


def drawn(seed, chance_to_win, n=4000, items=50, held=0.3):
    rng = np.random.default_rng(seed)
    holds = rng.random((n, items)) < held
    return games(holds, rng.random(n) < chance_to_win(holds))


def test_a_planted_item_and_a_planted_pair_are_found(tmp_path):
    columns = drawn(1, lambda h: 0.3 + 0.15 * h[:, 7] + 0.3 * (h[:, 2] & h[:, 40]), n=20_000)
    found = lifts_of(made_run(tmp_path, {"a": columns}))
    assert [lift["key"] for lift in found["lifts"] if is_clear(lift)] in (
        ["c7", "c2", "c40"],
        ["c7", "c40", "c2"],
    )
    assert found["lifts"][0]["low"] < 0.15 < found["lifts"][0]["high"]
    (pair,) = found["item_pairs"]
    assert pair["keys"] == ["c2", "c40"] and pair["low"] < 0.3 < pair["high"]
    assert pair["together"] - pair["predicted"] == pytest.approx(pair["delta"])


@pytest.mark.parametrize(("rate", "held"), [(0.4, 0.3), (0.02, 0.01)])
def test_fifty_items_that_do_nothing_are_seldom_flagged(tmp_path, rate, held):
    cells = {f"seed {seed}": drawn(seed, lambda h: rate, n=1000, held=held) for seed in range(200)}
    found = lifts_of(made_run(tmp_path, cells, together=50))
    assert len(found["lifts"]) > 9900
    flagged = {each["cell"] for each in [*filter(is_clear, found["lifts"]), *found["item_pairs"]]}
    assert len(flagged) <= 0.05 * len(cells)


@pytest.mark.parametrize(
    "chance_to_win",
    [lambda h: 0.05 + 0.4 * h[:, 0] + 0.4 * h[:, 1], lambda h: 1 / (1 + np.exp(4 - 2 * h[:, :2].sum(1)))],
    ids=["adding in points", "multiplying in odds"],
)
def test_two_strong_items_that_do_not_help_each_other_are_no_pair(tmp_path, chance_to_win):
    found = lifts_of(made_run(tmp_path, {"a": drawn(2, chance_to_win, n=100_000, items=4)}))
    assert sum(map(is_clear, found["lifts"])) == 2 and found["item_pairs"] == []


def test_lifts_do_not_depend_on_how_the_trials_were_split(tmp_path):
    cells = {str(seed): drawn(seed, lambda h: 0.2 + 0.6 * (h[:, 0] & h[:, 1]), items=9) for seed in range(4)}
    whole = lifts_of(made_run(tmp_path, cells, together=4))
    assert len(whole["item_pairs"]) == 4 and whole == lifts_of(made_run(tmp_path, cells, step=333))


@pytest.mark.parametrize(
    ("sizes", "rates"), [((3, 997), (0.02, 0.02)), ((40, 60), (0.9, 0.3)), ((500, 1500), (0.5, 0.45))]
)
def test_the_interval_of_a_lift_covers_the_truth(sizes, rates):
    rng, runs = np.random.default_rng(3), 4000
    groups = [(rng.binomial(n, rate, runs), np.full(runs, n)) for n, rate in zip(sizes, rates)]
    _, low, high = sum_of_rates(groups, (1, -1), 0.05)
    assert np.mean((low <= rates[0] - rates[1]) & (rates[0] - rates[1] <= high)) > 0.945


def test_only_the_commonest_items_are_paired(tmp_path, monkeypatch):
    monkeypatch.setattr(analysis, "MOST_PAIRED_ITEMS", 3)
    held = np.array([0.1, 0.5, 0.1, 0.4, 0.6])
    columns = drawn(4, lambda h: 0.1 + 0.4 * (h[:, 1] & h[:, 4]) + 0.4 * (h[:, 0] & h[:, 2]), 20_000, 5, held)
    found = lifts_of(made_run(tmp_path, {"a": columns}))
    assert [pair["keys"] for pair in found["item_pairs"]] == [["c1", "c4"]]
    assert "among its 3 commonest" in found["notes"][0]


def test_a_lift_needs_a_rate(tmp_path):
    holds = np.array([[True], [False], [True], [False]])
    without = lifts_of(made_run(tmp_path, {"a": games(holds, np.arange(4), "gold", np.int64)}))
    assert without["lifts"] == [] and "Return `win`, or band a rate" in without["notes"][0]
    (lift,) = lifts_of(made_run(tmp_path, {"a": games(holds, holds[:, 0], dtype=np.int64)}))["lifts"]
    assert (lift["with"], lift["without"]) == (1, 0)


GAME = """
import random

def play(p):
    cards = random.choices(["a]b", "<b>", "=1+1", "Anger"], k=3)
    hero = random.choice(["Mage", "Bard", None])
    alive = random.random() < 0.2 + 0.4 * ("Anger" in cards) + 0.2 * (hero == "Mage")
    alive = None if random.random() < 0.1 else alive
    return {"win": True, "alive": alive, "cards": cards, "hero": hero, "killer": None if alive else "Nob"}
"""


def test_lifts_of_the_first_banded_rate_agree_with_a_loop_over_the_games(project):
    project.write("game.py", GAME)
    bands = '[[sweep.band]]\nmetric = "alive"\nlow = 0.1\n'
    project.write("spec.toml", f'trials = 3000\n[[sweep]]\nmodel = "game.py:play"\n{bands}')
    project.run()
    rows = project.store.sql("SELECT * FROM trials WHERE alive IS NOT NULL").to_pylist()
    lifts = project.store.lifts()["lifts"]
    assert [lift["family"] for lift in lifts] == ["cards"] * 4 + ["hero"] * 2
    assert (lifts[0]["key"], lifts[4]["key"]) == ("Anger", "Mage")
    for lift in lifts:
        groups = {True: [], False: []}
        for row in rows:
            if row[lift["family"]] is not None:
                groups[lift["key"] in row[lift["family"]]].append(row["alive"])
        expected = ["alive", np.mean(groups[True]), np.mean(groups[False]), sum(map(len, groups.values()))]
        assert [lift[name] for name in ("metric", "with", "without", "n")] == pytest.approx(expected)
