"""The sanitizers' configs."""
