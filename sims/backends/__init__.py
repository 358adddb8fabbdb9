"""Plays a model's trials without compiling it, in the interpreter or in an outside engine."""
