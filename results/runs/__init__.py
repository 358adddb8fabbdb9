"""Reads and records one run, and keeps what was worked out from it."""
