"""A run of many cells is summed up a stretch at a time, which must change nothing that it stores."""

from steelyard.results.runs import recorder, run_tallies

GAME = """
import random

def play(p):
    foes = random.sample(["Imp", "Ogre", "Rat", "Troll"][: p["level"] + 1], 1)
    return {"win": random.random() < 0.5, "gold": random.random(), "met": foes}
"""
SWEEP = """
[[sweep]]
name = "{}"
model = "game.py:play"
vary = {{ level = [1, 2, 3], side = [{}] }}
band = [{{ metric = "gold", stat = "p50", low = 0.2, where = {{ level = 2 }} }}]
"""


def test_stretches_change_no_figure(project, monkeypatch):
    project.write("game.py", GAME)
    project.write("spec.toml", "trials = 40" + SWEEP.format("a", "1") + SWEEP.format("b", "2, 3"))
    whole = project.run(workers=1)
    monkeypatch.setattr(run_tallies, "STRETCH_CELLS", 2)
    monkeypatch.setattr(recorder, "_TALLIES_A_TABLE", 1)
    for _ in range(2):  # The second takes its tallies from what the first has stored.
        split = project.run(workers=1)
        assert split.rows() == whole.rows() and split.manifest.verdicts == whole.manifest.verdicts
        order = [("cell", "ascending"), ("metric", "ascending")]
        assert split.table("histograms").sort_by(order) == whole.table("histograms").sort_by(order)
