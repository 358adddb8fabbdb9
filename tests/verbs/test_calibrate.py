import json
import shutil

import numpy as np
import pytest

import steelyard
from steelyard.core.errors import InputError
from steelyard.results.analysis.calibration import load_calibration
from steelyard.results.reports.formats import render
from steelyard.results.reports.search.calibration import calibration_report
from support.exact_calibrations import CASES, calibrate_on
from support.levels import LEVELS, SPEC, TELEMETRY, chance, write_levels
from support.project import Project
from support.workbooks import sheets


def calibrate(project, **options):
    return steelyard.calibrate(project.folder / "spec.toml", store=project.store_path, workers=1, **options)


def holds(knob, truth):
    return knob["low"] <= truth <= knob["high"]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    project = write_levels(Project(tmp_path_factory.mktemp("levels")))
    return project, calibrate(project)


@pytest.fixture
def levels(fitted, tmp_path):
    """A copy whose store already holds the first games of the search."""
    return Project(shutil.copytree(fitted[0].folder, tmp_path / "copy"))


@pytest.mark.slow
def test_it_recovers_the_skill_and_forecasts_the_level_that_nobody_has_played(fitted):
    project, found = fitted
    assert found.fits and holds(found.fit["skill"], 0.6)
    assert found.fit["skill"]["high"] - found.fit["skill"]["low"] < 0.08
    assert [row["labels"]["level"] for row in found.rows] == list(LEVELS)
    *observed, forecast = found.rows
    assert forecast["observed"] is None and forecast["held_out"] is None
    assert holds(forecast, chance(0.6, LEVELS["<b>Peak"]))
    assert all(row["held_out"] == pytest.approx(row["observed"], abs=0.04) for row in observed)
    assert any(row["held_out"] != row["predicted"] for row in observed)
    assert vars(load_calibration(project.store.run(found.run))) == vars(found)
    assert len(project.store.runs()) <= 5 and found.played < 7 * len(LEVELS) * 1000


@pytest.mark.slow
def test_every_format_tells_the_answer(fitted):
    report, value = calibration_report(fitted[1]), fitted[1].fit["skill"]["value"]
    assert f"Best fit: skill = {value} [" in render(report, "table").decode()
    assert {"fits", "fit", "rows"} <= json.loads(render(report, "json")).keys()
    html = render(report, "html")
    assert b"<svg" in html and b"Peak: forecast" in html and b"<b>Peak" not in html
    header, first, *_ = sheets(render(report, "xlsx"))["Rows"]
    assert (
        dict(zip(header, first)).items() >= {"level": "Field", "observed": 0.85, "fit.skill": value}.items()
    )


@pytest.mark.slow
def test_write_saves_the_value_and_an_ordinary_run_pays_the_telemetry_no_heed(fitted, levels):
    found = calibrate(levels, write=True)
    assert found.fit == fitted[1].fit and found.played == 0
    run = levels.run(trials=10, workers=1, set={"level": "Cave"})  # Both tables have this row.
    assert run.params(0)["skill"] == found.fit["skill"]["value"] and not run.manifest.notices


@pytest.mark.slow
def test_a_misfit_is_named_widens_the_intervals_and_writes_nothing(fitted, levels):
    levels.edit("players.csv", "0.6,", "0.4,")
    found = levels.json("calibrate", "spec.toml", "--write", "--workers", 1, code=1)
    assert not found["fits"] and found["worst"][0] == {"level": "Cave"}
    wide, narrow = found["rows"][-1], fitted[1].rows[-1]
    assert wide["high"] - wide["low"] > 3 * (narrow["high"] - narrow["low"])
    assert (levels.folder / "spec.toml").read_text() == SPEC


