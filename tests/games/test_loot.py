import re

import numpy as np
import pytest

from steelyard.sims import Rng
from steelyard.sims.game_log import recording
from steelyard.sims.games.rpg._bags import fits, grid_bag
from steelyard.sims.games.rpg.loot import Grid, Loot, check, drop_table, loot, prd_mean_wait, prd_step
from support.references import Case, check_references, play

METRICS = ("win", "first_top", "top_drops", "longest_drought", "bag_value")
REFERENCES = {
    "plain": (1 - 0.99**300, "95.145", 3, (167.8, 0.2), (561.9, 0.5)),
    "prd": ("0.999221", "99.985", (2.641, 0.003), (140.3, 0.1), (529.3, 0.3)),
    "pity": (1, "63.397", (4.411, 0.004), (97.71, 0.02), (693.3, 0.4)),
    "no_repeat": (1, 16, 1, 284, 206),
}


def test_reference_values(tmp_path):
    cases = [Case({"mode": mode}, 30_000, **dict(zip(METRICS, row))) for mode, row in REFERENCES.items()]
    cases += [
        Case({"policy": "keep"}, 30_000, bag_value=(105.8, 0.2)),
        Case({"mode": "no_repeat", "drop_rate": 1.0, "kills": 15}, 100, distinct_items=15, bag_value=206),
        # The long-run rates; starting cold costs less than one drop.
        Case({"mode": "pity", "kills": 100_000}, 30, top_drops=(100_000 / 63.397, 0.25)),
        Case({"mode": "prd", "kills": 100_000}, 30, top_drops=(1000, 0.25)),
        Case({"mode": "no_repeat", "drop_rate": 1.0}, 100, kills_to_full_set=15, discards=0),
        Case({"drop_rate": 1.0, "tier_weights": [6, 4, 4, 1], "kills": 400}, 5000, kills_to_full_set="49.77"),
        Case(
            {"drop_rate": 1.0, "tier_weights": [1, 0, 0, 0], "bag": "weight"}, 10, bag_value=40, discards=260
        ),
        Case({"drop_rate": 1.0, "tier_weights": [0, 0, 1, 0], "bag": "grid"}, 10, bag_value=4 * 20),
        Case({"bag_slots": 0}, 100, bag_value=0),
        Case({"mode": "prd", "drop_rate": 0.0}, 100, first_top=301, longest_drought=300, distinct_items=0),
    ]
    check_references(tmp_path, "loot", cases)


def test_the_remedies_narrow_the_wait(tmp_path):
    n, sds = 10_000, {"plain": 83.4, "prd": 52.1, "pity": 35.7}
    rows = play(tmp_path, "loot", [Case({"mode": mode}, n) for mode in sds]).summary.to_pylist()
    found = [row["sd"] for row in rows if row["metric"] == "first_top"]
    assert found == pytest.approx(list(sds.values()), rel=4 / n**0.5)  # holds up to a kurtosis of 5


def replay(p, trial):
    """The outcome, and the items that dropped, from 0."""
    with recording() as lines:
        outcome = loot(p, Rng(1, trial), drop_table(p))
    return outcome, [int(item) - 1 for item in re.findall(r"item (\d+)", "\n".join(lines))]


@pytest.mark.parametrize(
    ("held", "fit"),
    [
        ((20, 0, 0, 0), True),
        ((21, 0, 0, 0), False),
        ((0, 10, 0, 0), True),
        ((4, 0, 4, 0), True),
        ((0, 0, 5, 0), False),  # 20 cells, but the fifth column is one wide
        ((0, 4, 0, 2), True),
    ],
)
def test_a_grid_goes_by_shape(held, fit):
    assert fits(np.array(held), grid_bag(*Grid())) == fit


def test_an_item_is_turned_to_fit():
    assert fits(np.array([1]), grid_bag(3, 2, [2], [3]))


def test_a_knapsack_bounds_the_bag_by_weight():
    p = Loot(bag="weight", kills=100)
    tier_of = drop_table(p).tier_of
    for trial in range(20):
        outcome, items = replay(p, trial)
        best = np.zeros(p.weight_limit + 1)
        for tier in tier_of[items]:
            load = p.tier_loads[tier]
            best[load:] = np.maximum(best[load:], best[:-load] + p.tier_values[tier])
        assert 0.9 * best[-1] <= outcome.bag_value <= best[-1]


def test_the_best_of_each_category_is_worn_and_takes_no_slot():
    # The 15 items are worth 206. The six categories' best are the top item, four of 20 and one of 5.
    outcome, _ = replay(Loot(mode="no_repeat", equip=True, bag_slots=9), 0)
    assert (outcome.worn_value, outcome.bag_value, outcome.discards) == (185, 21, 0)


def test_only_an_item_that_left_the_bag_can_drop_again():
    assert sorted(replay(Loot(mode="not_in_bag"), 0)[1]) == list(range(15))
    outcome, items = replay(Loot(mode="not_in_bag", bag_slots=5), 0)
    assert (outcome.bag_value, outcome.discards) == (180, len(items) - 5)
    assert [items.count(item) for item in range(10, 15)] == [1] * 5 and len(items) > 100


def test_prd_steps():
    assert prd_step(0.01) == pytest.approx(0.000156042, abs=5e-10)
    assert prd_step(0.25) == pytest.approx(0.0847441, abs=5e-8)


@pytest.mark.parametrize("chance", [0.95, 0.6, 0.002, 0.0005, 0.00002])
def test_prd_keeps_the_mean_wait(chance):
    step, still_waiting, wait, kills = prd_step(chance), 1.0, 0.0, 0
    while still_waiting > 1e-15:
        kills += 1
        wait += still_waiting
        still_waiting *= 1 - min(1, step * kills)
    assert wait == pytest.approx(1 / chance, rel=1e-9)


def test_prd_solves_any_rarity():
    assert prd_mean_wait(prd_step(1e-15)) == pytest.approx(1e15, rel=1e-9)


def test_swap_goes_by_value_and_not_by_tier():
    p = Loot(mode="no_repeat", tier_values=(50, 1, 7, 2), bag_slots=7)
    assert loot(p, Rng(), drop_table(p)).bag_value == 6 * 50 + 7


@pytest.mark.parametrize(
    ("p", "message"),
    [
        (Loot(tier_items=(1, 2)), "have 4, 2 and 4 values"),
        (Loot(tier_weights=(1,), tier_items=(1,), tier_values=(1,)), "two tiers or more"),
        (Loot(tier_weights=(0, 0, 0, 0)), "all 0"),
        (Loot(drop_rate=1.0, tier_weights=(0, 0, 0, 3)), "Lower drop_rate"),
        (Loot(bag="weight", tier_loads=(1, 2)), "tier_loads has 2 values"),
        (Loot(bag="grid", grid=Grid(columns=9, rows=7)), "over 62 cells"),
        (Loot(tier_items=(10**6,) * 4), "add up to 4,000,000"),
    ],
)
def test_refusals(p, message):
    with pytest.raises(ValueError, match=message):
        check(p)
