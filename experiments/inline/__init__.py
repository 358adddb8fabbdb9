"""Turns what a Python caller gives (a function, a dict, a DataFrame) into the files that a run is made of."""
