"""Draws the dashboard's pages in this process, or serves them with the real command to a real browser."""

import contextlib
import html
import json
import re
import shutil
import socket
import subprocess
import sys
from importlib.util import find_spec
from urllib.parse import parse_qsl, urlencode, urlsplit

import pyarrow as pa

from support.cluster import free_port
from support.project import wait_for
from support.toolchains import need

# A hero wins if a roll lands under her power. `skill` stands for the player.
GAME = """
from typing import Annotated, NamedTuple
from steelyard.sims import Assumption, Rng, log, model

class Hero(NamedTuple):
    power: int = 50

class Setup(NamedTuple):
    hero: Hero = Hero()
    armor: int = 0
    luck: int = 0
    skill: Annotated[int, Assumption()] = 0

class Outcome(NamedTuple):
    win: bool
    roll: int

@model(compile=False)
def fight(p: Setup, rng: Rng) -> Outcome:
    roll = rng.below(100)
    log("<b>rolls</b> {}", roll)
    win = roll < p.hero.power + p.skill + p.luck - p.armor
    log("wins" if win else "loses")
    return Outcome(win, roll)
"""
HEROES = "name,power,notes\nKnight,50,a\nWitch,20,b\nGiant,90,c\n"
SPEC = """
seed = 3
trials = 1000
[tables]
heroes = "heroes.csv"
[[sweep]]
name = "roster"
model = "game.py:fight"
vary = { hero = { table = "heroes" }, armor = [0, 5] }
band = { metric = "win", low = "30%", high = "60%" }
[tune]
"heroes.Witch.power" = { from = 10, to = 60, step = 5 }
"""
# Two rows of a table meet, and the stronger wins more often.
RIVALS = """
from typing import NamedTuple
from steelyard.sims import Rng, model

class Rival(NamedTuple):
    power: int = 0

class Pair(NamedTuple):
    first: Rival = Rival()
    second: Rival = Rival()

@model(compile=False)
def meet(p: Pair, rng: Rng):
    roll = rng.below(100)
    return {"win": roll < 50 + p.first.power - p.second.power, "roll": roll}
"""
PAIRS = """
[tables]
rivals = "{table}"
[[sweep]]
name = "pairs"
model = "rivals.py:meet"
vary = {{ first = {{ table = "rivals" }}, second = {{ table = "rivals" }} }}
"""
# This is the server as it runs beyond loopback, which a test must not listen on.
READ_ONLY_SERVER = """
import ipaddress, sys
from steelyard.dashboard import server
host, port = "127.0.0.1", int(sys.argv[1])
arguments = server.streamlit_arguments(host, ipaddress.ip_address(host), port, False)
arguments.remove("--allow-code")
server._run_streamlit(arguments)
"""
QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def write_game(project, spec=SPEC, heroes=HEROES):
    for name, text in {"game.py": GAME, "heroes.csv": heroes, "spec.toml": spec}.items():
        project.write(name, text)


def write_crowd(project):
    """Write crowd.toml, on 60 long names, and league.toml, on five. Return the two hopeless rows."""
    names = [f"Ancient Guardian of the Wastes {i:02} and Keeper of the Northern Gate" for i in range(60)]
    hopeless = [names[4], names[46]]
    crowd = "".join(f"{name},{-60 if name in hopeless else 0}\n" for name in names)
    league = "".join(f"{name},{10 * place}\n" for place, name in enumerate(names[:5]))
    project.write("rivals.py", RIVALS)
    project.write("crowd.csv", f"name,power\n{crowd}")
    project.write("league.csv", f"name,power\n{league}")
    band = 'band = { metric = "win", low = "15%", high = "85%" }\ntrials = 40\n'
    project.write("crowd.toml", PAIRS.format(table="crowd.csv") + band)
    band = 'band = { metric = "score", low = "40%", high = "60%", against = "field" }\ntrials = 400\n'
    project.write("league.toml", PAIRS.format(table="league.csv") + band + 'matchup = ["first", "second"]')
    return hopeless


