"""The bzconf that a project pins, and the Python libraries that are fetched on demand."""
