"""The ./configure step for Bazel projects. The Python API is private."""

__version__ = "0.5.0"
