"""Paths on the grid of `sum_paths`, each packed into one number.

A set of cells is an int, with a bit for each cell in scan order. A *route* holds a path's length in its
lowest five bits, its first cell in the next five, and then two bits for the direction of each step.
"""

MAX_CELLS = 25
UP, LEFT, RIGHT, DOWN = range(4)
FIRST_STEP = 10  # the lowest bit of the directions


def start_route(cell: int) -> int:
    return cell << 5 | 1


def length_of(route: int) -> int:
    return route & 31


def first_cell(route: int) -> int:
    return route >> 5 & 31


def extend_route(route: int, direction: int) -> int:
    return (route | direction << FIRST_STEP + 2 * (length_of(route) - 1)) + 1


def move(cell: int, direction: int, cols: int) -> int:
    """The cell one step away. The step must stay on the grid."""
    return cell + (cols if direction == DOWN else -cols if direction == UP else 2 * direction - 3)


def cell_after(route: int, place: int, cell: int, cols: int) -> int:
    """The cell that follows `cell`, which is at `place` in the route. After the last, it has no meaning."""
    return move(cell, route >> FIRST_STEP + 2 * place & 3, cols)


def cells_of(route: int, cols: int) -> int:
    cells, cell = 0, first_cell(route)
    for place in range(length_of(route)):
        cells |= 1 << cell
        cell = cell_after(route, place, cell, cols)
    return cells


def reverse_route(route: int, cols: int) -> int:
    cell, steps = first_cell(route), 0
    for place in range(length_of(route) - 1):
        steps = steps << 2 | DOWN - (route >> FIRST_STEP + 2 * place & 3)
        cell = cell_after(route, place, cell, cols)
    return steps << FIRST_STEP | cell << 5 | length_of(route)


def lowest_cell(cells: int) -> int:
    cell = 0
    while not cells >> cell & 1:
        cell += 1
    return cell
