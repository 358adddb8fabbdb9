"""Tags for what a model was seen to touch, where that is no snapshot name and no listed folder ("name/*")."""

VARIABLE, OUTSIDE_FILE, PROCESS = "<variable>", "<file>", "<process>"
MODULE = "<module>"  # a module that it imported by a computed name
ALL_VARIABLES = "<environment>"  # it copied the environment, or went through it
