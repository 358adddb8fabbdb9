"""The built-in games, found from the checkout's files and not through the product."""

from pathlib import Path

GAME_NAMES = {file.stem for file in (Path(__file__).parents[2] / "sims/games").glob("*/[!_]*.py")}
assert "duel" in GAME_NAMES
