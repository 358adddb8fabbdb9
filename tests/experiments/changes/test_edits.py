"""What is listed as edited between two runs."""

from steelyard.experiments.changes.edits import find_edits
from steelyard.experiments.changes.stored import StoredExperiment

GAME = """
    import os

    def play(p, rng):
        return {"gold": int(os.environ["STARTING_GOLD"])}
"""


def test_a_variable_that_the_game_reads_is_an_edit(project, monkeypatch):
    project.write("game.py", GAME)
    project.write("spec.toml", 'trials = 2\n[[sweep]]\nmodel = "game.py:play"\n')
    sides = []
    for gold in ("1", "2"):
        monkeypatch.setenv("STARTING_GOLD", gold)
        sides.append(StoredExperiment(project.run()))
    assert [edit.text for edit in find_edits(*sides)] == ["STARTING_GOLD changed, outside the snapshot"]
    assert find_edits(sides[0], sides[0]) == []
