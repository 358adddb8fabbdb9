"""A command starts its first child before it loads anything heavy."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

PYPROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
MODULE, FUNCTION = PYPROJECT["project"]["scripts"]["steelyard"].split(":")  # what the installed command calls


def test_the_run_verb_loads_neither_numpy_nor_pyarrow():
    code = "import sys, steelyard.verbs.run; print(sorted({'numpy', 'pyarrow'} & set(sys.modules)))"
    done = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr


@pytest.mark.parametrize(
    "interrupt",
    [
        "signal.raise_signal(signal.SIGINT)",
        "type('Made', (), {'a': type('A', (), {'__set_name__': lambda *_: signal.raise_signal(2)})()})",
        "type('Doomed', (), {'__del__': lambda _: signal.raise_signal(2)})(); time.sleep(0.2)",
    ],
    ids=["plain", "turned into another error", "dropped in a finalizer"],
)
def test_ctrl_c_during_the_first_imports_shows_no_traceback(interrupt):
    code = f"""if True:
        import signal, sys, time
        from {MODULE} import {FUNCTION} as main

        def meet_an_import(event, arguments):
            if event == "import" and arguments[0] == "typer":
                {interrupt}

        sys.addaudithook(meet_an_import)
        main()
    """
    done = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (3, "Interrupted.\n")


def test_ctrl_c_while_the_arguments_are_read_ends_in_the_same_way():
    code = f"""if True:
        import signal
        from {MODULE} import {FUNCTION} as main
        from steelyard.cli import main as command_line

        command_line._take_global_flags = lambda: signal.raise_signal(signal.SIGINT)
        main()
    """
    done = subprocess.run([sys.executable, "-P", "-c", code, "runs"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (3, "Interrupted.\n")
