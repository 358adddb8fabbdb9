"""Larger parts of pages, each showing one kind of result."""
