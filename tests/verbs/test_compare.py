"""Tests `compare` and `diff` in real git repositories."""

import shutil
import subprocess
from pathlib import Path

import pytest

import steelyard
from steelyard.core.errors import GateFailed, InputError
from steelyard.results.reports.changes.diff import diff_report
from steelyard.results.reports.formats import render
from steelyard.verbs.gates import gate_failures
from support.dice_game import SPEC, commit_dice_game, compare, verdicts, write_dice_game
from support.exact_duel import ENEMIES, HEROES, exact_duel
from support.project import Project

CHECKOUT = Path(__file__).parents[2]
ROSTER = """
trials = 5000
tables = { heroes = "heroes.csv", enemies = "enemies.csv" }

[[sweep]]
model = "duel"

[sweep.vary]
hero = { table = "heroes" }
enemy = { table = "enemies" }
"hero.hp" = [28, 32, 36, 40, 44]
"""


@pytest.fixture
def game(project):
    return commit_dice_game(project)


def texts(found):
    return [edit["text"] for edit in found.edits]


def test_a_weaker_warden_changes_his_cells_and_no_other(project):
    for name in ("heroes.csv", "enemies.csv"):
        shutil.copy(CHECKOUT / "experiments/specs" / name, project.folder)
    project.write("spec.toml", ROSTER)
    project.commit()
    project.edit("enemies.csv", "Warden,54", "Warden,52")
    project.commit()
    found = project.json("compare", "spec.toml", "HEAD~1", "HEAD", "--engine", "local", "--workers", 1)
    assert [edit["text"] for edit in found["edits"]] == ["enemies.Warden.hp 54 -> 52"]
    assert (found["head"]["played"], found["head"]["reused"]) == (15 * 5000, 45 * 5000)
    assert len(found["rows"]) == 60 * 3
    for row in found["rows"]:
        if row["labels"]["enemy"] != "Warden":
            assert (row["verdict"], row["delta"], row["flipped"]) == ("same", 0, 0)
        elif row["metric"] == "win":
            hero = (row["labels"]["hero.hp"], *HEROES[row["labels"]["hero"]][1:])
            before, after = (exact_duel(hero, (hp, *ENEMIES["Warden"][1:]))[0] for hp in (54, 52))
            assert row["verdict"] == "changed" and row["paired"]
            assert row["low"] < after - before < row["high"]


def test_a_commit_against_itself_is_the_same(game):
    found = compare(game, "HEAD", "HEAD", check=True, strict=True, no_reuse=True)
    assert ({row["verdict"] for row in found.rows}, found.edits, found.head.manifest.played) == (
        {"same"},
        [],
        1200,
    )


def test_an_untracked_helper_is_seen_and_git_is_left_alone(game):
    game.write("notes.txt", "stashed")
    game.git("stash", "--include-untracked")
    game.write("staged.txt", "staged")
    game.git("add", "staged.txt")
    game.write("rules.py", "from buffs import BONUS\n")
    game.write("buffs.py", "BONUS = 20\n")

    def state():
        return {
            p: p.read_bytes() for p in game.folder.rglob("*") if p.is_file() and ".steelyard" not in p.parts
        }

    before = state()
    found = compare(game, "HEAD")
    assert state() == before
    assert texts(found) == ["buffs.py added", "rules.py changed"]
    assert set(verdicts(found.rows).values()) == {"changed"}
    assert set(verdicts(found.rows, "spent").values()) == {"same"}


def test_an_edit_to_a_built_in_game_is_seen_in_a_clone(project):
    for name in ("sims/games/rpg", "experiments/specs"):
        shutil.copytree(CHECKOUT / name, project.folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "sims/games/__init__.py"):
        shutil.copy(CHECKOUT / name, project.folder / name)
    project.commit()
    project.edit("sims/games/rpg/duel.py", "< striker.hit", "< striker.hit - 30")
    project.commit()
    found = project.json("compare", "warden", "HEAD~1", "HEAD", "--trials", 500, "--workers", 1)
    assert [edit["text"] for edit in found["edits"]] == ["sims/games/rpg/duel.py changed"]
    assert {row["verdict"] for row in found["rows"] if row["metric"] == "turns"} == {"changed"}
    project.cli("golden", "record", "warden", "--cells", 1)
    assert (project.folder / "experiments/specs/warden.golden.txt").is_file()


def test_the_base_is_played_with_the_heads_seed_trials_and_bands(game):
    game.write("units.csv", "name,skill,gear,cost\r\nMage,30,0,3\r\nRogue,45,0,1\r\nKnight,80,0,1.5\r\n")
    band = '[[sweep.band]]\nmetric = "win"\nhigh = 0.6\nwhere = { unit = ["Knight", "Rogue"] }\n'
    game.write("spec.toml", SPEC.replace("trials = 400", "seed = 5\ntrials = 600") + band)
    found = compare(game, "HEAD")
    assert verdicts(found.rows) == {
        "Mage": "same",
        "Rogue": "added",
        "Knight": "changed",
        "Archer": "removed",
    }
    assert {row["n"] for row in found.rows if row["paired"]} == {600}
    assert [(b["labels"], b["base_verdict"], b["head_verdict"]) for b in found.crossings()] == [
        ({"unit": "Knight"}, "inside", "above")
    ]
    assert texts(found)[:4] == [
        "units.Knight.skill 50 -> 80",
        "units: row Rogue added",
        "units: row Archer removed",
        "units: rows reordered",
    ]


