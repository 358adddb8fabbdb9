"""Steelyard: game-balance experiments."""
