"""The parts of `dungeon`."""
