"""Role-playing games."""
