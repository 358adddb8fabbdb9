"""One run: reading it, recording it, and keeping what was worked out from it."""
