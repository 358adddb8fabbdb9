"""Shows each family of metrics as one thing: in words, in charts and in tables that can be sorted."""
