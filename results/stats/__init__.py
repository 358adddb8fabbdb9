"""Holds the formulas for intervals and verdicts."""
