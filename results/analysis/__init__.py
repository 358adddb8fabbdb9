"""What is worked out from runs, before any wording."""
