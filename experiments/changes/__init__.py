"""Finds what differs between two runs and which numbers may be moved, and writes tuned values back."""
