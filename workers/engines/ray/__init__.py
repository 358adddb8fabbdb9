"""The Ray engine, and detached runs. No other package uses Ray."""
