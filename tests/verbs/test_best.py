import json

import numpy as np
import pytest

import steelyard
from steelyard.core.errors import InputError
from steelyard.results.analysis.best import load_best
from steelyard.results.reports.formats import render
from steelyard.results.reports.search.best import best_report
from support.exact_searches import BUILDS, build_chances, race_on
from support.project import Project
from support.workbooks import sheets

BUILDS_SPEC = """
[[sweep]]
name = "alone"
model = "duel"

[[sweep]]
model = "duel"
trials = 4000
set."hero.min" = 2
[sweep.vary]
""" + "\n".join(f'"hero.{name}" = {list(values)}' for name, values in BUILDS.items())

SHOP = """
import math, random
from typing import NamedTuple

class Shop(NamedTuple):
    offer: str = "steady"

def play(shop: Shop):
    offer = shop.offer
    gold = random.gauss({"steady": 10, "twin": 10, "lottery": 5, "poor": -100}.get(offer, 8), 1)
    if random.random() < 0.004 and offer == "lottery":
        gold += 5000
    if offer == "<b>broken":
        raise RuntimeError("no such offer")
    return {
        "gold": gold,
        "days": math.inf if offer == "lottery" else 20 - gold,
        "tip": None if offer == "poor" else gold,
        "mood": "glad" if gold > 9 and offer != "lottery" else "sad",
    }
"""


def best(project, **options):
    return steelyard.best(project.folder / "spec.toml", store=project.store_path, workers=1, **options)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop"))
    project.write("shop.py", SHOP)
    offers = '["lottery", "steady", "twin", "poor", "c", "d"]'
    project.write("spec.toml", f'trials = 2000\n[[sweep]]\nmodel = "shop.py:play"\nvary.offer = {offers}\n')
    return project


def test_it_finds_the_exact_best_of_1100_builds_in_a_tenth_of_the_games(project):
    project.write("spec.toml", BUILDS_SPEC)
    found, chances = project.json("best", "spec.toml"), build_chances()
    assert found["best"]["cell"] == 1 + chances.argmax()  # The first sweep has one cell.
    assert found["best"]["labels"] == {"hero.hp": 44, "hero.hit": 86, "hero.max": 14}
    assert found["best"]["low"] < chances.max() < found["best"]["high"]
    assert found["played"] == sum(run.manifest.played for run in project.store.runs()) < 1100 * 4000 / 10
    run = project.store.run(found["run"])
    assert run.manifest.seed != found["search_seed"]
    (row,) = (row for row in run.rows() if row["metric"] == "win")
    assert [row[end] for end in ("value", "low", "high")] == pytest.approx(
        [found["best"][end] for end in ("value", "low", "high")]
    )
    assert vars(load_best(run)) == found


@pytest.mark.parametrize("shared", [0, 0.7])
def test_a_best_that_leads_by_a_hair_is_rarely_dropped(shared):
    chances = np.append(0.501, np.full(39, 0.5))
    assert sum(0 in race_on(chances, 400, seed, shared).leaders for seed in range(100)) >= 95


@pytest.mark.slow
def test_a_jackpot_is_given_time_to_come_up(shop):
    found = best(shop, metric="gold")
    assert found.best["labels"] == {"offer": "lottery"} or {"offer": "lottery"} in found.ties
    assert {row["labels"]["offer"] for row in found.rows if row["standing"] == "behind"} >= {"poor"}


@pytest.mark.slow
def test_equal_cells_tie_and_cells_with_no_mean_are_named(shop):
    found = best(shop, metric="days", lowest=True)
    assert (found.best["labels"], found.ties) == ({"offer": "steady"}, [{"offer": "twin"}])
    assert found.rows[-1]["standing"] == "no mean" and "offer = lottery" in found.notes[-1]
    found = best(shop, metric="tip", lowest=True, set={"offer": ["steady", "poor", "c"]})
    assert [row["standing"] for row in found.rows] == ["best", "behind", "no mean"]


@pytest.mark.slow
def test_a_failed_cell_is_ruled_out_and_every_format_tells_the_answer(shop):
    found = best(shop, metric="mood[glad]", set={"offer": ["poor", "<b>broken", "steady"]})
    assert (found.best["labels"], found.ties, found.status) == ({"offer": "steady"}, [], "incomplete")
    assert found.rate and "no such offer" in found.notes[0]
    report = best_report(found)
    assert b"The highest mood[glad] of 3 cells: offer = steady" in render(report, "table")
    assert json.loads(render(report, "json"))["rows"][-1]["standing"] == "failed"
    html = render(report, "html")
    assert b"<svg" in html and b"<b>broken" not in html
    header, first, *_ = sheets(render(report, "xlsx"))["Rows"]
    assert dict(zip(header, first))["value"] == pytest.approx(found.best["value"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "with --metric. Choose from: gold"),
        ({"metric": "golf"}, 'Did you mean "gold"'),
        ({"metric": "mood"}, r'Name one, as "mood\[NAME\]"'),
        ({"metric": "mood[glod]", "trials": 50}, r'Did you mean "mood\[glad\]"'),
        ({"metric": "gold", "sweep": "plai"}, 'Did you mean "play"'),
        ({"metric": "gold", "set": {"offer": "poor"}}, "only one cell"),
    ],
)
def test_bad_input_gets_its_cure(shop, options, message):
    with pytest.raises(InputError, match=message):
        best(shop, **options)
