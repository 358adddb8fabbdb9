import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]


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
    for folder in ("sims", "results", "workers"):  # a user's own folders of these names must not matter
        project.write(f"{folder}/__init__.py", "raise SystemExit('the wrong package')")
    env = {"PYTHONPATH": os.pathsep.join([str(site), sysconfig.get_path("purelib")])}
    where = [sys.executable, "-c", "import steelyard.sims.games as games; print(games.__file__)"]
    assert str(site) in subprocess.check_output(where, cwd=project.folder, env=os.environ | env, text=True)
    assert project.json("run", "warden", "--trials", 1000, env=env)["status"] == "complete"
    assert len(project.json("models", env=env)) == 30
