import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steelyard.core.errors import InputError
from steelyard.experiments.golden_file import Game, Golden, read_golden, tidy_log, write_golden
from steelyard.verbs.golden import check, record
from support.dice_game import SPEC, write_dice_game
from support.project import COMMAND

PARK_MILLER_DUEL = """
from steelyard.sims import Rng, model
from steelyard.sims.games.rpg.duel import Duel, Outcome, duel


class ParkMiller:
    state = 2027

    def below(self, n):
        self.state = self.state * 48271 % 2147483647
        return self.state % n


@model(compile=False)
def recorded(p: Duel, rng: Rng) -> Outcome:
    return duel(p, ParkMiller())
"""


def test_a_stronger_wolf_differs_at_line_6(project):
    project.write("game.py", PARK_MILLER_DUEL)
    project.write(
        "spec.toml",
        '[[sweep]]\nmodel = "game.py:recorded"\nset.enemy = { hp = 18, hit = 70, min = 2, max = 5 }',
    )
    project.cli("golden", "record", "spec.toml", "--trials", 1)
    file = project.folder / "spec.golden.txt"
    assert file.read_text("utf-8").count("\n| turn") == 11
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    project.cli("golden", "check", "spec.toml")
    project.edit("spec.toml", "max = 5", "max = 6")
    said = project.cli("golden", "check", "spec.toml", code=1).stdout
    assert "differs at line 6 (spec.golden.txt:10)" in said
    assert "expected: turn 3: enemy hits for 3, hero at 37" in said
    assert "got:      turn 3: enemy hits for 5, hero at 35" in said
    assert file.read_text("utf-8").split("\n")[9] == "| turn 3: enemy hits for 3, hero at 37"


def test_git_bisect_run_skips_a_commit_that_cannot_be_checked(project):
    write_dice_game(project)
    record(project.folder / "spec.toml")
    good = project.commit()
    project.commit()
    project.write("rules.py", "BONUS = (\n")
    project.commit("broken")
    project.write("rules.py", "BONUS = 0\n")
    project.commit("mended")
    project.write("rules.py", "BONUS = 90\n")
    guilty = project.commit("guilty")
    project.git("bisect", "start", guilty, good)
    command = ["git", "bisect", "run", *COMMAND, "golden", "check", "spec.toml"]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
    assert "cannot be checked" in done.stderr
    assert f"{guilty} is the first bad commit" in done.stdout.replace("'", "")


def test_each_way_of_differing_is_named(project):
    spec = write_dice_game(project).folder / "spec.toml"
    with pytest.raises(InputError, match="golden record"):
        check(spec)
    record(spec, trials=1, seed=9, set=["luck=30"])
    assert check(spec).differences == []
    project.write("units.csv", "name,skill,gear,cost\nArcher,40,0,5\nKnight,13,0,1.5\n")
    project.edit("game.py", "    die =", "    assert p.unit.skill != 13\n    die =")
    project.write("spec.toml", SPEC + '[[sweep]]\nname = "new"\nmodel = "game.py:roll"\n')
    problems = [each["problem"] for each in check(spec).differences]
    starts = [
        "it fails: AssertionError",
        "its spent differs",
        "the spec no longer has",
        "this sweep has no recorded",
    ]
    assert [problem[: len(start)] for problem, start in zip(problems, starts, strict=True)] == starts


def test_a_new_metric_passes_and_a_lost_one_fails(project):
    spec = write_dice_game(project).folder / "spec.toml"
    record(spec)
    project.edit("game.py", "    spent: float", "    spent: float\n    rolls: tuple[int, ...] = (1, 2)")
    checked = check(spec)
    assert (checked.differences, checked.new_metrics) == ([], ["rolls"])
    project.edit("game.py", "    spent: float", "    paid: float")
    assert {each["problem"] for each in check(spec).differences} == {"its spent differs"}


def test_an_installed_spec_may_gain_a_sweep(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    file, golden = record("warden", cells=1, trials=1)
    file.write_bytes(write_golden(Golden(golden.seed, golden.overrides, golden.games[:1])))
    checked = check("warden")
    assert (checked.games, checked.differences, checked.new_sweeps) == (1, [], ["witch-hp"])


def test_a_large_sweep_stays_small_but_has_every_row_and_the_games_own_data(project):
    write_dice_game(project)
    project.edit("spec.toml", '"units" } }', '"units" }, luck = { from = 1, to = 500, step = 1 } }')
    project.write("steps.txt", "150")
    project.edit(
        "game.py",
        "    die =",
        '    for step in range(int(open("steps.txt").read())):\n        log("{}", step)\n    die =',
    )
    file, golden = record(project.folder / "spec.toml")
    assert {game.labels["unit"] for game in golden.games} == {"Knight", "Archer", "Mage"}
    assert len(golden.games) == 24 and len(file.read_bytes().split(b"\n")) < 500
    project.write("steps.txt", "149")
    assert {each["line"] for each in check(project.folder / "spec.toml").differences} == {150}


@given(st.lists(st.text()), st.text(), st.sampled_from([b"\n", b"\r\n"]))
def test_any_text_survives_the_file(log, name, ending):
    game = Game(name, {name: name}, 3, tidy_log(log), {name: 1.5}, 4)
    assert read_golden(write_golden(Golden(-1, {}, [game])).replace(b"\n", ending), "file").games == [game]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty or cut short"),
        ('seed 1\ngame {"sweep": "a", "labels": {}, "trial": 0}\n| one', "cut short"),
        ("seed 1\n<<<<<<< HEAD", "line 2: this is a merge conflict"),
        ("seed 1\ngame [1]", "line 2: this is not part"),
    ],
)
def test_a_damaged_file_is_no_pass(text, message):
    with pytest.raises(InputError, match=message):
        read_golden(text.encode(), "file")
