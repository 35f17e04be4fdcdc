"""The options that a project declares."""
