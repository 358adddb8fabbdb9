"""Checks in Chromium a dashboard that launches on a Ray cluster, and one that only reads."""

import sys

import pytest
from playwright.sync_api import expect

from support.cluster import Cluster
from support.pages import Visitor, browser_tab, served, served_read_only, write_game

pytestmark = pytest.mark.slow


@pytest.mark.xdist_group("cluster")
@pytest.mark.skipif(sys.platform != "linux", reason="Ray runs several nodes only on Linux")
def test_a_run_is_launched_cancelled_and_resumed_on_a_cluster(project):
    write_game(project)
    with Cluster(dashboard=False) as cluster, browser_tab() as tab, served(project, cluster.env) as (_, port):
        visitor = Visitor(tab, port).open("launch")
        visitor.field("Cluster address").fill(cluster.address)
        visitor.press("Start")
        # The cluster has no CPUs yet, so the run waits there and cannot end before it is cancelled.
        expect(tab.get_by_text("no CPUs yet")).to_be_visible()
        visitor.press("Cancel")
        expect(visitor.answer).to_contain_text("spec is incomplete")
        cluster.add_node()
        tab.get_by_role("button", name="Resume").dblclick(delay=25)
        expect(visitor.answer).to_contain_text("spec is done: 4 of 6 cells are outside their band")
    (played,) = project.store.runs()
    assert played.manifest.engine != "local"
    assert project.trials(played) == project.trials(project.run(no_reuse=True))


def test_a_dashboard_that_only_reads_notices_runs_and_offers_no_way_to_run_code(project):
    write_game(project, heroes="name,power\nKnight,50\nWitch,20\nGiant,\n")
    with browser_tab() as tab, served_read_only(project) as port:
        visitor = Visitor(tab, port).open("balance")
        expect(visitor.answer).to_have_text("There are no runs yet.")
        project.run(workers=1)
        expect(visitor.answer).to_contain_text("2 of 6 cells are outside their band")
        expect(tab.get_by_text("Empty, so the model's default stands")).to_be_visible()
        project.edit("heroes.csv", "Knight,50\nWitch,20", "Knight,20\nWitch,50")
        project.run(workers=1)
        for view in ("cell", "compare", "what_if", "launch"):
            visitor.open(view, **{"trial": 3, "set.luck": 5})
            expect(tab.get_by_text("This dashboard only reads").first).to_be_visible()
            expect(tab.get_by_test_id("stButton")).to_have_count(0)
    assert len(project.store.runs()) == 2
