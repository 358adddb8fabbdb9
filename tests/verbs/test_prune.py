"""A store over time: an unchanged file is kept once, and `prune` frees trials without losing a run."""

import contextlib
import itertools
import os
import random
import shutil
import subprocess
import sys

import pytest

import steelyard
from steelyard.core.errors import InputError, SteelyardError
from steelyard.core.files import cache_folder
from steelyard.core.variables import environment
from steelyard.experiments.sources.snapshot import Snapshot
from steelyard.results.analysis.diff.diff import diff_runs
from steelyard.results.reports.formats import render
from steelyard.results.reports.run import run_report
from steelyard.results.runs.pruning import Room
from steelyard.results.runs.run import TrialsPruned, UnreadableRun
from steelyard.results.storage.lease import Lease
from steelyard.results.storage.local import LocalFolder
from steelyard.verbs.prune import prune
from steelyard.verbs.replay import replay_cell
from steelyard.verbs.run import resume
from support.project import Project

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("prune")]

LARGE = 1_000_000
GAME = """
import random
from steelyard.sims import model

with open("terrain.bin", "rb") as file:
    TERRAIN = file.read()

@model(compile=False)
def play(p):
    cards = random.sample(["Anger", "Bash", "Cleave"], 2)
    return {"win": random.choice(TERRAIN) + 60 * ("Bash" in cards) > 10 * p["level"], "cards": cards}
"""
SPEC = """
trials = 300
[[sweep]]
model = { function = "game.py:play", files = ["terrain.bin"] }
vary = { level = [10, 20] }
"""


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Play three versions of a game with a large file. Give the project, and its own cache."""
    project = Project(tmp_path_factory.mktemp("year") / "project")
    project.write("terrain.bin", random.Random(0).randbytes(LARGE))
    project.write("spec.toml", SPEC)
    with environment({"STEELYARD_CACHE": str(project.folder.parent / "cache")}):
        for bonus in (60, 90, 120):
            project.write("game.py", GAME.replace("60", str(bonus)))
            project.run(workers=1)
        return project, cache_folder()


@pytest.fixture
def store(played, tmp_path, monkeypatch):
    """Give a copy of the store, with an empty cache."""
    monkeypatch.setenv("STEELYARD_CACHE", str(tmp_path / "cache"))
    return steelyard.open_store(shutil.copytree(played[0].store_path, tmp_path / "store"))


def room_of(path):
    return Room(LocalFolder(path.as_posix()).files()).taken


def pruned(store):
    return [run.manifest.pruned for run in store.runs()]


def report_data(store):
    return [run_report(run).data() | {"pruned": None} for run in store.runs()]


def rows_of(store, run):
    return store.sql(f"FROM trials WHERE run = '{run.id}' ORDER BY cell, trial")


def test_an_unchanged_file_is_kept_once_in_the_store_and_in_the_cache(played):
    project, cache = played
    assert LARGE < room_of(project.store_path) < 2 * LARGE
    assert LARGE < room_of(cache) < 2 * LARGE


def test_a_copied_run_is_whole(played, project):
    run = played[0].store.run()
    shutil.copytree(run.folder.location, project.store_path / "runs" / run.id)
    assert len(Snapshot.of_run(project.store.run()).files["terrain.bin"]) == LARGE


def test_an_edit_among_many_small_files_stores_few_of_them_again(tmp_path):
    files = {f"levels/{n}.json": random.Random(n).randbytes(4000) for n in range(600)}
    store = steelyard.open_store(tmp_path)
    Snapshot(files).store_packs(store.new_run_folder())
    first = room_of(tmp_path)
    Snapshot(files | {"levels/7.json": b"{}"}).store_packs(store.new_run_folder())
    assert first > 2_400_000 and room_of(tmp_path) < 1.1 * first


def test_a_damaged_pack_is_named_and_never_passed_on(store):
    run = store.run()
    snapshot, (pack,) = Snapshot.of_run(run), run.manifest.packs
    for folder in (store.folder, run.folder):
        with open(folder.path(f"snapshot-packs/{pack}.zip"), "r+b") as file:
            file.seek(5000)
            file.write(b"damage")
    with pytest.raises(UnreadableRun, match="snapshot-packs/ is damaged"):
        Snapshot.of_run(run)
    run.folder.remove("snapshot-packs")
    snapshot.store_packs(run.folder)
    assert Snapshot.of_run(run).digest == snapshot.digest


def test_a_game_that_writes_to_a_shared_file_spoils_no_later_run(store):
    one, other = (Snapshot.of_run(run) for run in store.runs()[:2])
    with open(one.unpack() / "terrain.bin", "ab") as file:
        file.write(b"saved")
    for snapshot in (other, one):
        assert (snapshot.unpack() / "terrain.bin").read_bytes() == snapshot.files["terrain.bin"]


def test_a_pack_goes_with_its_last_run(store):
    for run in store.runs():
        assert (store.folder / "snapshot-packs").names()
        store.delete(run.id)
    assert not (store.folder / "snapshot-packs").names()


def test_a_run_is_pruned_only_if_every_limit_allows_it(store):
    oldest = store.runs()[-1]
    oldest.manifest.created = "2020-01-01T00:00:00+00:00"
    oldest.folder.write("run.json", oldest.manifest.to_bytes())

    def count(**limits):
        return len(prune(store=store, dry_run=True, **limits).runs)

    size, files = prune(store=store).size, store.files()
    assert [count(), count(keep=0), count(keep=1), count(keep=3)] == [0, 3, 2, 0]
    assert [count(older_than=30), count(older_than=30, keep=1), count(older_than=30, keep=3)] == [1, 1, 0]
    assert [count(max_size=str(size)), count(max_size=str(size - 1)), count(max_size="1 kB", keep=1)] == [
        0,
        1,
        2,
    ]
    assert store.files() == files

    done = prune(store=store, older_than=30)
    assert [run.run for run in done.runs] == [oldest.id] and pruned(store) == [False, False, True]
    assert done.freed == sum(
        file.size for file in set(files) - set(store.files()) if "run.json" not in file.name
    )


def test_keep_counts_for_each_spec(store):
    oldest = store.runs()[-1]
    oldest.manifest.spec = "other.toml"
    oldest.folder.write("run.json", oldest.manifest.to_bytes())
    prune(store=store, keep=1)
    assert pruned(store) == [False, True, False]


@pytest.mark.parametrize("limit", [{"keep": -1}, {"older_than": float("nan")}, {"max_size": "big"}])
def test_a_bad_limit_is_refused(tmp_path, limit):
    with pytest.raises(InputError, match="--" + next(iter(limit)).replace("_", "-")):
        prune(store=tmp_path, **limit)


def test_a_pruned_run_is_shown_replayed_and_brought_back(store):

    old = store.runs()[-1]
    rows, shown, game = rows_of(store, old), report_data(store), replay_cell(old, 1, [7])[0]
    for run in store.runs():
        run.folder.remove("lifts-v1.json")
    prune(store=store, keep=1)
    new, _, old = store.runs()
    assert not old.folder.exists("trials") and shown[-1]["lifts"]
    assert report_data(store) == shown and run_report(old).data()["pruned"]
    assert b"were pruned" in render(run_report(old), "html")
    assert b"were pruned" not in render(run_report(new), "html")
    assert replay_cell(old, 1, [7])[0] == game
    assert diff_runs(old, new, pair=False).counts()["changed"]
    assert store.sql("SELECT DISTINCT run FROM trials")["run"].to_pylist() == [new.id]
    for needs_rows in (lambda: rows_of(store, old), lambda: steelyard.diff(old, new, store=store)):
        with pytest.raises(SteelyardError, match=f"pruned.*steelyard resume {old.id}"):
            needs_rows()
    assert resume(old.id, store=store, engine="local", workers=1).manifest.played == 600
    assert rows_of(store, old) == rows


def test_a_playing_run_is_never_touched(store, monkeypatch):
    playing = store.runs()[1]
    with Lease(playing.folder):
        prune(store=store, keep=0)
        assert pruned(store) == [True, False, True]
        # It may also be resumed after it has been chosen.
        monkeypatch.setattr("steelyard.verbs.prune.may_be_pruned", lambda *_: [playing])
        assert not prune(store=store, keep=0).runs
    assert not store.run(playing.id).lost_parts


def test_pruning_cut_short_at_any_step_leaves_every_run_readable(store, tmp_path, monkeypatch):
    class Killed(BaseException):
        pass

    def dying(act):
        def step(*arguments, **options):
            if next(steps) >= last:  # Nothing is tidied up afterwards, as after a real kill.
                raise Killed
            return act(*arguments, **options)

        return step

    shown, rows = report_data(store), rows_of(store, store.runs()[-1])
    for last in itertools.count():
        copy = steelyard.open_store(shutil.copytree(store.folder.location, tmp_path / str(last)))
        steps = itertools.count()
        with monkeypatch.context() as patch, contextlib.suppress(Killed):
            patch.setattr(type(copy), "refresh_views", lambda _: None)
            for name in ("replace", "unlink", "rmdir"):
                patch.setattr(os, name, dying(getattr(os, name)))
            prune(store=copy, keep=2)
        oldest = copy.runs()[-1]
        assert report_data(copy) == shown
        with pytest.raises(TrialsPruned) if oldest.manifest.pruned else contextlib.nullcontext():
            assert rows_of(copy, oldest) == rows
        oldest.folder.remove("leases")  # Its holder, this process, would be dead.
        prune(store=copy, keep=2)
        assert pruned(copy) == [False, False, True] and not oldest.folder.exists("trials")
        if next(steps) <= last:
            break
    assert last > 5


def test_the_cache_loses_what_is_spent_or_old_and_not_in_use(store):

    with subprocess.Popen([sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE) as user:
        kept, in_use, spent = (Snapshot.of_run(run).unpack(user.pid) for run in store.runs())
        user.communicate(b"\n")
    Snapshot.of_run(store.runs()[1]).unpack()
    old, foreign = cache_folder() / "compiled/old", cache_folder() / "photos/old"
    for folder in (old, foreign):
        folder.mkdir(parents=True)
        os.utime(folder, (0, 0))
    assert 0 < prune(store=store, keep=1).cache_freed < LARGE
    assert [path.exists() for path in (kept, in_use, spent, old, foreign)] == [True, True, False, False, True]


def test_a_bucket_keeps_a_file_once_and_is_pruned(played, s3):
    store = steelyard.open_store(s3.new_store())
    first, second = (played[0].run(store=store, workers=1) for _ in range(2))
    assert second.manifest.reused == 600 and LARGE < Room(store.files()).taken < 2 * LARGE
    rows = rows_of(store, first)
    assert [run.run for run in prune(store=store, keep=1).runs] == [first.id]
    assert not (first.folder / "trials").sizes() and not store.run(second.id).lost_parts
    resume(first.id, store=store, engine="local", workers=1)
    assert rows_of(store, first) == rows


def test_the_command(store, project):
    flags = ("--store", store.folder.location)
    assert "Pruned 2 runs" in project.cli("prune", "--keep", 1, *flags).stdout
    assert "no rows of 2 pruned runs" in project.cli("sql", "SELECT count(*) FROM trials", *flags).stderr
