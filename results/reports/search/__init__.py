"""The reports of the commands that search for values."""
