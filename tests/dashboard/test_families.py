"""The pages show each family as one thing, and a click on a member leads to a game with it."""

import pytest
from playwright.sync_api import expect

from steelyard.results.reports.formats import render
from steelyard.results.reports.run import run_report
from support.battler import write_battler
from support.pages import browser_tab, served

pytestmark = pytest.mark.slow


def test_pages_draw_families_and_offer_few_members(project, visit):
    write_battler(project)
    base = project.run().id
    balance = visit(project, "balance")
    offered = {"win", "won_on median", "hp[3] median", "last[a]b]", "dealt[=1+1] share"}
    assert set(balance.app.selectbox("link metric").options) == offered
    assert "Strongest: <b>" in balance.text and "hp: median (p10 to p90)" in balance.text
    assert "hp[5] is" in visit(project, "cell", metric="hp[5]").answer
    assert "never in" in visit(project, "cell", cell=2, metric="won_on").answer
    project.run(set={"blue.power": 7})
    compare = visit(project, "compare", base=base, family="teams: hp")
    assert any({row.get("y") for row in rows} == {"base", "head"} for _, rows in compare.charts)


def test_a_click_replays_a_game_with_the_member_and_html_sorts(project):
    write_battler(project)
    report = project.folder / "report.html"
    report.write_bytes(render(run_report(project.run()), "html"))
    with browser_tab() as tab, served(project) as (_, port):
        tab.goto(f"http://127.0.0.1:{port}/balance")
        expect(tab.get_by_text("Click a member")).to_be_attached()
        tab.locator('[aria-label^="Bards, =1+1: "]').first.click(position={"x": 3, "y": 3})
        expect(tab.locator(".sy-answer")).to_contain_text("Bards: last[=1+1] is")
        tab.get_by_role("button", name="Replay").click()
        expect(tab.locator(".sy-log")).to_have_text("ended by =1+1")

        tab.goto(report.as_uri())
        table = tab.locator("details[open] table")
        table.locator("th", has_text="held in").get_by_label("Highest first").check()
        cells = sorted(table.locator("td:nth-child(3)").all(), key=lambda cell: cell.bounding_box()["y"])
        held = [float(cell.inner_text().rstrip("%")) for cell in cells]
        assert len(set(held)) > 3 and held == sorted(held, reverse=True)
