"""Trains the model of the semantic check. `python -m training --help` says how."""
