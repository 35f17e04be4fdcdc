load("@rules_cc//cc:defs.bzl", "cc_library")
load("//third_party/bzconf:defs.bzl", "cpu_dispatch_library", "cuda_library", "if_cuda")

cc_library(
    name = "tally",
    srcs = ["tally/tally.cc"],
    hdrs = ["tally/tally.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":sum",
        "//third_party/bzconf/cc:config_h",
        "//third_party/bzconf/deps:zlib",
    ] + if_cuda([":gpu_sum"]),
)

cpu_dispatch_library(
    name = "sum",
    srcs = ["tally/sum.cc"],
    hdrs = ["tally/sum.h"],
    functions = [
        "tally_sum",
        "tally_sum_level",
    ],
    levels = [
        "avx2",
        "sve",
    ],
)

cuda_library(
    name = "gpu_sum",
    srcs = ["tally/gpu_sum.cu"],
    hdrs = ["tally/gpu_sum.h"],
)
