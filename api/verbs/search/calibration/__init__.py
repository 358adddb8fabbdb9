"""Finds the values of a few knobs under which real players' results are likeliest."""
