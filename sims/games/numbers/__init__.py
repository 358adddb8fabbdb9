"""Number games."""
