"""Reads a spec, its tables and its code, and turns them into a plan of cells."""
