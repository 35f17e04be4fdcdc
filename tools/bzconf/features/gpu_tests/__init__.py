"""Skipping the tests that need a GPU where there is none."""
