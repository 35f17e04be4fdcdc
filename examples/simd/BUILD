load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load("//third_party/bzconf:defs.bzl", "cpu_dispatch_library")

# One binary for every CPU:
#
#     bzconf --cpu baseline
#     bazel run //examples/simd:dot
#
# All else in the program is built for the configured level, which is why that is the baseline.
cpu_dispatch_library(
    name = "dot_kernel",
    srcs = ["dot.cc"],
    hdrs = ["dot.h"],
    copts = select({
        "//third_party/bzconf:msvc": [],
        "//conditions:default": ["-O3"],
    }),
    functions = [
        "dot",
        "dot_level",
    ],
    levels = [
        "avx2",
        "avx512",
        "sve",
    ],
    visibility = ["//visibility:public"],
)

cc_binary(
    name = "dot",
    srcs = ["dot_main.cc"],
    deps = [":dot_kernel"],
)

# One binary for one level, with a source for each.
# Where several branches match, the best one wins.
cc_library(
    name = "kernel",
    srcs = select({
        "//third_party/bzconf:avx": ["kernel_avx.cc"],
        "//third_party/bzconf:avx2": ["kernel_avx2.cc"],
        "//third_party/bzconf:avx512": ["kernel_avx512.cc"],
        "//third_party/bzconf:neon": ["kernel_neon.cc"],
        "//conditions:default": ["kernel_scalar.cc"],
    }),
    hdrs = ["kernel.h"],
)

cc_binary(
    name = "sum",
    srcs = ["main.cc"],
    deps = [":kernel"],
)

cc_test(
    name = "sum_test",
    size = "small",
    srcs = ["main.cc"],
    deps = [":kernel"],
)
