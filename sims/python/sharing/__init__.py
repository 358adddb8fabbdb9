"""Gives every trial untouched parameters, at a cost that does not grow with the size of their tables."""
