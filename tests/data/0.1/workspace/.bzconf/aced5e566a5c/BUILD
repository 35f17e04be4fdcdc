# What the check have_z found. Written by bzconf for this machine.

load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "library",
    hdrs = glob(
        ["include*/**"],
        allow_empty = True,
    ),
    defines = [],
    includes = [],
    linkopts = ["-lz"],
    linkstatic = True,
    tags = ["manual"],
    visibility = ["//visibility:public"],
)
