import re
import statistics

import pytest

from steelyard.sims import Rng
from steelyard.sims.game_log import recording
from steelyard.sims.games.rpg.loot import Loot, check, drop_table, loot, prd_mean_wait, prd_step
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
        Case({"bag_slots": 0}, 100, bag_value=0),
        Case({"mode": "prd", "drop_rate": 0.0}, 100, first_top=301, longest_drought=300, distinct_items=0),
    ]
    check_references(tmp_path, "loot", cases)


def test_the_remedies_narrow_the_wait(tmp_path):
    n, sds = 10_000, {"plain": 83.4, "prd": 52.1, "pity": 35.7}
    rows = play(tmp_path, "loot", [Case({"mode": mode}, n) for mode in sds]).summary.to_pylist()
    found = [row["sd"] for row in rows if row["metric"] == "first_top"]
    assert found == pytest.approx(list(sds.values()), rel=4 / n**0.5)  # holds up to a kurtosis of 5


def test_collecting_fifteen_equally_likely_items():
    p = Loot(kills=200, drop_rate=1.0, tier_weights=(6, 4, 4, 1), bag_slots=0)
    table, waits = drop_table(p), []
    for trial in range(300):
        with recording() as lines:
            loot(p, Rng(1, trial), table)
        items = [re.search(r"item (\d+)", line)[1] for line in lines]
        waits.append(1 + max(items.index(str(item)) for item in range(1, 16)))
    assert statistics.mean(waits) == pytest.approx(49.77, abs=4 * statistics.stdev(waits) / len(waits) ** 0.5)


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
        (Loot(tier_items=(10**6,) * 4), "add up to 4,000,000"),
    ],
)
def test_refusals(p, message):
    with pytest.raises(ValueError, match=message):
        check(p)