class Page:
    """A view that Streamlit's test runner has drawn. Drawing fails if the page shows an unexpected error."""

    def __init__(self, view, link):
        from streamlit.testing.v1 import AppTest

        self.app = AppTest.from_file(find_spec("steelyard.dashboard.app").origin, default_timeout=600)
        if view != "runs":
            self.app.run().switch_page(f"views/{view}.py")
        self.app.query_params.update({name: str(value) for name, value in link.items()})
        self._drawn(self.app)

    def press(self, label):
        return self._drawn(next(button for button in self.app.button if button.label == label).click())

    def choose(self, name, value):
        return self._drawn(self.app.selectbox(f"link {name}").set_value(value))

    def _drawn(self, runnable):
        runnable.run()
        assert not self.app.exception
        assert "could not be shown" not in self.text
        return self

    @property
    def markup(self):
        return [each.proto.body for each in self.app.get("html") if "<style" not in each.proto.body]

    @property
    def text(self):
        return "\n".join(map(_text, self.markup))

    @property
    def answer(self):
        (found,) = (_text(body) for body in self.markup if "sy-answer" in body)
        return found

    @property
    def charts(self):
        """Return each chart's spec, with the rows of its largest data set."""
        found = []
        for chart in self.app.get("vega_lite_chart"):
            tables = (pa.ipc.open_stream(each.data.data).read_all() for each in chart.proto.datasets)
            found.append(
                (json.loads(chart.proto.spec), max(tables, key=lambda table: table.shape).to_pylist())
            )
        return found


def _text(body):
    return html.unescape(re.sub("<[^>]*>", "", body.replace("</td>", " | ").replace("</tr>", "\n")))


@contextlib.contextmanager
def served(project, env=None):
    """Start `steelyard dashboard`, and yield its process and its port."""
    port = free_port()
    process = project.start("dashboard", "--port", port, env=env)
    try:
        said = wait_for(lambda: process.stderr.readline() or process.poll() is not None)
        assert f"http://127.0.0.1:{port}" in said
        yield process, port
    finally:
        process.kill()
        process.communicate()


@contextlib.contextmanager
def served_read_only(project):
    """Serve the dashboard without leave to run code, and yield its port."""

    def answers():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    port = free_port()
    with subprocess.Popen(
        [sys.executable, "-P", "-c", READ_ONLY_SERVER, str(port)], cwd=project.folder
    ) as process:
        try:
            wait_for(answers)
            yield port
        finally:
            process.kill()


class Visitor:
    """Does in a browser's tab what a user would. Each step waits for the page, and never for a time."""

    def __init__(self, tab, port):
        self.tab, self._site = tab, f"http://127.0.0.1:{port}"
        self.answer = tab.locator(".sy-answer")

    @property
    def link(self):
        return dict(parse_qsl(urlsplit(self.tab.url).query))

    def open(self, view, **link):
        self.tab.goto(f"{self._site}/{view}?{urlencode(link)}")
        self.answer.wait_for()
        return self.settle()

    def settle(self):
        self.tab.locator('[data-test-script-state="notRunning"]').wait_for(state="attached")
        return self

    def field(self, label):
        return self.tab.locator("input").and_(self.tab.get_by_label(label))

    def type(self, label, text):
        self.field(label).fill(text)
        self.field(label).press("Enter")

    def options(self, label):
        self.field(label).first.click()
        self.tab.get_by_role("option").first.wait_for()
        return self.tab.get_by_role("option").all_inner_texts()

    def choose(self, label, option):
        self.options(label)
        self.tab.get_by_role("option", name=option).click()

    def click_mark(self, name):
        """Click a mark by its place, since its own text lies over it, and wait for the page that it opens."""
        before, mark = self.answer.inner_text(), self.tab.locator(f'.role-mark [aria-label*="{name}:"]').first
        mark.scroll_into_view_if_needed()
        self.settle()
        mark.click(force=True)
        self.answer.filter(has_not_text=before).wait_for()
        return self.settle()

    def press(self, label):
        self.tab.get_by_role("button", name=label).click()

    @contextlib.contextmanager
    def late_controls(self, *kinds):
        """Hold back the scripts of these kinds of controls until the block ends, as a slow network would."""
        held, scripts = [], re.compile(rf"/({'|'.join(kinds)})\.[\w-]+\.js$")
        self.tab.route(scripts, lambda route: held.append(route))
        try:
            yield
            assert {scripts.search(route.request.url)[1] for route in held} == set(kinds)
        finally:
            for route in held:
                route.continue_()
            self.tab.unroute(scripts)

    def marks(self, ending):
        """Return the chart's marks whose description ends so."""
        return self.tab.locator(f'.role-mark [aria-label$="{ending}"]')

    def download(self, label):
        button = self.tab.get_by_role("button", name=label)
        self.tab.get_by_test_id("stPopoverButton").first.click()
        with self.tab.expect_download() as download:
            button.click()
        self.tab.keyboard.press("Escape")
        button.wait_for(state="hidden")
        return download.value.path().read_bytes()


@contextlib.contextmanager
def browser_tab():
    from playwright.sync_api import expect, sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    program = next((name for name in names if shutil.which(name)), names[0])
    need(program)
    expect.set_options(timeout=180_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which(program), args=QUIET_CHROMIUM)
        tab = browser.new_page(viewport={"width": 1366, "height": 768})
        tab.set_default_timeout(180_000)
        yield tab
        browser.close()
