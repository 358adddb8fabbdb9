"""Gives Numba the machine code that stands in for Python's operations in a compiled game.

Importing a module here only teaches Numba about Steelyard's own types and functions. What changes Numba's
own types is done by that module's `install()`.
"""
