"""Real Ray nodes and a real S3 server, all on loopback and shared by these tests."""

import base64
import json
import os
import re
import subprocess
import sys

import pytest

import steelyard
from steelyard.core.variables import environment
from steelyard.results.sql.restricted import bounded_query
from support import faults
from support.cluster import Cluster, free_port
from support.faults import Drill
from support.pages import Page, write_game
from support.project import COMMAND, wait_for
from support.s3_server import BUCKET

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("cluster"),
    pytest.mark.skipif(sys.platform != "linux", reason="Ray runs several nodes only on Linux"),
]
SMALL = 'trials = 50\n[[sweep]]\nmodel = "small.py:play"\nvary = { level = [1, 2, 3] }\n'
SMALL_GAME = """
import os
from typing import NamedTuple
from steelyard.sims import Rng, model

class Level(NamedTuple):
    level: int = 1

@model(compile=False)
def play(p: Level, rng: Rng):
    bonus = 0
    return {"score": rng.below(10) + bonus}
"""


@pytest.fixture(scope="module")
def head(s3_server):
    """The nodes have keys of their own, and learn the endpoint from the driver."""
    env = s3_server.env if s3_server else {}
    with Cluster({name: value for name, value in env.items() if "KEY" in name}) as started:
        yield started


@pytest.fixture
def cluster(head):
    while len(head.nodes) < 3:
        head.add_node()
    return head


def small(project, bonus="0"):
    project.write("small.py", SMALL_GAME.replace("bonus = 0", f"bonus = {bonus}"))
    project.write("small.toml", SMALL)


def test_a_run_waits_for_cpus_where_the_autoscaler_sees_it_and_uses_each_node_that_joins(project, head):
    def demand():
        status = head.get("/api/cluster_status")["data"]["clusterStatus"] or {}
        return status.get("loadMetricsReport", {}).get("resourceDemand")

    while head.nodes:
        head.kill_node(head.nodes[0])
    with Drill(project, head) as drill:
        drill.start()
        assert [shape["CPU"] for shape, count in drill.wait_for(demand)] == [1]
        for _ in range(3):
            node = head.add_node()
            drill.wait_for(lambda: drill.players(node))  # noqa: B023
        said = drill.finish()
    assert "no CPUs yet" in said and "through Ray" not in said


def test_killed_workers_are_never_blamed_on_a_cell(project, cluster):
    with Drill(project, cluster) as drill:
        faults.worker_killed(drill, times=5)


def test_a_killed_driver_is_resumed(project, cluster):
    with Drill(project, cluster) as drill:
        faults.driver_killed(drill)


@pytest.mark.skipif(not faults.can_mount(), reason="no small disk can be mounted without privileges")
def test_a_disk_that_no_node_reaches_fills_up_and_is_freed(project, cluster):
    with Drill(project, cluster) as drill:
        faults.disk_full(drill)


def test_a_detached_run_outlives_its_submitter_and_can_be_cancelled_and_resumed(project, cluster, s3):
    with Drill(project, cluster, s3) as drill:
        run = drill.cli("run", "spec.toml", "--detach", "--address", cluster.url).stdout.strip()
        assert (drill.run().id, drill.run().status) == (run, "running")
        drill.under_way()
        assert "is being played" in drill.cli("resume", run, code=2).stderr
        drill.cli("cancel", run)
        kept = drill.run()
        assert (kept.status, kept.manifest.stopped) == ("incomplete", "it was cancelled")
        flags = ("--detach", "--address", cluster.address, "--workers", 2, "--format", "json")
        assert json.loads(drill.cli("resume", run, *flags).stdout)["status"] == "running"
        drill.hurry()
        drill.wait_for(lambda: drill.run().status != "running")
        drill.check()
        assert drill.run().manifest.reused >= kept.manifest.played > 0
    written = [kept.folder.read(name) for name in kept.folder.sizes()]
    written += [path.read_bytes() for path in cluster.folder.glob("ray/session_2*/logs/job-*")]
    written.append(json.dumps(cluster.get("/api/jobs/")).encode())
    secrets = [s3.env["AWS_ACCESS_KEY_ID"], s3.env["AWS_SECRET_ACCESS_KEY"], cluster.env["RAY_AUTH_TOKEN"]]
    assert not [secret for secret in secrets for data in written if secret.encode() in data]


