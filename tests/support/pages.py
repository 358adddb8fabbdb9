"""Draws the dashboard's pages in this process, or serves them with the real command to a real browser."""

import contextlib
import html
import json
import re
import shutil
from importlib.util import find_spec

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
def served(project):
    """Start `steelyard dashboard`, and yield its process and its port."""
    port = free_port()
    process = project.start("dashboard", "--port", port)
    try:
        said = wait_for(lambda: process.stderr.readline() or process.poll() is not None)
        assert f"http://127.0.0.1:{port}" in said
        yield process, port
    finally:
        process.kill()
        process.communicate()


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
