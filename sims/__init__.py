"""Everything that game code imports."""

from steelyard.sims.contract import Assumption, Range, model
from steelyard.sims.dice import Dice
from steelyard.sims.narration import log
from steelyard.sims.rng import Rng

__all__ = ["Assumption", "Dice", "Range", "Rng", "log", "model"]
