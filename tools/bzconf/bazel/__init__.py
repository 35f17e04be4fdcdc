"""Running Bazel, and reading what it reports."""
