"""A trial that goes wrong fails its cell by name. It is never a loss, and never dropped."""

import pytest

from steelyard.sims import Rng

GAME = """
    from typing import NamedTuple
    import numpy as np
    from steelyard.sims import log, model

    class P(NamedTuple):
        slots: int = 10_000
        base: int = 1

    class Out(NamedTuple):
        win: bool
        gold: int

    @model(compile={compile})
    def play(p: P, rng) -> Out:
        slot = rng.below(10_000)
        log("slot {{}}", slot)
        np.zeros(p.slots, np.int8)[slot] = 1
        return Out(slot % 2 == 0, p.base * p.base * slot)
"""


@pytest.mark.parametrize("compiled", [True, False])
def test_a_trial_that_raises(project, compiled):
    project.write("game.py", GAME.format(compile=compiled))
    project.write(
        "spec.toml", 'trials = 5000\n[[sweep]]\nmodel = "game.py:play"\nvary.slots = [10000, 9990, 10001]'
    )
    first = next(trial for trial in range(5000) if Rng(0, trial).below(10_000) >= 9990)
    done = project.cli("run", "spec.toml", code=3)
    result = project.json("show")
    assert f"steelyard replay {result['run']} --cell 1 --trial {first}" in done.stderr
    assert ("interpreted" in done.stderr) != compiled and "game.py, line 17" in done.stderr
    wins = [(row["n"], row["verdict"]) for row in result["rows"] if row["metric"] == "win"]
    assert result["status"] == "incomplete" and wins == [(5000, None), (0, "failed"), (5000, None)]
    replay = project.cli("replay", "latest", "--cell", 1, "--trial", first, code=3)
    assert "slot 999" in replay.stdout and "IndexError" in replay.stderr


def test_a_number_that_passes_64_bits_is_pythons(project):
    game = GAME.format(compile=True).replace("p.base * p.base * slot", "p.base * p.base * slot // p.base")
    project.write("game.py", game)
    project.write(
        "spec.toml", 'trials = 50\n[[sweep]]\nmodel = "game.py:play"\nvary.base = [1, 4_000_000_000]'
    )
    run = project.run()
    slots = [Rng(0, trial).below(10_000) for trial in range(50)]
    assert run.status == "complete" and run.manifest.sweeps[0].compiled
    assert project.trials(run)["gold"].to_pylist() == slots + [4_000_000_000 * slot for slot in slots]


def test_what_does_not_apply_is_null_and_lowers_n(project):
    project.write(
        "game.py",
        """
        from typing import NamedTuple

        class P(NamedTuple):
            odds: float = 0.25

        class Out(NamedTuple):
            win: bool
            turns: int | None
            loot: float

        def play(p: P, rng) -> Out:
            win = rng.chance(p.odds)
            return Out(win, 3 if win else None, 2.5 if win else float("nan"))
        """,
    )
    project.write("spec.toml", 'trials = 400\n[[sweep]]\nmodel = "game.py:play"\nvary.odds = [0.25, 0]')
    run = project.run()
    wins = sum(Rng(0, trial).chance(0.25) for trial in range(400))
    assert run.manifest.sweeps[0].compiled
    expected = [(400, wins / 400), (wins, 3), (wins, 2.5), (400, 0), (0, None), (0, None)]
    assert [(row["n"], row["mean"]) for row in run.rows()] == expected
    counts = project.store.sql(
        "SELECT count(*) AS games, count(turns) AS turns, count(loot) AS loot FROM trials"
    )
    assert counts.to_pylist() == [{"games": 800, "turns": wins, "loot": wins}]


def test_a_run_that_cannot_fit_the_disk_is_refused(project):
    project.write(
        "spec.toml", 'trials = 2e9\n[[sweep]]\nmodel = "duel"\nvary.max_turns = { from = 100, to = 50_000 }'
    )
    assert "GB of disk" in project.cli("run", "spec.toml", code=2).stderr
    assert project.store.runs() == []
