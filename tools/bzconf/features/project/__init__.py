"""The project's own options and checks."""
