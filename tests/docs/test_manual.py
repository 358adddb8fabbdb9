"""Follows the pages that no other test follows, and checks the links between all pages."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from support.docs import DOCS, follow

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]


@pytest.mark.parametrize("page", [DOCS / "python.md", DOCS / "metrics.md"], ids=lambda page: page.name)
def test_its_commands_print_what_it_shows(page, project):
    assert follow(page, project.folder)


def test_the_readme_shows_the_whole_output_of_its_command(project):
    def without_id_and_time(text):
        run = re.search(r"run (\w+),", text)[1]
        return re.sub(r"in [\d.]+ s \(\w+\)", "", text.replace(run, ""))

    command, shown = re.search(
        r"```console\n\$ steelyard (.*?)\n(.*?)```", PAGES[0].read_text("utf-8"), re.S
    ).groups()
    assert without_id_and_time(project.cli(*command.split()).stdout) == without_id_and_time(shown)


def test_the_readme_s_python_runs(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    code = re.search(r"```python\n(.*?)```", PAGES[0].read_text("utf-8"), re.S)[1]
    run = runpy.run_path(str(project.write("study.py", code)), run_name="study")["run"]
    assert run.to_pandas()["verdict"].tolist() == ["inside", "below"]


def test_the_spec_page_s_example_runs(project):
    for table in ("heroes.csv", "enemies.csv"):
        shutil.copy(ROOT / "experiments/specs" / table, project.folder)
    project.write(
        "spec.toml", re.search(r"```toml\n(.*?)```", (DOCS / "spec.md").read_text("utf-8"), re.S)[1]
    )
    assert project.run().manifest.size == 3 * 2 * 3


def test_the_store_page_s_query_runs(project):
    commands = re.findall(r"^steelyard (.*)$", (DOCS / "store.md").read_text("utf-8"), re.M)
    assert "Witch" in [project.cli(*shlex.split(command)).stdout for command in commands][-1]


def test_the_games_pages_are_current():
    script = runpy.run_path(str(ROOT / "scripts/build_games_page.py"))
    for file, text in script["pages"](list(script["FAMILIES"])).items():
        assert text == file.read_text("utf-8"), "run scripts/build_games_page.py"
        for chart in re.findall(r"\]\((charts/.*)\)", text):
            assert (file.parent / chart).is_file(), f"run scripts/build_games_page.py {Path(chart).stem}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert page.name == "README.md" or f"(docs/{page.name})" in PAGES[0].read_text("utf-8")
