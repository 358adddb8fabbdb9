"""Reads each kind of table file into a `Sheet`, with one module for each format."""
