"""What a workspace says: its project file, rc files, modules and version of Bazel."""
