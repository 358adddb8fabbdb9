import ast
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from support.catalog import GAME_NAMES

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
SETUPTOOLS = PYPROJECT["tool"]["setuptools"]
# These are imported although they are not declared.
SUPPLIED_BY = {"llvmlite": "numba"}  # Each release of Numba fixes its own version of llvmlite.
HOST = "ipython"  # It is imported only when Steelyard runs inside it.


def normalised(distribution):
    return re.sub(r"[-_.]+", "-", distribution).lower()


def declared_distributions():
    return {normalised(re.match(r"[\w.-]+", line)[0]) for line in PYPROJECT["project"]["dependencies"]}


def imported_modules(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


@pytest.fixture(scope="module")
def imported_distributions():
    files = [file for folder in SETUPTOOLS["package-dir"].values() for file in (ROOT / folder).rglob("*.py")]
    packages = {module.partition(".")[0] for file in files for module in imported_modules(file)}
    third_party = packages - sys.stdlib_module_names - {"steelyard", "__pypy__"}
    providers = packages_distributions()
    return {normalised(name) for package in third_party for name in providers.get(package, [package])}


def test_every_declared_dependency_is_used(imported_distributions):
    assert declared_distributions() - imported_distributions == set()


def test_every_imported_package_is_declared(imported_distributions):
    assert {
        SUPPLIED_BY.get(name, name) for name in imported_distributions - {HOST}
    } <= declared_distributions()


def test_every_package_in_the_tree_is_listed():
    found = {
        ".".join([package, *file.parent.relative_to(ROOT / folder).parts])
        for package, folder in SETUPTOOLS["package-dir"].items()
        for file in (ROOT / folder).rglob("__init__.py")
    }
    assert found <= set(SETUPTOOLS["packages"]) <= found | set(SETUPTOOLS["package-dir"])


def test_the_wheel_works_outside_the_checkout(project, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "tests", "__pycache__")
    )
    install = [
        "install",
        "--quiet",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--target",
        site,
        source,
    ]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    shutil.rmtree(source)
    for folder in ("sims", "results", "workers"):  # A user's own folders of these names must not matter.
        project.write(f"{folder}/__init__.py", "raise SystemExit('the wrong package')")
    env = {"PYTHONPATH": os.pathsep.join([str(site), sysconfig.get_path("purelib")])}
    where = [sys.executable, "-c", "import steelyard.sims.games as games; print(games.__file__)"]
    assert str(site) in subprocess.check_output(where, cwd=project.folder, env=os.environ | env, text=True)
    assert project.json("run", "warden", "--trials", 1000, env=env)["status"] == "complete"
    assert {model["name"] for model in project.json("models", env=env)} == GAME_NAMES
