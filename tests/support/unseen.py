"""Games that depend on something which no key can hold, and what the tests of probes share."""

import sys
import textwrap

from steelyard.workers.progress import Progress

# C's own `getenv` passes by everything that watches Python.
UNSEEN = f"""
import ctypes

def unseen(name):
    getenv = ctypes.CDLL({"ucrtbase" if sys.platform == "win32" else None!r}).getenv
    getenv.restype = ctypes.c_char_p
    return int(getenv(name.encode()) or 0)
"""


def write_game(project, gold, *, trials=200, spec="", setup=""):
    """Write an interpreted game whose `gold` is this expression. `BONUS` is an unseen variable."""
    game = f"""
        def play(p):
            roll = random.randrange(1000)
            return {{"win": roll < 500, "gold": {gold}}}
    """
    top = f'import random\n{UNSEEN}\nBONUS = unseen("BONUS")\n{textwrap.dedent(setup)}'
    project.write("game.py", top + textwrap.dedent(game))
    project.write("spec.toml", f'trials = {trials}\n[[sweep]]\nmodel = "game.py:play"\n{spec}')


def gold(run):
    return [row["mean"] for row in run.rows() if row["metric"] == "gold"]


def counts(run):
    return run.manifest.played, run.manifest.reused


class Heard(Progress):
    """Keeps the notices."""

    def __init__(self):
        super().__init__()
        self.text = ""

    def say(self, text):
        self.text += f"{text}\n"
