"""These tests follow a designer's whole path in Chromium, and compare it with the command line's JSON."""

import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from support.pages import HEROES, browser_tab, served, write_game

pytestmark = pytest.mark.slow

IMAGE = "![x](/leak) <img src=/leak>"


def assert_shows(text, row, key):
    """Check that the first estimate in the text is the row's, in percent, to the digits that it shows."""
    found = re.search(r"([-+]?[\d.]+)%? \[([-+]?[\d.]+), ([-+]?[\d.]+)\]", text)
    for shown, name in zip(found.groups(), (key, "low", "high")):
        assert abs(float(shown) - 100 * row[name]) <= 0.5001 * 10 ** -len(shown.partition(".")[2]), text


def win_of(result, **labels):
    return next(row for row in result["rows"] if row["labels"] == labels and row["metric"] == "win")


def link(tab):
    return {name: values[0] for name, values in parse_qs(urlsplit(tab.url).query).items()}


def tile(tab, name):
    return tab.locator(f'[aria-label^="{name}:"]').first


def click_mark(tab, name):
    """Click a tile by its position, since its own text lies over it."""
    expect(tab.locator('[data-test-script-state="notRunning"]')).to_be_attached()
    tile(tab, name).click(force=True)


def test_from_an_empty_store_to_a_comparison(project):
    write_game(project, heroes=f"{HEROES}{IMAGE},45,d\n")
    table = (project.folder / "heroes.csv").read_bytes()
    with browser_tab() as tab, served(project) as (_, port):
        asked, errors, answer = [], [], tab.locator(".sy-answer")
        tab.on("request", lambda request: asked.append(request.url))
        tab.on("websocket", lambda connection: asked.append(connection.url))
        tab.on("pageerror", lambda error: errors.append(error))

        tab.goto(f"http://127.0.0.1:{port}")
        expect(answer).to_have_text("There are no runs yet.")
        tab.get_by_role("link", name="Launch a run").click()
        tab.get_by_role("button", name="Estimate the cost").click()
        expect(tab.get_by_text("8 cells, 8,000 games")).to_be_visible()
        tab.get_by_role("button", name="Start").click()
        tab.wait_for_url("**launch=*")
        launch = tab.url
        tab.goto("about:blank")  # The run must not need its tab.
        tab.goto(launch)
        tab.get_by_role("link", name="See its balance").click()

        expect(answer).to_have_text("4 of 8 cells are outside their band (4 inside).")
        base = project.json("show")
        witch, name = win_of(base, hero="Witch", armor=0), "hero = Witch, armor = 0"
        for row in (row for row in base["rows"] if row["metric"] == "win"):
            said = tile(tab, "hero = {hero}, armor = {armor}".format(**row["labels"])).get_attribute(
                "aria-label"
            )
            assert_shows(said, row, "value")
            assert said.endswith(row["verdict"])
        tab.get_by_test_id("stPopoverButton").click()
        with tab.expect_download() as download:
            tab.get_by_role("button", name="Data (JSON)").click()
        assert json.loads(download.value.path().read_bytes()) == base
        tab.keyboard.press("Escape")

        click_mark(tab, name)
        expect(answer).to_contain_text(f"{name}: win is")
        assert_shows(answer.inner_text(), witch, "value")
        assert link(tab) == {"run": base["run"], "cell": str(witch["cell"]), "metric": "win"}
        tab.get_by_role("button", name="Replay").click()
        trial = re.match(r"Trial (\d+)", tab.locator(".sy-note", has_text="Trial").inner_text())[1]
        game = project.json("replay", base["run"], "--cell", witch["cell"], "--trial", trial)
        assert tab.locator(".sy-log").inner_text().splitlines() == game["log"]
        tab.go_back()
        expect(answer).to_contain_text("4 of 8 cells")

        tab.get_by_role("link", name="What if").click()
        tab.get_by_placeholder("a whole number").fill("45")
        tab.keyboard.press("Enter")
        tab.wait_for_url("**power=45*")
        tab.get_by_role("button", name="Play").click()
        expect(answer).to_have_text("2 of 8 cells changed: 2 entered their band.")
        head = link(tab)["played"]
        change = win_of(project.json("diff", base["run"], head), hero="Witch", armor=0)
        assert_shows(tile(tab, name).get_attribute("aria-label"), change, "delta")
        assert (project.folder / "heroes.csv").read_bytes() == table

        project.edit("heroes.csv", "Knight,50", "Knight,75")
        later = project.run().id
        tab.get_by_role("link", name="History").click()
        expect(answer).to_contain_text("The balance moved in 1 of 1 change")
        expect(tab.locator('[data-test-script-state="notRunning"]')).to_be_attached()
        tab.locator('[aria-label$=" above"][aria-roledescription="point"]').click(force=True)
        expect(answer).to_have_text("2 of 8 cells changed: 2 left their band.")
        assert (link(tab)["base"], link(tab)["run"]) == (base["run"], later)
        tab.reload()
        change = win_of(project.json("diff", base["run"], later), hero="Knight", armor=5)
        assert_shows(tile(tab, "hero = Knight, armor = 5").get_attribute("aria-label"), change, "delta")
        tab.get_by_role("button", name="Replay both").click()
        expect(tab.get_by_text("The logs part at line 2.")).to_be_visible()

        tab.get_by_role("link", name="Balance").click()
        tab.wait_for_url("**/balance?run=*")
        for _ in range(2):  # Two steps lead back past the link that the page completed.
            expect(tab.locator('[data-test-script-state="notRunning"]')).to_be_attached()
            tab.go_back()
        expect(answer).to_contain_text("2 left their band")

    assert not errors
    fetched = [urlsplit(url) for url in asked if not url.startswith(("data:", "blob:"))]
    assert {url.netloc for url in fetched} == {f"127.0.0.1:{port}"}
    assert not [url for url in fetched if "leak" in url.path]


def test_an_older_run_and_a_value_just_typed_are_what_is_played(project):
    write_game(project)
    older = project.run().id
    project.run(seed=9)
    with browser_tab() as tab, served(project) as (_, port):
        answer, idle = tab.locator(".sy-answer"), tab.locator('[data-test-script-state="notRunning"]')
        tab.goto(f"http://127.0.0.1:{port}/balance?run={older}")
        expect(answer).to_contain_text("cells")
        expect(idle).to_be_attached()
        tab.get_by_role("link", name="What if").click()
        field = tab.get_by_placeholder("a whole number")
        field.fill("45")
        expect(idle).to_be_attached()
        assert tab.get_by_role("combobox", name="Starting from").input_value().endswith(older)
        tab.get_by_role("button", name="Play").click(delay=25)
        expect(answer).to_have_text("2 of 6 cells changed: 2 entered their band.")
        assert (link(tab)["run"], link(tab)["set.heroes.Witch.power"]) == (older, "45")
