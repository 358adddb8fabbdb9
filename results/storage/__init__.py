"""Reads and writes a store's bytes, on a disk or in a bucket, and keeps the lease on a run."""
