"""A panel is a large part of a page, which shows one kind of result."""
