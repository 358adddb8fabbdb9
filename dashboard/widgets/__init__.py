"""Small parts that many pages share."""
