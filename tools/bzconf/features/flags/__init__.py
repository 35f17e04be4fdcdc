"""Compiler flags that a user adds, and the C++ standard."""
