"""A compiler, CUDA and libraries from conda-forge: the lock, the install and Bazel's view."""
