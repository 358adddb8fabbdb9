"""A widget is a small part that many pages share."""
