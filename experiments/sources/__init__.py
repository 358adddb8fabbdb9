"""Where a run's files come from, and what a game depends on."""
