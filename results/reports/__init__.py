"""Results laid out for people and programs."""
