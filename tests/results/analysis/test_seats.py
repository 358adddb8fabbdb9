"""Matchups of three or more seats, against a game whose chances are known exactly."""

import csv
import io
import itertools
import re

import numpy as np
import pytest

import steelyard
from steelyard.core.errors import GateFailed, InputError
from steelyard.results.analysis.matchups.analysis import matchups
from steelyard.results.analysis.matchups.scores import average_seats
from steelyard.results.analysis.matchups.seating import find_fields
from steelyard.results.reports.document import Report
from steelyard.results.reports.formats import csv as csv_format
from steelyard.results.reports.formats.terminal import render
from steelyard.results.reports.run import run_report
from steelyard.results.reports.search.sensitivity import sensitivity_report
from steelyard.results.reports.sections.matchup import pick_rate_blocks
from support.project import Project
from support.race import BAND, SEATS, SPEC, exact_chances, exact_scores, write_race

SPEEDS = {"Fox": 18, "Hare": 11, "Mole": 11}


def play(project, spec=SPEC, speeds=SPEEDS, **options):
    write_race(project, spec, speeds)
    return project.run(**{"workers": 1, **options})


@pytest.fixture(scope="module")
def race(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("race"))
    return project, play(project, SPEC + BAND)


def test_a_planted_first_seat_and_a_planted_strong_pick_are_recovered(race):
    (found,) = matchups(race[1])
    scores, shares = exact_scores(list(SPEEDS.values()))
    assert [pick["pick"] for pick in found["picks"]] == list(SPEEDS)
    for pick, score in zip(found["picks"], scores):
        assert pick["low"] < score < pick["high"] < pick["low"] + 0.02
        assert pick["draw"] == pytest.approx(0.1, abs=0.03)
        assert pick["win"] + pick["draw"] / 4 == pytest.approx(pick["score"])
    assert [pick["verdict"] for pick in found["picks"]] == ["above", "inside", "inside"]
    assert [seat["seat"] for seat in found["seats"]] == SEATS
    assert sum(seat["share"] for seat in found["seats"]) == pytest.approx(1)
    assert all(seat["low"] < share < seat["high"] for seat, share in zip(found["seats"], shares))
    assert found["seats"][0]["uneven"]
    assert (found["pairs"], found["cycles"], found["sampled"]) == ([], [], False)


def test_reports_gates_and_diffs_show_the_seats(race):
    project, run = race
    text = render(run_report(run))
    assert 'The best seat is "north": +' in text
    assert "1 of 3 picks is outside" in text
    row = next(csv.DictReader(io.StringIO(csv_format.render(run_report(run)))))
    assert float(row["north_score"]) == matchups(run)[0]["picks"][0]["score"]
    assert [len(chart.marks) for chart in run_report(run).charts()] == [3, 4]
    with pytest.raises(GateFailed):
        play(project, SPEC + BAND, check=True)
    slowed = play(project, SPEC + BAND, SPEEDS | {"Fox": 11})
    moves = render(Report("", dict, list, lambda: pick_rate_blocks(run, slowed))).splitlines()
    assert next(line for line in moves if line.startswith("Fox")).endswith("changed")


@pytest.mark.slow
def test_one_band_on_every_pick_tunes_four_seats(race):
    project, _ = race
    write_race(project, SPEC + BAND + '[tune]\n"runners.*.speed" = { within = "30%" }', SPEEDS)
    result = steelyard.tune(project.folder / "spec.toml", store=project.store_path, engine="local", workers=1)
    assert result.found
    scores, _ = exact_scores([knob["value"] for knob in result.knobs])
    assert ((scores > 0.21) & (scores < 0.29)).all()


