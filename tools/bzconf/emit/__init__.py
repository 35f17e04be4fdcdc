"""A plan to text, and one all-or-nothing write."""
