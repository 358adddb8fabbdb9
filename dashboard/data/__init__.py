"""These modules read and start things for the pages: cached runs, timelines and launches."""
