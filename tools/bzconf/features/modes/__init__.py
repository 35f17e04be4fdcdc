"""Compilation modes, static linking and how much Bazel prints."""
