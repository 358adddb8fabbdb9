"""Plays a plan: the driver, its engines, and the child processes in which games run."""
