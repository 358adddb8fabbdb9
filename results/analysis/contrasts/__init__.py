"""Compares the cells of one sweep: each with its baseline, and those that hold a row with the others."""
