"""Exports everything that game code imports."""

from steelyard.sims.declarations import Assumption, Range, model
from steelyard.sims.dice import Dice
from steelyard.sims.game_log import log
from steelyard.sims.rng import Rng

__all__ = ["Assumption", "Dice", "Range", "Rng", "log", "model"]
