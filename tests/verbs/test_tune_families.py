"""`tune` with bands on members, shares, "never" and a baseline, and with many knobs at once."""

import csv
import shutil
from pathlib import Path

import pytest

import steelyard
from steelyard.results.reports.formats.terminal import render
from steelyard.results.reports.search.tune import tune_report
from support.exact_pvp import exact_field

pytestmark = pytest.mark.slow

GAME = """
    import math
    from dataclasses import dataclass, field

    @dataclass
    class Mine:
        wage: int = 10
        bonus: int = 0
        days: int = 4
        finds: dict = field(default_factory=lambda: dict(zip("abcdefgh", [10, 10, 10, 14, 6, 10, 10, 10])))

    def dig(p: Mine, rng):
        rich = 100 // p.wage if rng.below(20) < p.wage else math.inf
        return {
            "gold": [(p.wage + p.bonus) * day for day in range(1, p.days + 1)],
            "sources": {"wage": p.wage, "loot": 30} | ({"tips": 1} if p.wage > 18 else {}),
            "rich_on": rich,
            "found": p.finds,
            "pay": p.wage * (1 + p.bonus),
        }
"""
WAGE = "wage = { from = 1, to = 20 }"


def tune(project, band, knobs=WAGE, more="", **options):
    project.write("mine.py", GAME)
    sweep = f'[[sweep]]\nmodel = "mine.py:dig"\nband = {{ {band} }}\n{more}'
    project.write("spec.toml", f"trials = 40\n{sweep}\n[tune]\n{knobs}")
    return steelyard.tune(project.folder / "spec.toml", store=project.store_path, workers=1, **options)


@pytest.mark.parametrize(
    ("band", "safe"),
    [
        ('metric = "gold[2]", low = 40, high = 50', [14, 16]),
        ('metric = "gold[*]", low = 12, high = 60', [12, 15]),
        ('metric = "sources[wage]", stat = "share", low = "9.5%", high = "20.5%"', [4, 7]),
        # Only the highest wages bring tips, and that must not count as a share of 0 for the others.
        ('metric = "sources[*]", stat = "share", low = "30%"', [13, 18]),
    ],
)
def test_bands_on_members_and_shares(project, band, safe):
    result = tune(project, band)
    assert (result.found, result.safe) == (True, {"wage": safe})
    assert result.bands[0]["rate"] == ("share" in band)


def test_a_quantile_that_is_never_today(project):
    """With a wage of w, a share of w / 20 gets there. So the 72nd percentile is finite from 15 on."""
    result = tune(project, 'metric = "rich_on", stat = "p72", high = 50', trials=4000)
    assert result.changes == {"wage": 15}
    assert "never" in render(tune_report(result))
    result = tune(project, 'metric = "rich_on", stat = "p72", low = 50', set={"wage": 20}, trials=4000)
    assert result.changes == {"wage": 14}


def test_a_step_that_no_game_reaches_is_named(project):
    result = tune(project, 'metric = "gold[30]", low = 1')
    assert (result.found, result.reason) == (
        False,
        "no game of the nearest candidate has a value for gold[30]",
    )


def test_a_band_against_the_baseline(project):
    more = "vary.bonus = [0, 1]\nbaseline = { bonus = 0 }"
    assert tune(project, 'metric = "pay", against = "baseline", low = 2.5, high = 6.5', more=more).safe == {
        "wage": [3, 6]
    }


def test_every_entry_of_a_dict_against_every_member(project):
    result = tune(project, 'metric = "found[*]", low = 8.5, high = 11.5', '"finds.*" = { within = "60%" }')
    assert result.changes == {"finds.d": 11, "finds.e": 9}
    assert result.candidates < 40


def test_one_star_balances_a_roster_in_which_most_units_miss(project):
    for name in ("pvp.py", "pvp.toml", "units.csv"):
        shutil.copy(Path(__file__).parents[2] / "experiments/specs" / name, project.folder)
    for old, new in [("Knight,52", "Knight,60"), ("Rogue,72", "Rogue,63"), ("Monk,48", "Monk,55")]:
        project.edit("units.csv", old, new)
    project.edit(
        "pvp.toml", '"units.Squire.hp" = { from = 50, to = 90, step = 1 }', '"units.*.hp".within = "25%"'
    )

    def scores():
        with open(project.folder / "units.csv", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        return exact_field([{name: int(row[name]) for name in list(row)[1:]} for row in rows])

    assert (abs(scores() - 0.5) > 0.05).sum() >= 4
    spec, options = project.folder / "pvp.toml", {"store": project.store_path, "workers": 1}
    assert steelyard.tune(spec, trials=4000, write=True, **options).found
    assert (abs(scores() - 0.5) <= 0.05).all()
