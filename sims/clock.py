"""The layout of the clock that a backend keeps. It imports no NumPy, so that a child can be started early.

The clock is an array of 64-bit words that a child process shares with its watchdog, so that a hang or a
crash can be traced to its cell and its trial:

    clock[TRIAL]  is the trial being played. The backend writes it.
    clock[CELL]   is the cell being played. The caller of the backend writes it.

A word is IDLE when there is no such trial or cell. Set-up counts as idle, and so has no time limit. An
outside engine leaves the clock alone, because its backend times each reply itself.
"""

TRIAL = 0
CELL = 1
IDLE = -1
CLOCK_WORDS = 2
CLOCK_BYTES = 8 * CLOCK_WORDS
IDLE_CLOCK = IDLE.to_bytes(8, "big", signed=True) * CLOCK_WORDS
