"""Board and puzzle games."""
