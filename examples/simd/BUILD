load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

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
