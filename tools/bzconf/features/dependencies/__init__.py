"""The libraries and programs that a project needs."""
