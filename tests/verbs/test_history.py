"""Tests `history` and `bisect` in real git repositories."""

import pytest

from steelyard.core.errors import GateFailed, InputError
from steelyard.results.reports.changes.history import bisect_report, history_report
from steelyard.results.reports.formats import render
from steelyard.verbs.bisect import bisect
from steelyard.verbs.history import history
from support.dice_game import commit_dice_game


@pytest.fixture
def game(project):
    commit_dice_game(project).git("tag", "start")
    return project


@pytest.fixture
def flags(game):
    return {"store": game.store_path, "engine": "local", "workers": 1}


def test_bisect_finds_one_commit_among_32_in_7_runs(game):
    for number in range(32):
        game.write("notes.txt", str(number))
        if number == 18:
            game.edit("units.csv", "Mage,30", "Mage,45")
            guilty = game.commit("buff")
        else:
            game.commit()
    found = game.json("bisect", "spec.toml", "start", "HEAD", "--workers", 1)
    assert (found["commit"], found["candidates"], found["moves_later"]) == (guilty, [guilty], False)
    assert [edit["text"] for edit in found["edits"]] == ["units.Mage.skill 30 -> 45"]
    assert found["runs"] == len(game.store.runs()) <= 7
    assert sum(run.manifest.played for run in game.store.runs()) == 4 * 400


def test_bisect_names_every_candidate_that_a_broken_commit_leaves(game, flags):
    game.commit("harmless")
    game.write("rules.py", "BONUS = (\n")
    broken = game.commit("broken")
    game.write("rules.py", "BONUS = 15\n")
    mended = game.commit("mended")
    game.edit("units.csv", "Mage,30,0,3", "Mage,30,0,4")
    dearer = game.commit("dearer")
    found = bisect(game.folder / "spec.toml", "start", "HEAD", **flags)
    report = bisect_report(found.candidates, found.tried, found.diff, found.moves_later)
    assert [report.data()[key] for key in ("commit", "candidates", "moves_later")] == [
        None,
        [broken, mended],
        True,
    ]
    assert "leave 2 candidates" in render(report, "table").decode()
    only = bisect(game.folder / "spec.toml", mended, "HEAD", metric="spent", **flags)
    assert [step.commit for step in only.candidates] == [dearer]
    with pytest.raises(InputError, match="Both ends must run"):
        bisect(game.folder / "spec.toml", "start", broken, **flags)


def test_history_follows_first_parents_and_plays_only_what_changed(game, flags):
    game.write("README.md", "words")
    game.commit("docs")
    game.git("switch", "-c", "side")
    game.edit("units.csv", "Archer,40", "Archer,60")
    game.commit("on the side")
    game.git("switch", "main")
    game.git("merge", "--no-ff", "-m", "merge <b>", "side")
    game.edit("spec.toml", "trials =", "trials")
    broken = game.commit("broken")
    report = history_report(history(game.folder / "spec.toml", "start..", **flags))
    steps = report.data()["commits"]
    assert [(step["subject"], step["played"], step["counts"]) for step in steps] == [
        ("start", 1200, {}),
        ("docs", 0, {"same": 3}),
        ("merge <b>", 400, {"changed": 1, "same": 2}),
        ("broken", 0, {}),
    ]
    assert "not valid TOML" in steps[3]["skipped"]
    archer = [
        r["value"] for r in report.data()["rows"] if (r["labels"]["unit"], r["metric"]) == ("Archer", "win")
    ]
    assert archer == pytest.approx([0.4, 0.4, 0.6], abs=0.1)
    page = render(report, "html").decode()
    assert broken[:8] in page and "mark-line" in page and "<b>" not in page


def test_history_command(game):
    game.commit("idle")
    assert "0 of 1 commit moved" in game.cli("history", "spec.toml", "start..HEAD", "--workers", 1).stdout


def test_ranges_that_make_no_sense(game, flags):
    spec = game.folder / "spec.toml"
    game.commit()
    for span, message in [
        ("HEAD..start", "older commit first"),
        ("..HEAD", "no range"),
        ("nope..", '"nope"'),
    ]:
        with pytest.raises(InputError, match=message):
            history(spec, span, **flags)
    with pytest.raises(InputError, match='no model here has a parameter "lick"'):
        history(spec, "start..", set=["lick=1"], **flags)
    with pytest.raises(InputError, match="same commit"):
        bisect(spec, "HEAD", "main", **flags)
    with pytest.raises(GateFailed, match="Nothing changed"):
        bisect(spec, "start", "HEAD", **flags)
