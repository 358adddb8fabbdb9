"""Small complete projects, one a language. `steelyard init` copies them."""
