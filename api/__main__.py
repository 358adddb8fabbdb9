"""Runs the command line for `python -m steelyard`."""

from steelyard.cli.main import main

main()
