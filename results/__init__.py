"""The store, statistics, diffs and reports."""
