import csv
import io
import os
import shutil
import subprocess
import sys

import duckdb
import numpy as np
import pytest

from support.project import COMMAND, Project

NAMES = ["=1+1", "<script>", "a|b", "it's [bold]"]


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("cli") / "a game's [folder]")
    project.write(
        "foes.csv", "name,hp\n" + "".join(f"{name},{30 + 15 * i}\n" for i, name in enumerate(NAMES))
    )
    project.write(
        "spec.toml",
        """
        trials = 2000
        tables.foes = "foes.csv"
        [[sweep]]
        name = "../odd name's"
        model = "duel"
        vary = { hero.hp = [40, 50], enemy = { table = "foes" } }
        band = [{ metric = "win", low = "30%", high = "60%" }]
        [[sweep]]
        model = "startup"
        band = [{ metric = "final_cash", stat = "p90", low = 1 }]
        """,
    )
    return project, project.json("run", "spec.toml")


def test_sql_agrees_with_the_summary(played):
    project, result = played
    query = "SELECT sweep, cell, avg(win) AS mean, count(*) AS n FROM trials GROUP BY ALL ORDER BY cell"
    wins = [
        {key: row[key] for key in ("sweep", "cell", "mean", "n")}
        for row in result["rows"]
        if row["metric"] == "win"
    ]
    assert project.json("sql", query) == wins
    assert project.json("sql", "SELECT labels->>'enemy' AS e FROM cells WHERE cell = 1") == [{"e": NAMES[1]}]
    assert "wins" in project.cli("sql", "SELECT wins FROM trials", code=2).stderr


def test_a_quantile_is_an_exact_order_statistic(played):
    project, result = played
    cash = project.store.sql("SELECT final_cash FROM trials WHERE sweep = 'startup'")[
        "final_cash"
    ].to_pylist()
    (row,) = [row for row in result["rows"] if row["metric"] == "final_cash"]
    assert row["value"] == np.quantile(cash, 0.9, method="inverted_cdf") and row["stat"] == "p90"
    assert {row["low"], row["high"]} <= set(cash) and row["low"] < row["value"] < row["high"]


def test_two_axes_print_as_a_matrix(played):
    lines = played[0].cli("show", played[1]["run"][:4]).stdout.splitlines()
    header = next(i for i, line in enumerate(lines) if line.startswith("enemy / hero.hp"))
    assert [line[: len(name)] for line, name in zip(lines[header + 2 :], NAMES)] == NAMES
    assert lines[header + 2].count("above") == 2 and "below" in lines[header + 5]


def test_names_stay_text(played):
    project, _ = played
    rows = list(csv.DictReader(io.StringIO(project.cli("show", "--format", "csv").stdout)))
    assert {row["enemy"] for row in rows} == {"'=1+1", *NAMES[1:], ""}
    markdown = project.cli("show", "--format", "markdown").stdout
    assert "<script>" not in markdown and "a\\|b" in markdown


def test_exit_codes(played):
    project, _ = played
    project.cli("show", "--check", code=1)
    assert "no run" in project.cli("show", "0000", code=2).stderr
    assert "warden" in project.cli("run", "wardn", code=2).stderr
    assert "json" in project.cli("run", "spec.toml", "--format", "jsno", code=2).stderr
    assert "cells 0 to 8" in project.cli("replay", "latest", "--cell", 9, code=2).stderr


def test_a_dry_run_counts_and_stores_nothing(played):
    project, _ = played
    estimate = project.json("run", "spec.toml", "--dry-run", "--trials", 50_000)
    assert (estimate["cells"], estimate["games"], estimate["to_play"]) == (9, 450_000, 432_000)
    assert estimate["seconds"] > 0 and 0.5 < estimate["bytes"] / 432_000 < 6
    assert len(project.json("runs")) == 1


def test_a_copied_run_is_shared_and_a_deleted_one_is_gone(played, project):
    shutil.copytree(played[0].store_path / "runs", project.store_path / "runs")
    assert project.json("show")["rows"] == played[1]["rows"]
    assert project.json("replay", "latest", "--cell", 2, "--trial", 1999)["log"][0].startswith("turn 1: hero")
    project.cli("delete", "latest")
    assert project.json("runs") == [] and project.json("sql", "SELECT count(*) AS n FROM trials") == [
        {"n": 0}
    ]


def test_a_large_sweep_prints_what_needs_attention(project):
    axis = "vary.hero.hp = { from = 1, to = 3000 }\nband = [{ metric = 'win', low = 0.5 }]"
    project.write("spec.toml", f'trials = 50\n[[sweep]]\nmodel = "duel"\n{axis}')
    shown = project.cli("run", "spec.toml", "--check", code=1).stdout
    assert len(shown.splitlines()) < 40 and "of 3,000 cells are outside" in shown


def test_two_runs_write_while_others_read(project):
    project.write("spec.toml", 'trials = 1000\n[[sweep]]\nmodel = "duel"')
    project.run()
    with duckdb.connect(project.store_path / "store.duckdb") as shell:  # It holds the file, as a shell does.
        writers = [
            project.start("run", "spec.toml", "--seed", seed, "--trials", 6_000_000) for seed in (1, 2)
        ]
        while any(writer.poll() is None for writer in writers):
            counts = project.store.sql("SELECT count(*) AS n, count(DISTINCT run) AS runs FROM trials")
            assert counts["n"][0].as_py() >= 1000
            assert shell.sql("SELECT count(*) FROM trials").fetchall() == [(1000,)]
    assert [(writer.communicate(), writer.returncode)[1] for writer in writers] == [0, 0]
    with duckdb.connect(project.store_path / "store.duckdb", read_only=True) as shell:
        assert shell.sql("SELECT count(*) FROM trials JOIN runs USING (run)").fetchall() == [(12_001_000,)]


def test_the_store_lands_at_the_git_root_and_hides_itself(project):
    project.store_path.rmdir()
    project.write("deep/spec.toml", 'trials = 10\n[[sweep]]\nmodel = "duel"')
    commit = project.commit()
    subprocess.run(
        [*COMMAND, "run", "spec.toml"], cwd=project.folder / "deep", check=True, capture_output=True
    )
    assert project.git("status", "--porcelain") == ""
    assert [(run["commit"], run["dirty"]) for run in project.json("runs")] == [(commit, False)]


def test_help_loads_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {
        "ray",
        "numba",
        "duckdb",
        "pyarrow",
        "numpy",
        "scipy",
        "pydantic",
        "streamlit",
        "pandas",
    }


def test_embedded_ray_stays_on_loopback(project):
    if not shutil.which("strace") and not os.environ.get("CI"):
        pytest.skip("strace is not on PATH")
    trace = project.folder / "network.txt"
    watch = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-qq",
        "-e",
        "trace=connect,sendto,sendmmsg",
        "-e",
        "signal=none",
        "-o",
        trace,
    ]
    subprocess.run(
        [*watch, *COMMAND, "run", "warden", "--engine", "ray"],
        cwd=project.folder,
        check=True,
        capture_output=True,
    )
    calls = [line for line in trace.read_text("utf-8", "replace").splitlines() if "sa_family=AF_INET" in line]
    assert calls and [line for line in calls if "127.0.0.1" not in line and '"::1"' not in line] == []
    assert project.json("show")["engine"] == "ray"
