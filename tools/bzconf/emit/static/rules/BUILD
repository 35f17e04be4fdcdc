"""The rules behind //third_party/bzconf. Load //third_party/bzconf:defs.bzl instead."""
