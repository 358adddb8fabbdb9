"""Balance draws contrasts and the lifts of rows as sorted intervals."""

import pytest

pytestmark = pytest.mark.slow

GAME = """
    import random
    from dataclasses import dataclass

    @dataclass
    class Setup:
        team: list[str]

    def play(p: Setup):
        return {"win": random.random() < 0.2 + 0.4 * ("<b>" in p.team), "size": len(p.team)}
"""
SPEC = """
    trials = 500
    tables.units = "units.csv"

    [[sweep]]
    name = "cuts"
    model = "game.py:play"
    vary.team = { table = "units", leave_out = 1 }
    band = { metric = "win", against = "baseline", low = "-10%" }

    [[sweep]]
    name = "pairs"
    model = "game.py:play"
    vary.team = { table = "units", choose = 2 }
"""


def test_contrasts_and_lifts_are_sorted_over_their_bands(project, visit):
    project.write("game.py", GAME)
    project.write("units.csv", "name,hp\nBard,1\n<b>,2\nMage,3\n")
    project.write("spec.toml", SPEC)
    project.run(workers=1)
    cards = visit(project, "balance").text
    assert "win against the baseline" in cards and "lift in win, in points" in cards
    cuts = visit(project, "balance", sweep="cuts")
    assert "Without <b> the win rate falls" in cuts.text and "1 of 3 cells is outside" in cuts.answer
    marks = [(mark["name"], mark["verdict"], mark["band_low"]) for mark in cuts.charts[0][1]]
    assert marks == [
        ("without <b>", "below", -10),
        ("without Bard", "inside", -10),
        ("without Mage", "inside", -10),
    ]
    assert "the mean of size falls by 1" in cuts.choose("contrast", "size").text
    lifts = visit(project, "balance", sweep="pairs").charts[0][1]
    assert [(mark["name"], mark["verdict"]) for mark in lifts][:2] == [
        ("<b> in team", "up"),
        ("Bard in team", "down"),
    ]
