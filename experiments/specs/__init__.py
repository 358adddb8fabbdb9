"""The shipped experiments and their tables."""
