"""The built-in games. `<family>/<name>.py` holds the model `<name>`; `_<name>.py` is shared code."""
