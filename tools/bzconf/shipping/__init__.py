"""Takes built targets out of Bazel: into a prefix, an archive or a wheel."""
