"""A command starts its first child before it loads anything heavy."""

import subprocess
import sys


def test_the_run_verb_loads_neither_numpy_nor_pyarrow():
    code = "import sys, steelyard.verbs.run; print(sorted({'numpy', 'pyarrow'} & set(sys.modules)))"
    done = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr
