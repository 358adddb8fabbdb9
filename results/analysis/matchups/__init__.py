"""Scores the picks of a sweep in which they play each other."""
