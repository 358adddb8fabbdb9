"""This package is the command line. Its commands read flags, call a verb and write a report."""