def test_a_base_without_the_spec_borrows_the_heads(game, capsys):
    game.git("rm", "spec.toml")
    game.commit()
    game.write("spec.toml", SPEC)
    game.edit("units.csv", "Mage,30", "Mage,60")
    assert verdicts(compare(game, "HEAD").rows) == {"Knight": "same", "Archer": "same", "Mage": "changed"}
    assert "head's spec" in capsys.readouterr().err


def test_the_gate(game):
    game.write("spec.toml", SPEC + '[[sweep.band]]\nmetric = "win"\nlow = 0.38\n')
    game.commit()
    with pytest.raises(GateFailed, match="1 result outside a band"):
        compare(game, "HEAD", check=True)
    game.edit("spec.toml", "low = 0.38", 'low = 0.38\naccept = { unit = "Mage" }')
    game.edit("units.csv", "Knight,50", "Knight,58")
    failed = game.cli(
        "compare", "spec.toml", "HEAD", "--check", "--format", "markdown", "--workers", 1, code=1
    )
    order = [
        "**Check failed: 1 result changed.**",
        "units.Knight.skill 50 -> 58",
        "still below (accepted)",
        "### Changed",
    ]
    assert sorted(order, key=failed.stdout.index) == order
    game.edit("spec.toml", "[tables]", '[margin]\nwin = "15%"\n[tables]')
    assert verdicts(compare(game, "HEAD", check=True).rows)["Knight"] == "same"


def test_the_gate_knows_scores_against_the_field_and_pick_rates(project):
    project.write("units.csv", "name,hp,hit,min,max\nAda,30,70,3,7\nBo,28,70,3,7\nCy,29,70,3,7\n")
    project.write(
        "spec.toml",
        """
        trials = 2000
        tables.units = "units.csv"
        margin = { win = 1, turns = 99, hero_hp_left = 99 }

        [[sweep]]
        model = "duel"
        matchup = ["hero", "enemy"]
        vary = { hero = { table = "units" }, enemy = { table = "units" } }
        band = { metric = "score", against = "field", high = 0.65 }
        """,
    )
    project.commit()
    project.edit("units.csv", "Bo,28", "Bo,45")
    found = compare(project, "HEAD")
    assert gate_failures(found, False) == ["1 result outside a band"]
    report = diff_report(found)
    assert [(b["labels"], b["base_verdict"], b["head_verdict"]) for b in found.crossings()] == [
        ({"hero": "Bo"}, "inside", "above")
    ]
    assert {move["pick"]: move["delta"] for move in report.data()["pick_rates"]} == {
        "Ada": -1,
        "Bo": 1,
        "Cy": 0,
    }
    text = render(report, "table").decode()
    assert "left: inside -> above" in text and "pick rates" in text


def test_diff_and_replay_of_stored_runs(project):
    write_dice_game(project)
    base, head = project.run(workers=1), project.run(workers=1, set=["units.Archer.gear=15"])
    found = project.json("diff", base.id, "latest")
    assert found["edits"][0]["text"] == "--set units.Archer.gear (none) -> 15"
    query = "SELECT trial FROM trials WHERE cell = 1 GROUP BY trial HAVING min(win) < max(win) ORDER BY trial"
    flips = project.store.sql(query)["trial"].to_pylist()
    assert [row["flipped"] for row in found["rows"] if row["verdict"] == "changed"] == [len(flips)]
    game = project.json("replay", head.id, "--against", base.id)
    assert [each["trial"] for each in game["flipped"]] == flips[:10]
    assert (game["cell"], game["trial"], game["line"]) == (1, flips[0], 2)
    assert (game["against"]["log"][1], game["log"][1]) == ("loses", "wins")
    shown = project.cli("replay", head.id, "--against", base.id, "--cell", 1, "--trial", flips[1]).stdout
    assert "the logs part at line 2" in shown and ">    2  loses" in shown and ">    2  wins" in shown

    head.folder.remove("snapshot.zip")
    assert steelyard.diff(base, head, store=project.store).rows == found["rows"]


def test_bad_input_is_refused_before_any_work(game, tmp_path):
    game.commit()
    subprocess.run(
        ["git", "clone", "-q", "--depth=1", game.folder.as_uri(), tmp_path / "shallow"], check=True
    )
    loose = write_dice_game(Project(tmp_path / "loose"))
    for where, ref, options, message in [
        (loose, "HEAD", {}, "not a git repository"),
        (game, "nowhere", {}, 'no branch, tag or commit "nowhere"'),
        (Project(tmp_path / "shallow"), "HEAD~1", {}, "shallow clone.*git fetch --unshallow"),
        (game, "HEAD", {"margin": ["wins=0.1"]}, 'Did you mean "win"'),
        (game, "HEAD", {"margin": ["win"]}, "such as win=0.02"),
        (game, "HEAD", {"margin": {"win": -1}}, "from 0 up"),
    ]:
        with pytest.raises(InputError, match=message):
            compare(where, ref, **options)
        assert not where.store.runs()


def test_a_gate_does_not_pass_on_a_failed_game_or_a_renamed_sweep(game):
    game.edit("spec.toml", "[[sweep]]", '[[sweep]]\nname = "other"')
    with pytest.raises(InputError, match="nothing in common"):
        compare(game, "HEAD", check=True)
    game.write("spec.toml", SPEC)
    game.edit("game.py", "p.unit.cost * die", "p.unit.cost / die")
    assert (
        "failed at trial"
        in game.cli("compare", "spec.toml", "HEAD", "--check", "--workers", 1, code=3).stderr
    )
