"""The questions that a project asks of the compiler."""