def test_a_detached_run_takes_along_the_files_that_its_game_opens(project, cluster):
    small(project, 'int(open("boss.txt").read()) if p.level == 2 else 0')
    project.write("boss.txt", "100")
    run = project.cli("run", "small.toml", "--detach", "--address", cluster.url, env=cluster.env).stdout
    wait_for(lambda: project.store.run(run.strip()).status != "running")
    assert project.trials(run.strip()) == project.trials(project.run("small.toml", no_reuse=True))


def test_a_detached_run_probes_its_donor_and_finds_a_game_that_does_not_repeat(project, cluster, tmp_path):
    bonus = tmp_path / "bonus.txt"
    project.write(
        "game.py",
        f"""
        import ctypes, os, random

        PATH = bytes.fromhex("{bytes(bonus).hex()}")  # A path that is spelt out would get into the key.
        BONUS = int(os.read(ctypes.CDLL(None).open(PATH, os.O_RDONLY), 9))

        def tame(p):
            return {{"gold": BONUS}}

        def wild(p):
            return {{"gold": random.Random().random()}}
        """,
    )
    project.write(
        "spec.toml", 'trials = 50\n[[sweep]]\nmodel = "game.py:tame"\n[[sweep]]\nmodel = "game.py:wild"'
    )
    bonus.write_text("1", "utf-8")
    project.run(workers=1)
    bonus.write_text("2", "utf-8")
    project.cli("run", "spec.toml", "--detach", "--address", cluster.url, env=cluster.env)
    wait_for(lambda: project.store.run().status != "running")
    run = project.store.run()
    assert (run.manifest.engine, run.rows()[0]["mean"], list(run.unrepeatable)) == ("ray", 2, ["wild"])
    assert "gold was 1 and then 2" in run.manifest.not_reused[0]
    assert any("wild does not repeat" in notice for notice in run.manifest.job_notices)


@pytest.mark.skipif(not faults.can_mount(), reason="no private disk can be mounted without privileges")
def test_a_store_that_the_job_cannot_reach_is_refused(project, cluster):
    small(project)
    script = 'mount -t tmpfs none .steelyard; "$@"; echo $?; ls .steelyard/runs'
    command = [*COMMAND, "run", "small.toml", "--detach", "--address", cluster.url]
    done = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, "sh", *command],
        cwd=project.folder,
        env=os.environ | cluster.env,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.stdout == "2\n"
    assert "cannot reach the store" in done.stderr and "s3://" in done.stderr


