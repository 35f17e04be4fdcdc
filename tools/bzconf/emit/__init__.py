"""A plan to the text of its files."""
