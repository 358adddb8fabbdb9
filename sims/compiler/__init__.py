"""Compiles a plain Python model with Numba."""
