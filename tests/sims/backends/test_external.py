"""Whatever an engine does ends in the right rows, or in an error that names the seed."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.core.errors import InputError, TrialError
from steelyard.sims.backends.base import CellInputs, private_clock
from steelyard.sims.backends.external import ExternalBackend
from steelyard.sims.backends.external_process import sort_output
from steelyard.sims.backends.seeds import engine_seeds
from steelyard.workers.child.environment import build_engine

ENGINE = [sys.executable, "-S", str(Path(__file__).parents[2] / "support" / "unruly_engine.py")]
SEEDS = engine_seeds(3, 0, 120)


@pytest.fixture
def engine(tmp_path):
    engine = ExternalBackend(ENGINE, tmp_path)
    yield engine
    engine.close()


def inputs(fault, at=0, bonus=0, timeout=20.0):
    return CellInputs(["fault", "at", "bonus"], [fault, at, bonus], 3, {}, timeout)


def echoes(engine, cell, start=0, count=120):
    return engine.play(cell, start, count, private_clock())["echo"].tolist()


@pytest.mark.parametrize(
    "fault", ["", "chatter", "windows", "stderr", "reversed", "repeat", "float-seed", "wears-out"]
)
def test_harmless_faults_give_the_right_rows_cell_after_cell(engine, fault):
    for bonus, count in enumerate([120, 120, 1, 1, 2, 120]):
        assert echoes(engine, inputs(fault, bonus=bonus), 0, count) == [s + bonus for s in SEEDS[:count]]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("crash", "(?s)exit code 7.*out of cheese"),
        ("quit", "ended without a reply"),
        ("hang", "no reply within"),
        ("babble", "(?s)no reply within.*thinking"),
        ("endless", "a line of over 200 MB with no end"),
        ("missing", "no reply within"),
        ("wrong-seed", "seed 0, which it was not given"),
        ("text-seed", "which it was not given"),
        ("no-seed", "A reply is one line of JSON"),
        ("repr", "A reply is one line of JSON"),
        ("two-replies", "two different replies"),
        ("error", "no legal move"),
        ("type", "even should be true or false"),
        ("list", "Give an object"),
    ],
)
def test_a_fault_inside_a_buffered_batch_is_traced_to_its_seed(engine, fault, words):
    timeout = 0.7 if "no reply" in words else 20
    with pytest.raises(TrialError, match=words) as caught:
        echoes(engine, inputs(fault, SEEDS[57], timeout=timeout), 10, 110)
    assert caught.value.trial == 57
    assert caught.value.hung == (fault in ("hang", "babble", "missing"))
    assert f"seed {SEEDS[57]}:" in str(caught.value)
    assert echoes(engine, inputs("")) == SEEDS


def test_the_time_limit_is_for_one_game_and_not_for_a_batch(engine):
    echoes(engine, inputs(""))  # Quick games make the batches large.
    assert echoes(engine, inputs("slow", timeout=0.8), 0, 20) == SEEDS[:20]


def test_stray_output_goes_to_the_log(engine, capsys):
    echoes(engine, inputs("chatter"), 0, 1)
    assert "Loading..." in capsys.readouterr().err


def test_a_failed_replay_keeps_its_log(engine):
    lines = []
    with pytest.raises(TrialError):
        engine.replay(inputs("error"), 4, private_clock(), lines)
    assert lines == ["stuck"]


def test_a_hung_engine_is_ended_with_its_children(engine, tmp_path):
    with pytest.raises(TrialError):
        echoes(engine, inputs("helper", SEEDS[1], timeout=1))
    pids = [int(pid) for pid in (tmp_path / "pids").read_text("utf-8").split()]
    assert pids
    assert not [p for p in psutil.process_iter(["status"]) if p.pid in pids and p.info["status"] != "zombie"]


@pytest.mark.parametrize(
    ("command", "cure"),
    [
        (["no-such-engine"], "Install it"),
        (["node sim.js"], "an item of its own"),
        (["bin/sim"], "`files` lists it"),
        (["sim.js"], "./sim.js"),
        (["./sim.js"], "interpreter first"),
    ],
)
def test_a_command_that_cannot_start_is_bad_input(tmp_path, command, cure):
    (tmp_path / "sim.js").touch()
    with pytest.raises(InputError, match=cure):
        echoes(ExternalBackend(command, tmp_path), inputs(""))


def test_a_build_runs_once_however_many_ask(tmp_path):
    build = [sys.executable, "-S", "-c", "open('builds', 'a').write('x')"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: build_engine(build, tmp_path, tmp_path / "state" / "built"), range(4)))
    assert (tmp_path / "builds").read_text("utf-8") == "x"


def test_a_failed_build_shows_its_output_and_is_not_remembered(tmp_path):
    with pytest.raises(InputError, match="code 1:\nlinker says no"):
        build_engine([sys.executable, "-c", "exit('linker' + ' says no')"], tmp_path, tmp_path / "built")
    assert not (tmp_path / "built").exists()


noise = st.text('{}[]":, \r\n\ufeffab1', max_size=12)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.tuples(noise, st.integers(1, 2**31 - 2), st.text(max_size=5), noise), max_size=4))
def test_replies_are_found_among_any_noise(parts):
    replies = [{"seed": seed, "metrics": {name: 1}} for _, seed, name, _ in parts]
    text = "".join(
        f"{before}{json.dumps(reply, ensure_ascii=False)}{after}\n"
        for (before, _, _, after), reply in zip(parts, replies)
    )
    assert sort_output(text)[0] == replies
