# For Bazel 6, and for Bazel 7 with --noenable_bzlmod. Both bring rules_cc and platforms.