@pytest.mark.skipif(not faults.can_mount(), reason="no process can be set apart without privileges")
def test_a_machine_outside_the_cluster_follows_a_job_and_sends_a_file_that_is_opened_late(project, cluster):
    small(project, 'int(open("rare.txt").read()) if rng.below(20000) == 0 else 0')
    project.write("rare.txt", "100")
    command = [*COMMAND, "run", "small.toml", "--trials", "60000", "--address", cluster.url]
    done = subprocess.run(
        ["unshare", "-rpf", "--mount-proc", *command],  # it sees no process of Ray's
        cwd=project.folder,
        env=os.environ | cluster.env,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0 and "runs interpreted" in done.stderr, done.stderr  # The job said so.
    (run,) = project.store.runs()
    assert (
        sum(run.id in job["submission_id"] for job in cluster.get("/api/jobs/") if job["submission_id"]) == 2
    )
    rows = project.trials(run)
    assert max(rows["score"].to_pylist()) >= 100
    assert rows == project.trials(project.run("small.toml", trials=60000, no_reuse=True))


def test_a_program_keeps_its_own_ray_and_workers_is_a_cap(project, cluster):
    script = f"""
        import ray, steelyard
        ray.init("{cluster.address}")
        steelyard.run("spec.toml", engine="ray", workers=1)
        assert ray.is_initialized() and ray.get(ray.put(1)) == 1
    """
    with Drill(project, cluster) as drill:
        project.write("program/main.py", script)
        env = os.environ | drill.env | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        drill.driver = subprocess.Popen([sys.executable, "program/main.py"], cwd=project.folder, env=env)
        drill.wait_for(lambda: (run := drill.run()) and run.manifest.played > 150)
        manifest = drill.run().manifest
        assert manifest.played * 0.02 <= manifest.seconds  # each trial sleeps so long, one after the other
        drill.hurry()
        assert drill.driver.wait(300) == 0
        drill.check()


def test_compare_and_tune_play_on_the_cluster(project, cluster):
    write_game(project)
    project.write(".gitignore", ".steelyard\n")
    project.commit("Start")
    project.edit("heroes.csv", "Giant,90", "Giant,50")
    there = ("--address", cluster.address)
    rows = project.json("compare", "spec.toml", "HEAD", *there, env=cluster.env)["rows"]
    assert {row["labels"]["hero"] for row in rows if row["verdict"] == "changed"} == {"Giant"}
    assert project.json("tune", "spec.toml", *there, env=cluster.env)["changes"] == {"heroes.Witch.power": 40}
    assert {run.manifest.engine for run in project.store.runs()} == {"ray"}


def test_another_version_on_the_nodes_is_refused(project, cluster):
    small(project)
    project.write("site/steelyard-9.9.dist-info/METADATA", "Name: steelyard\nVersion: 9.9\n")
    project.write("psutil.py", "raise SystemExit('a worker imported from the current folder')")
    env = cluster.env | {"PYTHONPATH": str(project.folder / "site")}
    said = project.cli("run", "small.toml", "--address", cluster.url, env=env, code=2).stderr
    assert "Version mismatch" in said and "9.9" in said
    assert not project.store.runs()
    run = project.run("small.toml", workers=1)
    said = project.cli("resume", "--detach", "--address", cluster.url, env=env, code=2).stderr
    assert "Version mismatch" in said and "9.9" in said
    assert project.store.run().manifest == run.manifest


def test_a_variable_that_differs_on_the_nodes_is_refused(project, cluster):
    small(project, 'int(os.environ.get("HARD_MODE", 0))')
    env = cluster.env | {"HARD_MODE": "5"}
    said = project.cli("run", "small.toml", "--address", cluster.address, env=env, code=2).stderr
    assert "reads HARD_MODE, which differs on node" in said


@pytest.mark.parametrize("detach", [False, True])
def test_declared_variables_reach_the_nodes_and_are_kept_nowhere(project, cluster, detach):
    secret = "private-$HOME-value"
    small(project, 'len(os.environ.get("HARD_MODE", ""))')
    model = '{ function = "small.py:play", env = ["HARD_MODE", "UNSET"] }'
    project.edit("small.toml", '"small.py:play"', model)
    flags = ("--detach", "--address", cluster.url) if detach else ("--address", cluster.address)
    for value in (secret, "ab"):
        project.cli("run", "small.toml", *flags, env=cluster.env | {"HARD_MODE": value})
        wait_for(lambda: project.store.run("latest").status != "running")
        run = project.store.run("latest")
        assert (run.manifest.engine, run.manifest.played) == ("ray", 150)
        assert min(project.trials(run)["score"].to_pylist()) == len(value)
    written = [path.read_bytes() for path in project.store_path.rglob("*") if path.is_file()]
    written += [path.read_bytes() for path in cluster.folder.glob("ray/session_2*/logs/job-*")]
    for job in cluster.get("/api/jobs/"):
        orders = re.findall(r"detached_driver ([\w=-]+)", job["entrypoint"])
        written += [json.dumps(job).encode(), *map(base64.urlsafe_b64decode, orders)]
    assert not [data for data in written if secret.encode() in data or secret.encode().hex().encode() in data]
    assert not list(project.store_path.rglob("*.key"))


def test_a_bad_address_or_token_is_refused_before_any_work(project, head):
    small(project)
    wrong = {"RAY_AUTH_TOKEN": "0" * 64}
    for address, env, words in [
        (f"127.0.0.1:{free_port()}", {}, "no Ray cluster can be reached"),
        (head.url.removeprefix("http://"), {}, f"write {head.url}"),
        (f"http://{head.address}", {}, "Jobs API does not answer"),
        ("127.0.0.1:port", {}, "is no address"),
        (head.url, wrong, "RAY_AUTH_TOKEN"),
        (head.address, wrong, "RAY_AUTH_TOKEN"),
    ]:
        assert (
            words in project.cli("run", "small.toml", "--address", address, env=head.env | env, code=2).stderr
        )
    assert "--address" in project.cli("run", "small.toml", "--detach", code=2).stderr
    assert not project.store.runs()


def test_a_bucket_is_a_store_like_any_other(project, s3):
    small(project)
    uri = s3.new_store()
    first, again = (project.run("small.toml", store=uri, workers=1) for _ in range(2))
    assert (again.manifest.played, again.manifest.reused) == (0, 150)
    store, lost = steelyard.open_store(f"{uri}/"), again.manifest.parts[0].name
    assert store.delete(first.id) == first.id and not first.folder.sizes()
    again.folder.write(lost, b"damaged")
    assert store.run().status == "incomplete"
    assert lost in project.cli("resume", "--store", uri).stderr
    local = project.run("small.toml", workers=1)
    for view in ("cells", "summary", "trials"):
        query = f"SELECT * EXCLUDE (run) FROM {view} ORDER BY ALL"
        assert store.sql(query) == project.store.sql(query)
    replayed = project.json("replay", again.id, "--cell", 1, "--trial", 7, "--store", uri)
    assert replayed["metrics"] == local.stored_trial(1, 7)


def test_the_dashboard_reads_a_bucket(project, s3, monkeypatch):
    write_game(project)
    uri = s3.new_store()
    project.run(store=uri, workers=1)
    project.edit("heroes.csv", "Knight,50", "Knight,20")
    run = project.run(store=uri, workers=1)
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv("STEELYARD_STORE", uri)
    monkeypatch.setattr(sys, "argv", ["app.py", "--allow-code"])
    assert run.id in Page("runs", {}).text
    assert "6 of 6 cells are outside their band" in Page("balance", {}).answer
    roll = run.stored_trial(2, 7)["roll"]
    assert f"<b>rolls</b> {roll}" in Page("cell", {"cell": 2, "game": "any", "trial": 7}).press("Replay").text
    assert "heroes.Knight.power" in Page("compare", {}).text
    assert (
        bounded_query(steelyard.open_store(uri).runs(), "SELECT count(*) FROM trials").table[0][0].as_py()
        == 12_000
    )


def test_a_bad_bucket_is_refused_without_showing_a_key(s3):
    secret = s3.env["AWS_SECRET_ACCESS_KEY"]
    for uri, env, words in [
        ("s3://no-such-bucket/runs", {}, "no-such-bucket"),
        ("s3://", {}, "s3://bucket/folder"),
        (f"s3://key:{secret}@{BUCKET}/runs", {}, "no keys"),
        (s3.new_store(), {"AWS_SECRET_ACCESS_KEY": secret + "0"}, "AWS_SECRET_ACCESS_KEY"),
        (s3.new_store(), s3.dead_endpoint(), "cannot be reached"),
    ]:
        with environment(env), pytest.raises(ValueError, match=words) as refusal:
            steelyard.open_store(uri)
        assert secret not in str(refusal.value)
