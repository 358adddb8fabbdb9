"""Code that was written without Steelyard in mind plays as it is, and is never reused once edited."""

import contextlib
import math
import sqlite3
import textwrap

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import steelyard

pytestmark = pytest.mark.slow

PACKAGE = {
    "game/__init__.py": "",
    "game/units.py": """
        class Unit:
            BONUS = 1

            def __init__(self, hp):
                self.hp = hp
    """,
    "game/combat/__init__.py": "from .damage import BASE",
    "game/combat/damage.py": "BASE = 1",
    "game/late.py": "VALUE = 1",
    "game/plugin.py": "VALUE = 1",
    "game/data/at_import.json": "1",
    "game/data/resource.txt": "1",
    "in_trial.txt": "1",
    "array.csv": "1",
    "levels/a.txt": "1",
    "game/sim.py": """
        import glob
        import importlib
        import importlib.resources
        import json
        import os
        import random
        from dataclasses import dataclass, field
        from pathlib import Path

        import numpy as np

        from . import combat
        from .units import Unit

        AT_IMPORT = json.loads((Path(__file__).parent / "data" / "at_import.json").read_text())

        @dataclass
        class Config:
            hp: int = 10
            bag: list[int] = field(default_factory=lambda: [1, 2])

        def play(config: Config):
            from .late import VALUE

            config.bag.pop()
            with open("in_trial.txt") as file:
                in_trial = int(file.read())
            return {
                "coin": random.random() < 0.3,
                "bag": len(config.bag),
                "unit": Unit(config.hp).BONUS,
                "base": combat.BASE,
                "late": VALUE,
                "plugin": importlib.import_module("game." + "plugin").VALUE,
                "at_import": AT_IMPORT,
                "resource": int((importlib.resources.files("game") / "data/resource.txt").read_text()),
                "in_trial": in_trial,
                "array": int(np.loadtxt("array.csv")),
                "levels": sum(int(Path(name).read_text()) for name in glob.glob("levels/*.txt")),
                "optional": 2 if os.path.exists("mod.txt") else 1,
            }
    """,
}
EDITS = {
    "unit": ("game/units.py", "class Unit:\n    BONUS = 2\n    def __init__(self, hp): pass"),
    "base": ("game/combat/damage.py", "BASE = 2"),
    "late": ("game/late.py", "VALUE = 2"),
    "plugin": ("game/plugin.py", "VALUE = 2"),
    "at_import": ("game/data/at_import.json", "2"),
    "resource": ("game/data/resource.txt", "2"),
    "in_trial": ("in_trial.txt", "2"),
    "array": ("array.csv", "2"),
    "levels": ("levels/b.txt", "1"),
    "optional": ("mod.txt", ""),
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text), "utf-8")


def play(folder, model, trials=20, more="", **options):
    write(folder, {"spec.toml": f'trials = {trials}\n[[sweep]]\nmodel = "{model}"\n{more}'})
    return steelyard.run(
        folder / "spec.toml", store=folder / ".steelyard", **{"engine": "local", "workers": 1, **options}
    )


def means(run):
    return {row["metric"]: row["mean"] for row in run.summary.to_pylist()}


def test_editing_any_file_that_the_game_reads_changes_the_result(tmp_path):
    write(tmp_path, {**PACKAGE, "art/hero.png": "pixels"})
    expected = means(play(tmp_path, "game.sim:play"))
    assert {name: expected[name] for name in [*EDITS, "bag"]} == dict.fromkeys([*EDITS, "bag"], 1)
    write(tmp_path, {"art/hero.png": "other pixels"})
    unchanged = play(tmp_path, "game.sim:play").manifest
    assert (unchanged.played, unchanged.reused) == (0, 20)
    assert "art/hero.png" not in unchanged.files
    for metric, (name, text) in EDITS.items():
        write(tmp_path, {name: text})
        expected[metric] = 2
        assert means(play(tmp_path, "game.sim:play")) == expected


def test_a_file_that_only_a_late_trial_opens_is_part_of_the_game(tmp_path):
    game = """
        import random

        def play(p):
            return {"loot": int(open("rare.txt").read()) if random.random() < 0.002 else None}
    """
    for loot in (3, 4):
        write(tmp_path, {"game.py": game, "rare.txt": str(loot)})
        assert means(play(tmp_path, "game.py:play", 5000)) == {"loot": loot}


def test_the_global_generators_are_seeded_for_each_trial(tmp_path):
    game = """
        import random
        import numpy as np

        def play(p):
            a, b = random.random(), np.random.random()
            return {"a": a < 0.3, "b": b < 0.3, "both": a < 0.3 and b < 0.3}
    """
    write(tmp_path, {"game.py": game})
    one = means(play(tmp_path, "game.py:play", 20_000))
    assert means(play(tmp_path, "game.py:play", 20_000, workers=2, no_reuse=True)) == one
    for metric, truth in {"a": 0.3, "b": 0.3, "both": 0.09}.items():
        assert one[metric] == pytest.approx(truth, abs=4 * math.sqrt(truth * (1 - truth) / 20_000))


def test_a_script_with_a_plain_class_and_a_main_block_plays(tmp_path):
    game = """
        from __future__ import annotations
        import enum

        class Mode(enum.Enum):
            EASY = 1
            HARD = 2

        class Settings:
            def __init__(self, lives=3, mode: Mode = Mode.EASY):
                self.lives, self.mode = lives, mode

        class Result:
            def __init__(self, score):
                self.score = score

        def play(settings: Settings, verbose=False):
            print("playing")
            return Result(settings.lives * settings.mode.value + 100 * verbose)

        if __name__ == "__main__":
            raise SystemExit("not a model")
    """
    write(tmp_path, {"my game.py": game})
    run = play(tmp_path, "my game.py:play", more='set = { lives = 5, mode = "HARD" }')
    assert means(run) == {"score": 10}


def test_files_that_libraries_open_are_found(tmp_path):
    game = """
        import os, sqlite3, sys
        import pyarrow.parquet as pq

        sys.path.insert(0, os.path.join(os.path.dirname(__file__), "lib"))
        import rules

        os.chdir("data")
        ROW = sqlite3.connect("file:game.db?mode=ro", uri=True).execute("select v from t").fetchone()
        TABLE = pq.ParquetFile("game.parquet").read().to_pydict()

        def play(p):
            return {"rules": rules.V, "sqlite": ROW[0], "parquet": TABLE["v"][0]}
    """
    write(tmp_path, {"game.py": game, "lib/rules.py": "V = 1", "data/unused.txt": ""})
    with contextlib.closing(sqlite3.connect(tmp_path / "data" / "game.db")) as database:
        database.execute("create table t as select 2 v")
    for value in (3, 4):
        pq.write_table(pa.table({"v": [value]}), tmp_path / "data" / "game.parquet")
        assert means(play(tmp_path, "game.py:play")) == {"rules": 1, "sqlite": 2, "parquet": value}
