"""The ./configure step for Bazel C++ and CUDA projects. The Python API is private."""

__version__ = "0.1.0"
