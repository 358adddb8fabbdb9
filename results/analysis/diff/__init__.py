"""Compares two runs, cell by cell and game by game."""
