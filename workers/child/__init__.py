"""The process in which a game's code runs."""
