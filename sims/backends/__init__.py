"""The ways to play a model's trials without compiling it: interpreted, or in an outside engine."""
