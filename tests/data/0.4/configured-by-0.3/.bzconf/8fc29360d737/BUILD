# zlib 1.2.13. Written by bzconf for this machine.

load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "library",
    data = ["digest"],  # A test runs again after an upgrade.
    defines = ["BZCONF_DEPENDENCY_bfc6e1da6152"],
    includes = [],
    linkopts = [
        "-lz",
        "-DBZCONF_DEPENDENCY_bfc6e1da6152",
    ],
    linkstatic = True,
    tags = ["manual"],
    textual_hdrs = glob(
        ["include*/**"],
        allow_empty = True,
    ),
    visibility = ["//visibility:public"],
    deps = [],
)
