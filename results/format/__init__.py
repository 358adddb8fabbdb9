"""Defines the store's format: the manifest, parts, tallies and the summary."""
