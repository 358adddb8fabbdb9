"""What every layer shares: errors, metrics, wording, files and processes. It imports no other layer."""
