"""What differs between two runs, which numbers may be moved, and writing them back."""
