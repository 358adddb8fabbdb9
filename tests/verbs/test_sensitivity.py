import pytest

from steelyard.results.analysis.tuning import load_sensitivity
from steelyard.results.reports.formats import html
from steelyard.results.reports.formats.terminal import render
from steelyard.results.reports.search.sensitivity import sensitivity_report
from steelyard.verbs.sensitivity import sensitivity
from support.duels import ROSTER, write_duels
from support.exact_duel import ENEMIES, HEROES, exact_duel

COLUMNS = ("hp", "hit", "min", "max")


def measure(project, **options):
    return sensitivity(project.folder / "spec.toml", store=project.store_path, engine="local", **options)


def test_the_duel_matches_exact_differences_and_max_turns_does_nothing(project):
    project.write("spec.toml", 'trials = 40_000\n[[sweep]]\nmodel = "duel"')
    result = project.json("sensitivity", "spec.toml")
    assert result["inert"] == ["max_turns"]
    sides, truths = {"hero": HEROES["Barbarian"], "enemy": ENEMIES["Warden"]}, {"max_turns": (0, 0)}
    for side, numbers in sides.items():
        for column in COLUMNS:
            moved = sides | {side: [n + (c == column) for n, c in zip(numbers, COLUMNS)]}
            truths[f"{side}.{column}"] = [a - b for a, b in zip(exact_duel(**moved), exact_duel(**sides))]
    for place, metric in enumerate(("win", "turns")):
        rows = [row for row in result["rows"] if row["metric"] == metric]
        assert [row["rank"] for row in rows] == list(range(1, 10))
        assert [abs(row["delta"]) for row in rows] == sorted(
            (abs(row["delta"]) for row in rows), reverse=True
        )
        for row in rows:
            assert row["low"] <= truths[row["knob"]][place] <= row["high"]
            assert row["verdict"] == ("same" if row["knob"] == "max_turns" else "changed")
    assert load_sensitivity(project.store.run(result["run"])) == result


def test_with_knobs_only_they_move_by_their_own_steps_in_the_cells_that_they_feed(project):
    knobs = '"heroes.Witch.hp" = { from = 20, to = 60, step = 4 }\n"enemies.Rat.hit" = [40, 55, 60]'
    write_duels(project, ROSTER + "[tune]\n" + knobs)
    rows = [row for row in measure(project, trials=2000)["rows"] if row["metric"] == "win"]
    assert {(row["knob"], row["step"]) for row in rows} == {("heroes.Witch.hp", 4), ("enemies.Rat.hit", -5)}
    assert len(rows) == len(ENEMIES) + len(HEROES)


def test_a_step_goes_down_where_up_is_not_allowed(project):
    project.write("spec.toml", '[[sweep]]\nmodel = "duel"\nset.hero = { hit = 100, min = 9 }')
    steps = {row["knob"]: row["step"] for row in measure(project, trials=100)["rows"]}
    assert (steps["hero.hit"], steps["hero.min"], steps["hero.max"]) == (-1, -1, 1)


def test_decimals_take_a_clean_step_and_a_crash_costs_only_its_own_step(project):
    project.write(
        "game.py",
        """
        from typing import NamedTuple
        from steelyard.sims import model

        class Shop(NamedTuple):
            growth: float = 1.15
            tax: float = 0.07
            slots: int = 2
            open: bool = True

        @model(compile=False)
        def play(p: Shop, rng):
            return {"price": 10 * p.growth + p.tax + 0 / (p.slots - 3)}
        """,
    )
    project.write("spec.toml", 'trials = 4\n[[sweep]]\nmodel = "game.py:play"')
    result = measure(project)
    assert [(row["knob"], row["step"]) for row in result["rows"]] == [("growth", 0.1), ("tax", 0.001)]
    assert result["rows"][0]["delta"] == pytest.approx(1)
    assert (result["status"], result["inert"]) == ("incomplete", [])
    assert "slots" in result["notes"][-1]


