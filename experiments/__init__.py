"""From a spec, its tables and a snapshot to a plan of cells."""
