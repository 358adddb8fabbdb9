"""Turns a spec and its models into a plan of cells."""