@pytest.mark.slow
def test_means_fit_a_whole_number_that_acts_in_steps_beside_values_that_are_refused(levels):
    levels.write("players.csv", "level,score,sd,attempts\nField,29.1,5.2,150\nCave,28.2,4.8,90\n")
    levels.edit("spec.toml", 'metric = "win"', 'metric = "score"')
    levels.edit("spec.toml", "skill = { from = 0, to = 1 }", "words = { from = 0, to = 80 }")
    found = calibrate(levels, trials=200)
    assert found.fits and found.fit["words"] == {"value": 30, "low": 30, "high": 39}
    assert holds(found.rows[-1], 30 - LEVELS["<b>Peak"])


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (
            "players.csv",
            "Cave",
            "Cove",
            r'players.csv, line 3.*no cell has level = Cove. Did you mean "Cave"',
        ),
        ("players.csv", "Tower", "Cave", "players.csv, line 4: line 3 is about the same cell. Merge"),
        ("players.csv", "Tower", "cave", "players.csv, line 4: line 3 is about the same cell. Merge"),
        ("players.csv", "85%", "85", "players.csv, line 2.*from 0 to 1, but it is 85. Write 85% or 0.85"),
        ("players.csv", ",2000", ",", "players.csv, line 3.*real games is missing"),
        ("players.csv", "attempts", "attempt", 'no column "attempts".*Did you mean "attempt"'),
        ("spec.toml", "[calibrate]", "vary.words = [1, 2]\n[calibrate]", "line 2: .*Add a column for words"),
        ("spec.toml", "skill =", "skil =", 'calibrate, fit skil: .*Did you mean "skill"'),
        ("spec.toml", "games =", "game =", 'calibrate, game: unknown key. Did you mean "games"'),
    ],
)
def test_bad_input_gets_its_place_and_its_cure_before_any_game(project, file, old, new, message):
    write_levels(project).edit(file, old, new)
    with pytest.raises(InputError, match=message):
        calibrate(project)
    assert not project.store.runs()


@pytest.mark.slow
def test_the_levels_own_sheet_may_hold_bare_percentages_under_the_header_that_the_error_maps(fitted, levels):
    rows = "Field,1,85,3000\nCave,2,60,2000\nTower,3,35.5,900\n<b>Peak,4,#DIV/0!,0\n"
    levels.write("levels.csv", "name,traps,Win %,attempts\n" + rows)
    levels.edit("spec.toml", 'observed = "telemetry"', 'observed = "levels"')
    levels.edit("spec.toml", ', telemetry = "players.csv"', "")
    with pytest.raises(InputError, match="Map it as in: ") as refusal:
        calibrate(levels)
    levels.edit("spec.toml", 'levels = "levels.csv"', str(refusal.value).partition("as in: ")[2])
    assert calibrate(levels).rows == fitted[1].rows


def test_only_the_empty_labels_at_the_start_of_a_row_repeat_those_above(project):
    write_levels(project).edit("spec.toml", "[calibrate]", "vary.words = [1, 2]\n[calibrate]")
    project.write("players.csv", "level,words,win,attempts\nField,1,85%,30\n,2,0%,0\nCave,,60%,30\n")
    with pytest.raises(InputError, match=r"line 4 .*words.*it is empty. Fill it in. Choose from: 1, 2"):
        calibrate(project)


def test_a_mean_needs_its_spread(project):
    write_levels(project).write("players.csv", TELEMETRY.replace("win", "score"))
    project.edit("spec.toml", '"win"', '"score"')
    with pytest.raises(InputError, match="needs a column `sd`"):
        calibrate(project)


def outcomes(name, seeds):
    found = [calibrate_on(CASES[name]._replace(trials=1600), seed) for seed in range(seeds)]
    return {key: np.sum([each[key] for each in found], axis=0) for key in found[0]}


@pytest.mark.slow
def test_on_the_exact_duel_the_intervals_hold_and_only_another_game_is_a_misfit():
    right, other = outcomes("duel: hero.hit", 20), outcomes("duel: another game", 4)
    assert right["knobs held"] >= 17 and right["forecast held"] >= 17 and right["width"] / 20 < 4
    assert right["misfit"] <= 3 and other["misfit"] == 4


@pytest.mark.slow
def test_knobs_are_inseparable_only_where_they_hide_each_other():
    assert outcomes("only the product matters", 1)["inseparable"]
    apart = outcomes("four knobs", 1)
    assert not apart["inseparable"] and apart["width"].max() < 0.3
