"""Bazel rc files: their syntax, their imports, and the options that a command ends up with."""
