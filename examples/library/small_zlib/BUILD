load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "small_zlib",
    srcs = ["zlib.c"],
    hdrs = ["zlib.h"],
    includes = ["."],
    visibility = ["//third_party/bzconf/deps:__pkg__"],
)
