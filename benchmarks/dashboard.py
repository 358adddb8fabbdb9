"""Measures how long the dashboard's pages take to open on a huge run, on many cells and on many runs.

Each time runs from asking Chromium for the link until the page is drawn. Every opening is of a fresh copy
of the run, so none finds the run's tables in the server's memory.
"""

import argparse
import contextlib
import json
import os
import shutil
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from harness import STEELYARD, print_machine, report, scratch, steelyard
from playwright.sync_api import Page, sync_playwright

FEW_CELLS = '"hero.hp" = { from = 30, to = 48, step = 2 }\n"enemy.hit" = [60, 70]'
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
TILE = '[aria-roledescription="rect mark"], canvas.marks'  # Streamlit draws many marks on a canvas.
REPEATS = 7


def play(folder: Path, axes: str, trials: int) -> Path:
    spec = f'[[sweep]]\nmodel = "duel"\nband = {{ metric = "win", low = 0.3 }}\n[sweep.vary]\n{axes}\n'
    (folder / "spec.toml").write_text(spec, encoding="utf-8")
    steelyard(folder, "run", "spec.toml", "--trials", trials, "--engine", "local", "--no-reuse")
    return folder / "store/runs" / json.loads(steelyard(folder, "runs", "--format", "json").stdout)[0]["run"]


def copy(run: Path, number: int) -> str:
    return shutil.copytree(run, run.with_name(f"{run.name}{number}"), copy_function=os.link).name


@contextlib.contextmanager
def dashboard(folder: Path) -> Iterator[tuple[Page, str]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*STEELYARD, "dashboard", "--port", str(port), "--store", "store"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE) as server, sync_playwright() as driver:
        try:
            assert server.stderr and server.stderr.readline()
            program = shutil.which("chromium") or shutil.which("google-chrome")
            browser = driver.chromium.launch(executable_path=program, args=QUIET)
            yield browser.new_page(viewport={"width": 1366, "height": 768}), f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def seconds_to_open(tab: Page, url: str, drawn: str) -> float:
    tab.goto("about:blank")
    began = time.perf_counter()
    tab.goto(url)
    # A locator looks again only every half second.
    tab.wait_for_function("found => document.querySelector(found)", arg=drawn, polling=10, timeout=120_000)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="shrinks the rows, the cells and the runs")
    scale = parser.parse_args().scale
    trials, side, stored = (
        int(10_000_000 * scale),
        max(2, round(100 * scale**0.5)),
        max(60, int(1000 * scale)),
    )
    axes = "\n".join(
        f'"{name}" = {{ from = 1, to = {steps}, step = 1 }}'
        for name, steps in (("hero.hp", side), ("enemy.hp", side), ("hero.hit", 10))
    )
    print_machine()
    with scratch() as folder:
        runs = [play(folder, FEW_CELLS, 5000), play(folder, FEW_CELLS, trials), play(folder, axes, 10)]
        with dashboard(folder) as (tab, site):

            def balance(run: Path, number: int) -> float:
                return seconds_to_open(tab, f"{site}/balance?run={copy(run, number)}", TILE)

            balance(runs[0], -1)  # This warms up the server's imports and the browser's cache.
            times = [[balance(run, number) for run in runs] for number in range(REPEATS)]
            small, huge, wide = map(statistics.median, zip(*times))
            notice = tab.get_by_text("Showing").first.inner_text()
            for number in range(REPEATS, REPEATS + stored):
                copy(runs[0], number)
            listing = seconds_to_open(tab, site, ".sy-table")
            listed = tab.get_by_text("Showing").first.inner_text()
            crowded = statistics.median(balance(runs[0], -2 - number) for number in range(REPEATS))
    against = f"against {small:.2f} s for Balance on 100,000 rows of 20 cells"
    report(f"Balance on {20 * trials:,} rows", huge / small, at_most=1.3, detail=f"{huge:.2f} s {against}")
    report(f"Balance on {side * side * 10:,} cells", wide / small, detail=f"{wide:.2f} s. {notice}")
    report(f"Balance among {stored:,} more runs", crowded / small, detail=f"{crowded:.2f} s")
    report(f"Runs on first seeing {stored:,} more", listing / small, detail=f"{listing:.2f} s. {listed}")


if __name__ == "__main__":
    main()
