"""The arithmetic of `king_math`, and the count of its chains: the answers that are worked left to right.

A path has 4^8 chains. They are met in the middle: the first operators are worked forwards from the first
digit, and the last ones are undone from the target.
"""

import numpy as np

CELLS = 9
ADD, SUBTRACT, MULTIPLY, DIVIDE = range(4)  # an operator is undone by the one beside it, `operator ^ 1`
SIGNS = "+-*/"
LARGEST = 1_000_000
NO_VALUE = LARGEST + 1  # of a division that is not allowed; out of range, whatever max_value is
NO_CHAIN = CELLS  # more brackets than any chain has
HEAD_DIGITS = 4

# Part of a chain: the value at its open end, its brackets, whether it divides, and whether the operator at
# that end would need brackets against a suitable neighbour.
Part = tuple[int, int, bool, bool]


def combine(a: int, operator: int, b: int) -> int:
    if operator == ADD:
        return a + b
    if operator == SUBTRACT:
        return a - b
    if operator == MULTIPLY:
        return a * b
    if b == 0:
        return NO_VALUE
    quotient = int(a / b)  # exact at these sizes, and faster than dividing whole numbers
    return quotient if quotient * b == a else NO_VALUE


def rate_chains(paths: np.ndarray, board: np.ndarray, target: int, max_value: int) -> tuple[int, int]:
    """The number of paths with a chain that does not divide, and the fewest brackets of any chain."""
    easy_paths, fewest = 0, NO_CHAIN
    reached = np.zeros(2 * 9**HEAD_DIGITS + 1, np.int64)  # by value: the last path with a head that made it
    for path in range(len(paths)):
        heads, tails = [(int(board[paths[path, 0]]), 0, False, False)], [(target, 0, False, False)]
        for place in range(1, HEAD_DIGITS):
            heads = extend(heads, int(board[paths[path, place]]), max_value, False)
        for place in range(CELLS - 1, HEAD_DIGITS - 1, -1):
            tails = extend(tails, int(board[paths[path, place]]), max_value, True)
        for head in heads:
            reached[head[0]] = path + 1
        easy = False
        for value, brackets, divides, is_product in tails:
            if abs(value) > 9**HEAD_DIGITS or reached[value] != path + 1:
                continue
            for head_value, head_brackets, head_divides, is_sum in heads:
                if head_value == value:
                    easy = easy or not (divides or head_divides)
                    fewest = min(fewest, head_brackets + brackets + int(is_sum and is_product))
        easy_paths += int(easy)
    return easy_paths, fewest


def extend(parts: list[Part], digit: int, max_value: int, backwards: bool) -> list[Part]:
    """Add each operator with `digit` to the open end of each part."""
    longer = []
    for value, brackets, divides, exposed in parts:
        for operator in range(4):
            made = combine(value, operator ^ int(backwards), digit)
            if abs(made) <= max_value:
                # A sum is exposed to a product after it, and a product to a sum before it.
                exposes = (operator >= MULTIPLY) == backwards
                needed = int(exposed and not exposes)
                longer.append((made, brackets + needed, divides or operator == DIVIDE, exposes))
    return longer
