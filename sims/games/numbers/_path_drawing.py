"""What a replay of `sum_paths` shows. Columns are lettered and rows numbered, as in a spreadsheet."""

from string import ascii_lowercase, ascii_uppercase

import numpy as np

from steelyard.sims.games.numbers._path_solver import Puzzle, path_total
from steelyard.sims.games.numbers._routes import cell_after, first_cell, length_of


def cell_name(cols: int, cell: int) -> str:
    return f"{ascii_lowercase[cell % cols]}{cell // cols + 1}"


def cell_face(puzzle: Puzzle, cell: int) -> str:
    if not puzzle.open_cells >> cell & 1:
        return "#"
    return f"x{puzzle.times[cell]}" if puzzle.times[cell] > 1 else str(puzzle.plus[cell])


def steps_of(route: int, cols: int) -> list[int]:
    steps = [first_cell(route)]
    for place in range(length_of(route) - 1):
        steps.append(cell_after(route, place, steps[-1], cols))
    return steps


def draw_grid(cols: int, faces: list[str]) -> str:
    width = max(map(len, faces)) + 2
    rows = [("", list(ascii_lowercase[:cols]))]
    rows += [(str(start // cols + 1), faces[start : start + cols]) for start in range(0, len(faces), cols)]
    return "\n".join(name.rjust(3) + "".join(face.rjust(width) for face in row) for name, row in rows)


def draw_puzzle(puzzle: Puzzle) -> str:
    """The targets are sorted, since the order in which they were planted would give the paths away."""
    faces = [cell_face(puzzle, cell) for cell in range(len(puzzle.plus))]
    return f"puzzle: targets {', '.join(map(str, sorted(puzzle.targets)))}\n{draw_grid(puzzle.cols, faces)}"


def draw_path(label: str, puzzle: Puzzle, path: int) -> str:
    steps = steps_of(path, puzzle.cols)
    route = " ".join(cell_name(puzzle.cols, cell) for cell in steps)
    faces = " ".join(cell_face(puzzle, cell) for cell in steps)
    return f"{label}: {route} ({faces}) makes {path_total(puzzle, path)}"


def draw_solution(puzzle: Puzzle, answer: np.ndarray) -> str:
    faces = ["#"] * len(puzzle.plus)
    lines = []
    for letter, path in zip(ascii_uppercase, answer):
        lines.append(draw_path(f"  {letter}", puzzle, path))
        for cell in steps_of(path, puzzle.cols):
            faces[cell] = letter
    return "\n".join(["solution:", draw_grid(puzzle.cols, faces), *lines])


def draw_cell_hint(cols: int, cell: int, total: int) -> str:
    return f"hint: {cell_name(cols, cell)} is on a path that makes {total}"
