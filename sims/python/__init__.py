"""Reads a Python function as a model: its parameters, its preparation and its results."""
