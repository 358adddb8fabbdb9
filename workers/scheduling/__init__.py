"""Decides what to play next, until every cell has its trials."""
