"""Where a store's bytes lie: a folder or a bucket, and the lease on a run."""
