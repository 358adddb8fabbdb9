"""Each example, as `init` writes it, plays Pig correctly."""

import math
from functools import cache

import numpy as np
import pytest

import steelyard
from steelyard.core.errors import InputError
from steelyard.verbs.doctor import doctor
from steelyard.verbs.init import init, languages
from support.docs import follow
from support.toolchains import need

pytestmark = pytest.mark.slow

TOOLS = {
    "python": [],
    "node": ["node"],
    "csharp": ["dotnet"],
    "mono": ["mcs", "mono"],
    "godot": ["godot3-server"],
}


@cache
def turns_needed(hold_at, goal=100, most=400):
    """Return the chance that a player reaches the goal in exactly 1, 2, ... turns."""
    step = np.zeros((goal + 1, goal + 1))
    for score in range(goal):
        reached = np.zeros(goal + 6)
        reached[0] = 1
        enough = min(hold_at, goal - score)
        for points in range(enough):
            reached[points + 2 : points + 7] += reached[points] / 6
            step[score, score] += reached[points] / 6
        for points in range(enough, enough + 6):
            step[score, min(goal, score + points)] += reached[points]
    chances, scores = [], np.eye(goal + 1)[0]
    for _ in range(most):
        scores = scores @ step
        chances.append(scores[goal])
    return np.array(chances)


def first_player_wins(first, second):
    not_done_sooner = turns_needed(second)[::-1].cumsum()[::-1]
    return float(turns_needed(first) @ not_done_sooner)


def test_the_exact_answer_for_two_steady_players():
    assert first_player_wins(20, 20) == pytest.approx(0.534698, abs=5e-7)


@pytest.mark.parametrize("language", sorted(set(languages()) - {"godot4"}))
def test_an_example_agrees_with_the_exact_answers(tmp_path, language):
    need(*TOOLS[language])
    init(tmp_path / "my game", language)
    spec, trials = tmp_path / "my game" / "pig.toml", 100_000 if language == "python" else 4000
    run = steelyard.run(spec, store=tmp_path / "store", trials=trials, workers=1, engine="local")
    assert run.manifest.sweeps[0].compiled == (language == "python")
    wins = [row["mean"] for row in run.summary.to_pylist() if row["metric"] == "win"]
    exact = [first_player_wins(first, second) for first in (12, 20, 30) for second in (12, 20, 30)]
    assert wins == pytest.approx(exact, abs=4 * math.sqrt(0.25 / trials))
    assert not doctor(spec, trials=40).findings


def test_the_csharp_adapter_reads_fields_properties_and_nested_structs(project):
    need("mcs", "mono")
    init(project.folder, "mono")
    project.write(
        "Pig.cs",
        """
        using System;
        using System.Collections.Generic;

        public enum Foe { Imp }
        public struct Vector { public float x; public Vector unit => this; public float this[int i] => x; }
        public class Result
        {
            public static int ignored = 1;
            public Vector at = new Vector { x = 1.5f };
            public Foe foe;
            public int[] gold = { 3, 4 };
            public Dictionary<string, int> loot = new Dictionary<string, int> { { "gem", 2 } };
            public double never = double.PositiveInfinity;
            public bool win => true;
        }
        public static class Pig
        {
            public static Result Play(object p, Random random, List<string> log) => new Result();
        }
        """,
    )
    families = {"foe": "Imp", "gold": [3, 4], "loot": {"gem": 2}}
    stored = project.run("pig.toml", trials=2, workers=1).stored_trial(0, 0)
    assert stored == {"at.x": 1.5, "never": math.inf, "win": True, **families}


def test_init_writes_nothing_if_a_name_is_taken(tmp_path):
    (tmp_path / "players.csv").write_text("mine", "utf-8")
    with pytest.raises(InputError, match=r"overwrite .*players\.csv"):
        init(tmp_path)
    assert [(path.name, path.read_text("utf-8")) for path in tmp_path.iterdir()] == [("players.csv", "mine")]


def test_init_refuses_an_unknown_language_and_a_file_as_folder(tmp_path):
    with pytest.raises(InputError, match='Did you mean "python"'):
        init(tmp_path, "pyton")
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Name another folder"):
        init(tmp_path / "file")


@pytest.mark.parametrize("page", ["tutorial.md", "own-game.md"])
def test_a_reader_can_follow_the_page(tmp_path, page):
    follow(page, tmp_path)
    assert steelyard.open_store(tmp_path / ".steelyard").run("latest").manifest.status == "complete"
