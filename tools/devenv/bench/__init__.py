"""`tools/bench`."""