SHOP = """
    from dataclasses import dataclass, field

    @dataclass
    class Shop:
        prices: dict = field(default_factory=lambda: {"gacha": 900, "unused": 5})
        rewards: list[int] = field(default_factory=lambda: [50, 60])
        xp: list[int] = field(default_factory=lambda: list(range(40)))
        luck: int = 100
        steps: int = 1
        mode: str = "easy"

    def play(p: Shop, rng):
        roll = rng.random()
        gold = p.rewards[1] * 2 * roll - p.prices["gacha"] / 2 + min(p.luck, 100)
        return {"gold": gold, "curve": [gold + rng.random() for _ in range(p.steps * 60 - 59)]}
"""


def test_entries_are_stepped_a_cap_is_seen_from_below_and_the_rest_is_named(project):
    project.write("game.py", SHOP)
    project.write("spec.toml", 'trials = 300\n[[sweep]]\nmodel = "game.py:play"')
    result = measure(project, workers=1)
    rows = {row["knob"]: row for row in result["rows"] if row["metric"] == "gold"}
    gacha, luck = rows["prices.gacha"], rows["luck"]
    assert (gacha["step"], gacha["delta"], gacha["per_point"]) == pytest.approx((10, -5, -0.5))
    assert (luck["step"], luck["delta"], luck["per_point"]) == pytest.approx((-1, -1, 1))
    assert [knob for knob, row in rows.items() if row["one_way"]] == ["luck"]
    assert rows["rewards.1"]["low"] < 1 < rows["rewards.1"]["high"]
    assert result["inert"] == ["prices.unused", "rewards.0"]
    assert [each["name"] for each in result["left_out"]] == ["xp", "mode"]
    assert [run.id for run in project.store.runs()] == [result["run"]]
    text = render(sensitivity_report(result))
    assert "gold is moved most by prices.gacha" in text
    assert len(text.splitlines()) < 30
    assert "<svg" in html.render(sensitivity_report(result))


def test_a_long_curve_blunts_a_plain_metric_no_more_than_one_number_does(project):
    project.write("game.py", SHOP)
    project.write("spec.toml", 'trials = 300\ntune."rewards.1" = [60, 61]\n[[sweep]]\nmodel = "game.py:play"')
    short, long = (measure(project, set={"steps": steps}, workers=1)["rows"] for steps in (1, 2))
    assert (len(short), len(long)) == (2, 62)
    assert short[0]["metric"] == long[0]["metric"] == "gold"
    assert (short[0]["low"], short[0]["high"]) == pytest.approx((long[0]["low"], long[0]["high"]))
    assert long[1]["high"] - long[1]["low"] > short[1]["high"] - short[1]["low"]


INCOME = """
    import math
    from dataclasses import dataclass

    @dataclass
    class Job:
        wage: int = 10
        days: int = 5

    def play(p: Job, rng):
        sources = {"wage": p.wage * p.days, "loot": 60 * p.days * rng.random()}
        return {"sources": sources, "rich_on": 3 if rng.below(20) < p.wage else math.inf}
"""


def test_a_band_on_a_share_or_on_never_leads_with_what_moves_that(project):
    """More days raise every source most, and leave their shares as they are."""
    project.write("game.py", INCOME)
    bands = '{ metric = "sources[*]", stat = "share", high = "70%" }, '
    bands += '{ metric = "rich_on", stat = "p25", high = 5 }'
    project.write("spec.toml", f'trials = 1000\n[[sweep]]\nmodel = "game.py:play"\nband = [{bands}]')
    result = measure(project, workers=1)
    rows = {(row["knob"], row["metric"]): row for row in result["rows"]}
    wage, days = (rows[knob, "sources share[wage]"] for knob in ("wage", "days"))
    assert wage["low"] < 11 / 41 - 10 / 40 < wage["high"] < wage["low"] + 0.002
    assert (wage["rate"], wage["verdict"], days["verdict"]) == (True, "changed", "same")
    never = rows["wage", "rich_on never"]
    assert never["low"] < -0.05 < never["high"] < 0
    assert "sources share is moved most by wage." in render(sensitivity_report(result))
