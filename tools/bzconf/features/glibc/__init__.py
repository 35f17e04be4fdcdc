"""Binaries that start on an older glibc than this machine's."""
