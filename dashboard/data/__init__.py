"""What the pages read and start: cached runs, timelines and launches."""
