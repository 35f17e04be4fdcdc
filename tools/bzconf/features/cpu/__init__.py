"""The CPU to build for."""
