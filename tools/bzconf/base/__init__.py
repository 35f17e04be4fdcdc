"""Errors, processes, versions, target triples and text. It knows nothing of the rest."""
