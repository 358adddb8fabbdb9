"""Machine code that stands in for Python's operations in a compiled game."""
