"""Tests `--blame` in real git repositories."""

import json
import sys

import pytest
import xlsxwriter

from steelyard.results.reports.changes.diff import diff_report
from steelyard.results.reports.formats import render
from steelyard.verbs.cancel import cancel
from steelyard.workers.progress import Progress
from steelyard.workers.scheduling.scheduler import Stopped
from support.dice_game import UNITS, commit_dice_game, compare, verdicts


@pytest.fixture
def game(project):
    return commit_dice_game(project)


def shares(found, unit):
    mine = (e for e in found.blame if e["labels"]["unit"] == unit and e["metric"] == "win")
    return {entry["edit"]: entry["share"] for entry in mine}


def test_an_outside_engine_and_its_data_file(project):
    project.write(
        "engine.py",
        """
        import json, sys
        odds = json.load(open("odds.json"))
        for line in sys.stdin:
            for seed in json.loads(line)["seeds"]:
                print(json.dumps({"seed": seed, "metrics": {"win": seed % 100 < odds}}), flush=True)
        """,
    )
    project.write("odds.json", "40")
    command = json.dumps([sys.executable, "engine.py"])
    project.write(
        "spec.toml",
        f'trials = 300\n[[sweep]]\nmodel = {{ command = {command}, files = ["engine.py", "odds.json"] }}',
    )
    project.commit()
    project.write("odds.json", "70")
    project.edit("engine.py", "import json", "# tidied\nimport json")
    found = compare(project, "HEAD", blame=True)
    assert {e["edit"]: e["share"] for e in found.blame} == {
        "code (engine.py)": 0,
        "odds.json changed": 1,
        "interaction": 0,
    }


def test_blame_finds_the_one_edit_of_three(game):
    game.write("units.csv", UNITS.replace("Knight,50,0,1.5", "Knight,70,0,1.75"))
    game.write("rules.py", "BONUS = 0  # for every unit\n")
    game.edit("game.py", "die = rng", "die = 0 + rng")
    found = compare(game, "HEAD", blame=True)
    assert shares(found, "Knight") == {
        "units.Knight.skill 50 -> 70": 1,
        "units.Knight.cost 1.5 -> 1.75": 0,
        "code (game.py, rules.py)": 0,
        "interaction": 0,
    }
    assert [run.id for run in game.store.runs()] == [found.head.id, found.base.id]


def test_blame_shares_out_a_workbook_a_spec_and_code_that_needs_both(game):
    def save(gear):
        with xlsxwriter.Workbook(game.folder / "units.xlsx") as book:
            sheet = book.add_worksheet()
            for number, row in enumerate([["name", "Power", "gear", "cost"], ["Knight", 20, gear, 1.125]]):
                sheet.write_row(number, 0, row)

    save(0)
    game.edit("spec.toml", '"units.csv"', '{ path = "units.xlsx", columns = { Power = "skill" } }')
    game.commit()
    save(20)
    game.edit("game.py", "luck: int = 0", "luck: int = 0\n    omen: int = 0")
    game.edit("game.py", "+ p.luck", "+ p.luck + p.omen")
    game.edit("spec.toml", "vary =", "set = { omen = 20 }\nvary =")
    found = compare(game, "HEAD", blame=True)
    parts = shares(found, "Knight")
    assert parts.pop("code (game.py)") is None
    assert 'no parameter "omen"' in next(e["problem"] for e in found.blame if e["problem"])
    assert parts == pytest.approx(
        {"units.Knight.gear 0 -> 20": 0.5, "roll.set.omen (none) -> 20": 0.5, "interaction": 0}, abs=0.2
    )


def test_blame_takes_back_a_column_of_a_table_with_decimal_commas_and_odd_names(game):
    game.write("units.csv", "name;skill;cost\n<script>;20;1,5\n=1+1;30;2,25\na|b;40;1\n")
    game.edit("spec.toml", "trials = 400", "trials = 4000\nprecision = 0.03")
    game.commit()
    game.write("units.csv", "name;skill;cost;gear\n<script>;20;2,5;25\n=1+1;30;2,25;0\n")
    found = compare(game, "HEAD", blame=True)
    assert verdicts(found.rows) == {"<script>": "changed", "=1+1": "same", "a|b": "removed"}
    guilty = {e["metric"]: e["edit"] for e in found.blame if e["share"] == pytest.approx(1)}
    assert guilty == {"win": "units: column gear added", "spent": "units.<script>.cost 1,5 -> 2,5"}
    assert not any(b"<script>" in render(diff_report(found), format) for format in ("markdown", "html"))


def test_cancelling_one_of_its_runs_stops_blame_and_keeps_the_compared_runs(game):
    class CancelsBlame(Progress):
        def started(self, run):
            started = game.store.run(run)
            if started.manifest.purpose == "blame":
                cancel(started, wait_seconds=0)

    game.write("units.csv", UNITS.replace("Knight,50,0,1.5", "Knight,70,0,1.75"))
    with pytest.raises(Stopped, match="--blame stopped: it was cancelled") as caught:
        compare(game, "HEAD", blame=True, progress=CancelsBlame())
    assert caught.value.exit_code == 3
    assert [run.manifest.purpose for run in game.store.runs()] == ["compare", "compare"]
