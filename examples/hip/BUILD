load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//third_party/bzconf:defs.bzl", "hip_library")

hip_library(
    name = "squares",
    srcs = ["squares.hip"],
    hdrs = ["squares.h"],
)

cc_binary(
    name = "main",
    srcs = ["main.cc"],
    deps = [":squares"],
)
