"""Runs SQL over a store. No other package uses DuckDB."""
