"""Plain, slow statements of the word games' rules, to hold the fast ones against."""

import re
import tempfile
from collections import Counter
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from string import ascii_lowercase

from hypothesis import strategies as st

from steelyard.sims import Rng
from steelyard.sims.declarations import options_of
from steelyard.sims.game_log import recording
from steelyard.sims.games.words._lists import ENGLISH

ACROSS, DOWN = (0, 1), (1, 0)
_MOVE = re.compile(r"  (\w+) (across|down) from \((\d+), (\d+)\)(?: for (-?\d+))?")


@cache
def listed(level, path=ENGLISH):
    lines = (line.split("\t") for line in path.read_text("utf-8").splitlines())
    return [word for word, its_level in lines if int(its_level) <= level]


def small_lists(letters="abc", shortest=2, longest=5):
    """Few letters make many crossings, anagrams and ties."""
    return st.sets(st.text(letters, min_size=shortest, max_size=longest), min_size=3, max_size=16).map(sorted)


@contextmanager
def saved(words):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "words.txt")
        path.write_text("\n".join(words), "utf-8")
        yield path


def counts(letters):
    return tuple(letters.count(letter) for letter in ascii_lowercase)


def narrate(game, p, trials=1, seed=1):
    """Each trial's outcome and replay."""
    options = options_of(game)
    options.check(p)
    prepared = options.prepare(p)
    games = []
    for trial in range(trials):
        with recording() as lines:
            games.append((game(p, Rng(seed, trial), prepared), lines))
    return games


def read_move(line):
    """((word, first cell, direction), points) of a replay's line, or None if it is about something else."""
    if match := _MOVE.fullmatch(line):
        word, way, row, column, points = match.groups()
        move = (word.lower(), (int(row), int(column)), ACROSS if way == "across" else DOWN)
        return move, points and int(points)
    return None


def read_board(rows, gap="."):
    cells = (((r, c), cell) for r, row in enumerate(rows) for c, cell in enumerate(row.split()))
    return {place: cell.lower() for place, cell in cells if cell != gap}


def shift(cell, way, steps=1):
    return cell[0] + steps * way[0], cell[1] + steps * way[1]


def cells_of(move):
    word, start, way = move
    return {shift(start, way, i): letter for i, letter in enumerate(word)}


def runs(board):
    """Every row or column of two or more tiles, as a tuple of cells."""
    found = set()
    for way in (ACROSS, DOWN):
        for cell in board:
            if shift(cell, way, -1) not in board and shift(cell, way) in board:
                run = [cell]
                while shift(run[-1], way) in board:
                    run.append(shift(run[-1], way))
                found.add(tuple(run))
    return found


def spell(run, board):
    return "".join(board[cell] for cell in run)


def is_connected(board):
    reached = list(board)[:1]
    for cell in reached:
        around = (shift(cell, way, steps) for way in (ACROSS, DOWN) for steps in (-1, 1))
        reached += [near for near in around if near in board and near not in reached]
    return len(reached) == len(board)


def placements(words, size):
    for word in words:
        for line in range(size):
            for first in range(size - len(word) + 1):
                yield word, (line, first), ACROSS
                yield word, (first, line), DOWN


def legal_moves(board, rack, words, size):
    """Tries every word in every place. An empty board must be opened on (7, 7)."""
    words, rack = set(words), Counter(rack)
    letters = rack + Counter(board.values())
    near = {shift(cell, way, steps) for cell in board for way in (ACROSS, DOWN) for steps in (-1, 1)}
    near = near or {(7, 7)}
    moves = set()
    for move in placements([word for word in words if Counter(word) <= letters], size):
        cells = cells_of(move)
        if near.isdisjoint(cells) or any(board.get(cell, it) != it for cell, it in cells.items()):
            continue
        new = [letter for cell, letter in cells.items() if cell not in board]
        if new and Counter(new) <= rack:
            after = board | cells
            made = runs(after)
            if tuple(cells) in made and all(spell(run, after) in words for run in made - runs(board)):
                moves.add(move)
    return moves
