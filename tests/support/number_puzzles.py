"""Plain verifiers for the number puzzles. They read a replay's text, and share no code with the games."""

import math
import re
from fractions import Fraction
from itertools import pairwise, product

from steelyard.sims import Rng
from steelyard.sims.game_log import recording


def narrated(game, params, trial, *prepared):
    """One interpreted game's outcome and log."""
    with recording() as lines:
        return game(params, Rng(1, trial), *prepared), lines


def evaluate(text):
    """The value of a fully bracketed expression, its numbers in order, and every value on the way."""
    tokens = re.findall(r"\d+|\S", f"({text})")[::-1]
    numbers, values = [], []

    def term():
        token = tokens.pop()
        if token == "(":
            value = term()
            if (sign := tokens.pop()) != ")":
                other = term()
                assert sign in "+-*/" and tokens.pop() == ")"
                results = {"+": value + other, "-": value - other, "*": value * other}
                value = results[sign] if sign in results else value / other
        else:
            numbers.append(int(token))
            value = Fraction(token)
        values.append(value)
        if tokens and tokens[-1] == "!":
            tokens.pop()
            assert value.denominator == 1
            value = Fraction(math.factorial(value.numerator))
            values.append(value)
        return value

    result = term()
    assert not tokens
    return result, numbers, values


def line_with(lines, start):
    (number,) = (i for i, line in enumerate(lines) if line.startswith(start))
    return number


def verify_king_math(lines, max_value=10_000):
    """The printed solution obeys every rule. Returns the board and the target."""
    top, answer = line_with(lines, "puzzle:"), line_with(lines, "solution")
    target = int(lines[top].split()[-1])
    board, order = ([int(n) for n in " ".join(lines[i + 1 : i + 4]).split()] for i in (top, answer))
    path = [order.index(step) for step in range(1, 10)]
    assert all(abs(a // 3 - b // 3) <= 1 and abs(a % 3 - b % 3) <= 1 for a, b in pairwise(path))
    text, claimed = lines[answer + 4].split(" = ")
    result, digits, values = evaluate(text)
    assert digits == [board[cell] for cell in path]
    assert result == int(claimed) == target
    assert all(value.denominator == 1 and abs(value) <= max_value for value in values)
    return tuple(board), target


def read_route(line):
    """The cells that a line names, as (row, column)."""
    return tuple((int(row), ord(col) - ord("a")) for col, row in re.findall(r"\b([a-p])(\d+)\b", line))


class SumPuzzle:
    def __init__(self, lines, min_length=2):
        top = line_with(lines, "puzzle:")
        self.lines, self.min_length = lines, min_length
        self.targets = sorted(int(n) for n in re.findall(r"-?\d+", lines[top]))
        self.faces = {}
        for line in lines[top + 2 :]:
            row, *faces = line.split()
            if not row.isdigit():
                break
            self.faces |= {(int(row), col): face for col, face in enumerate(faces) if face != "#"}

    def total(self, route):
        total = 0
        for face in map(self.faces.get, route):
            total = total * int(face[1:]) if face.startswith("x") else total + int(face)
        return total

    def routes(self):
        """Every directed path."""
        found, growing = [], [(cell,) for cell in self.faces]
        while growing:
            growing = [
                (*route, cell)
                for route in growing
                for cell in self.faces
                if cell not in route and math.dist(cell, route[-1]) == 1
            ]
            found += growing
        return [route for route in found if len(route) >= self.min_length]

    def layouts(self):
        routes = [route for route in self.routes() if route < route[::-1]]

        def split(free, count):
            if not free or not count:
                return [[]] if not free and not count else []
            first = min(free)
            return [
                [route, *rest]
                for route in routes
                if first in route and free.issuperset(route)
                for rest in split(free.difference(route), count - 1)
            ]

        return split(set(self.faces), len(self.targets))

    def count_solutions(self):
        return sum(
            any(
                sorted(totals) == self.targets
                for totals in product(*({self.total(route), self.total(route[::-1])} for route in layout))
            )
            for layout in self.layouts()
        )

    def printed_solution(self):
        after = self.lines[line_with(self.lines, "solution:") :]
        return [read_route(line) for line in after if " makes " in line]

    def verify(self, routes):
        assert sorted(cell for route in routes for cell in route) == sorted(self.faces)
        assert all(len(route) >= self.min_length for route in routes)
        assert all(math.dist(a, b) == 1 for route in routes for a, b in pairwise(route))
        assert sorted(map(self.total, routes)) == self.targets
