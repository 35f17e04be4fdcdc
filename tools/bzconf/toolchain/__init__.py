"""Compilers, the commands that Bazel gives them, and the two ways to run a proof."""
