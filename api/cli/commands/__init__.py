"""Each module here is one command, and has the command's name."""
