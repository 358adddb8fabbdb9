"""A `deal` gives every trial the puzzle that the trial of that number meets under seed 0."""

import importlib

import pytest

from steelyard.sims import Rng
from steelyard.sims.declarations import options_of
from steelyard.sims.game_log import recording

# Each game, settings under which its play has luck in it, and the lines of a replay that show its puzzle.
GAMES = [
    ("board.bead_chain", "BeadChain", {}, slice(1)),
    ("board.bubbles", "Bubbles", {"max_shots": 3}, slice(6)),
    ("board.flood", "Flood", {"lapse": 0.5}, slice(15)),
    ("board.jewels", "Jewels", {"moves": 3}, slice(9)),
    ("board.jigsaw", "Jigsaw", {}, slice(4)),
    ("board.match3", "Match3", {"mode": "obstacle", "moves": 3}, slice(9)),
    ("numbers.king_math", "KingMath", {"policy": "nearest", "max_target": 30}, slice(4)),
    ("numbers.sum_paths", "SumPaths", {"rows": 3, "cols": 4, "hints": 2}, slice(5)),
    ("words.crossword", "Crossword", {"show_player": True}, slice(-31, -16)),
]


@pytest.mark.parametrize(("path", "params", "settings", "puzzle"), GAMES, ids=[game[0] for game in GAMES])
def test_one_puzzle_is_played_in_many_ways(path, params, settings, puzzle):
    module = importlib.import_module(f"steelyard.sims.games.{path}")
    game = getattr(module, path.partition(".")[2])

    def replays(deal, dice):
        p = getattr(module, params)(deal=deal, **settings)
        with recording() as said:
            prepared = options_of(game).prepare(p)
        assert said == []  # It would show in only the first replay.
        for rng in dice:
            with recording() as lines:
                game(p, rng, prepared)
            yield lines

    seventh, eighth = replays(0, [Rng(0, 7), Rng(0, 8)])
    first, second, again = replays(7, [Rng(5, 0), Rng(5, 1), Rng(5, 0)])
    assert first[puzzle] == second[puzzle] == seventh[puzzle] != eighth[puzzle]
    assert first == again != second
