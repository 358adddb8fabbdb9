"""The files that a game's code names are found, and no others."""

import pytest

from steelyard.experiments.sources.mentions import NamedFiles, named_variables
from steelyard.experiments.sources.source import DiskSource

FILES = ["d/a.csv", "d/b.csv", "d/hero.png", "sim/own.db", "top.csv", ".venv/lib/deep.csv"]


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ("sql(\"select * from 'd/*.csv' where x > 0.5\")", ["d/a.csv", "d/b.csv"]),
        ("sql(f\"from '{HERE}/d/{name}.csv'\")", ["d/a.csv", "d/b.csv"]),
        ('read(HERE + "/d/a.csv")', ["d/a.csv"]),
        ('read(HERE / "d" / "a.csv")', ["d/a.csv"]),
        ('read(b"own.db")', ["sim/own.db"]),
        ('read("d/%s" % name)', ["d/a.csv", "d/b.csv"]),
        ('glob("**/*.csv")', ["top.csv"]),
        ('print(f"{a}/{b}", f"{a}.{b}", f"/{a}", "*", ".", "/", "..", "d")', []),
    ],
)
def test_files_named_in_python(project, code, found):
    for name in FILES:
        project.write(name, "")
    project.write("sim/game.py", code)
    named = NamedFiles(DiskSource(project.folder), "")
    named.search("sim/game.py")
    assert (sorted(named.inside), named.outside) == (found, set())


def test_an_absolute_pattern_counts_with_its_folder_unless_it_could_match_anything(project):
    folder = project.write("d/a.csv", "").parent
    for ending, found in (("*.csv", {str(folder), str(folder / "a.csv")}), ("{name}", set())):
        project.write("game.py", f"read(f'{folder.as_posix()}/{ending}')")
        named = NamedFiles(DiskSource(project.folder), "")
        named.search("game.py")
        assert named.outside == found


def test_variables_named_by_a_word_a_prefix_or_in_capitals(monkeypatch):
    for name in ("MAX_LIVES", "MYGAME_SPEED", "UNRELATED", "FROM_DATA"):
        monkeypatch.setenv(name, "1")
    code = b"max_lives: int\nprefix = 'mygame_'\nENV['UNSET_NOW'], ENV['HOME']"
    files = {"game.py": code, "config.ini": b"a = ${FROM_DATA} 'OTHER'"}
    assert named_variables(files) == {"MAX_LIVES", "MYGAME_SPEED", "UNSET_NOW", "FROM_DATA"}