@pytest.mark.slow
def test_sensitivity_gives_each_knobs_effect_on_the_scores_and_the_seats(race):
    project, speeds = race[0], {"Fox": 4, "Hare": 2}
    write_race(project, SPEC + BAND.replace("21%", "15%"), speeds)
    result = steelyard.sensitivity(
        project.folder / "spec.toml", store=project.store_path, engine="local", workers=1
    )
    assert result["focus"] == {"race": ["field score[Fox]", "field score", "seat share"]}
    before = np.concatenate(exact_scores([4, 2]))
    for knob, stepped in [("runners.Fox.speed", [5, 2]), ("runners.Hare.speed", [4, 3])]:
        rows = {row["metric"]: row for row in result["rows"] if row["knob"] == knob}
        names = [f"field score[{pick}]" for pick in speeds] + [f"seat share[{seat}]" for seat in SEATS]
        for name, truth in zip(names, np.concatenate(exact_scores(stepped)) - before):
            assert rows[name]["low"] < truth < rows[name]["high"]
        assert rows["field score[Fox]"]["verdict"] == "changed"
    assert "field score[Fox] is moved most by runners.Hare.speed" in render(sensitivity_report(result))


def test_seats_with_no_picks_and_two_seats_take_a_winner_too(race):
    start = SPEC.partition("[sweep.vary]")[0]
    (found,) = matchups(play(race[0], start))
    assert found["picks"] == []
    assert found["seats"][0]["low"] < exact_chances([10] * 4)[0] < found["seats"][0]["high"]
    two = (
        "set = { south.speed = 0, west.speed = 0 }\nvary = { north.speed = [10, 15], east.speed = [10, 15] }"
    )
    (found,) = matchups(play(race[0], start.replace(', "south", "west"', "") + two))
    assert found["seats"][0]["share"] == found["first_seat"]["score"] == 1 - found["seats"][1]["share"]
    assert found["picks"][1]["low"] > 0.5


def test_with_no_band_the_report_leads_with_the_strongest_pick(race):
    answer = render(run_report(play(race[0]))).splitlines()[1]
    assert re.fullmatch(
        "The strongest pick against the field is Fox at .*, and the weakest is (Hare|Mole) .*", answer
    )


def test_a_winner_that_is_no_seat_gives_no_scores(race):
    (found,) = matchups(play(race[0], SPEC.replace(', "west"]', "]"), trials=50))[:1]
    assert '`winner` was "west", which is no seat' in found["problem"]
    assert found["picks"] == found["seats"] == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"west"]', '"wst"]', 'Did you mean "west"'),
        ('"west"]', '"north"]', 'two seats are "north"'),
        ("matchup =", "sample = 4\nmatchup =", "only one cell has"),
        ('low = "21%"', 'low = "21%"\nwhere = { east = "Fox" }', "by north alone"),
    ],
)
def test_bad_seats_are_refused(race, old, new, message):
    with pytest.raises(InputError, match=message):
        play(race[0], (SPEC + BAND).replace(old, new))


@pytest.mark.parametrize("cells", [256, 48])
def test_intervals_cover_the_whole_field_also_from_a_sample_of_it(cells):
    """The scores, and the change that one more point of speed makes in them. `pytest -s` shows the shares."""
    fields, games, rng = ([20, 12, 10, 6], [20, 12, 10, 7]), 200, np.random.default_rng(cells)
    every = np.array(list(itertools.product(range(4), repeat=4)))
    edges = np.array([[exact_chances(np.take(own, each)).cumsum() for each in every] for own in fields])
    before, after = (exact_scores(own)[0] for own in fields)
    covered = []
    for _ in range(150):
        chosen = np.sort(rng.permutation(256)[:cells])
        (seating,) = find_fields(SEATS, SEATS, {i: dict(zip(SEATS, every[i].tolist())) for i in chosen})
        if seating.gap:
            continue
        winners = (rng.random(games) > edges[:, chosen, :, None]).sum(axis=2)  # All cells meet the same dice.
        old, new = (winners[:, None] == np.arange(4)[:, None, None]).astype(float)
        held = np.array([seating.held(seat) for seat in range(4)])
        scores, gains = (
            average_seats(points, np.ones((cells, games)), held, seating.unplayed)
            for points in (old, new - old)
        )
        order = [int(name) for _, name in seating.picks]
        ends = zip((scores.interval(0.05), gains.change_interval(0.05)), (before, after - before))
        covered.append([(low <= truth[order]) & (truth[order] <= high) for (low, high), truth in ends])
    print(shares := np.mean(covered, axis=(0, 2)), 4 * len(covered))
    assert (shares > 0.92).all()
