"""The verbs are what Steelyard does. The command line, the dashboard and the Python API all call them."""
