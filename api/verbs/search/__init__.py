"""Searches for values of the knobs that meet an objective."""
