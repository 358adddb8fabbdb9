"""Idle and management games."""
