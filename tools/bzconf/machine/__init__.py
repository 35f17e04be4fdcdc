"""A machine's CPU, memory and libraries: this one, or one that a file describes."""
