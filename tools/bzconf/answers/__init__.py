"""Flags, variables, profiles, saved answers and prompts to values, each with its source."""
