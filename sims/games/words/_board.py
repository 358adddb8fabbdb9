"""A square board of letters, kept as one row of cells with a border all round.

Going across is a step of 1, and going down is a step of `width`, which is the board's size plus 2.
"""

from collections.abc import Callable

import numpy as np

EMPTY, EDGE = -1, -2  # any other cell holds a letter


def empty_board(size: int) -> np.ndarray:
    return np.pad(np.full((size, size), EMPTY, np.int64), 1, constant_values=EDGE).ravel()


def cell_at(row: int, column: int, width: int) -> int:
    return (row + 1) * width + column + 1


def inner(board: np.ndarray) -> np.ndarray:
    """[row, column], without the border."""
    width = round(len(board) ** 0.5)
    return board.reshape(width, width)[1:-1, 1:-1]


def describe_place(start: int, step: int, width: int) -> str:
    return f"{'across' if step == 1 else 'down'} from ({start // width - 1}, {start % width - 1})"


def draw_board(
    board: np.ndarray, show: Callable[[int], str] = lambda letter: chr(ord("A") + letter), gap: str = "."
) -> str:
    return "\n".join(
        "  " + " ".join(show(cell) if cell >= 0 else gap for cell in row) for row in inner(board)
    )
