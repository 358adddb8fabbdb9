"""`run` starts its first child before it imports anything else, and never leaves that child behind."""

import subprocess
import sys

import psutil

_COUNT_CHILDREN = """if True:
    import subprocess, sys
    from steelyard.__main__ import main

    start = subprocess.Popen._execute_child

    def note(process, arguments, *rest):
        start(process, arguments, *rest)
        if "steelyard.workers.child.main" in arguments:
            print("child", process.pid, "typer" in sys.modules, file=sys.stderr)

    subprocess.Popen._execute_child = note
    main()
"""


def children_of(folder, *arguments):
    command = [sys.executable, "-P", "-c", _COUNT_CHILDREN, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    lines = [line.split() for line in done.stderr.splitlines() if line.startswith("child ")]
    return done.returncode, [(int(pid), after_imports == "True") for _, pid, after_imports in lines]


def test_a_short_run_plays_in_the_child_that_was_started_first(tmp_path):
    (tmp_path / "spec.toml").write_text('[[sweep]]\nmodel = "duel"\ntrials = 400\n')
    code, children = children_of(tmp_path, "run", "spec.toml", "--store", "store")
    assert code == 0
    assert [after_imports for _, after_imports in children] == [False]


def test_a_refused_command_ends_the_child_that_it_did_not_need(tmp_path):
    code, [(pid, _)] = children_of(tmp_path, "run", "--no-such-flag")
    assert code == 2
    assert not psutil.pid_exists(pid)
