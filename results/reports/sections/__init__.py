"""The sections of a run's report: each words one kind of finding about a sweep."""
