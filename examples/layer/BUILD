"""One layer of a neural network, y = gelu(W x): on the GPU if there is one, and else on the CPU."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//third_party/bzconf:defs.bzl", "cuda_library", "cuda_test")

# apply.cu calls a __device__ function of gelu.cu, which takes `rdc`.
cuda_library(
    name = "gpu",
    srcs = [
        "apply.cu",
        "gelu.cu",
        "gelu.cuh",
    ],
    hdrs = ["layer.h"],
    rdc = True,
    deps = ["//third_party/bzconf/deps:cublas"],
)

cc_library(
    name = "layer",
    srcs = ["layer.cc"],
    hdrs = ["layer.h"],
    deps = ["//third_party/bzconf/cc:config_h"] + select({
        "//third_party/bzconf:have_cublas": [":gpu"],
        "//conditions:default": [],
    }),
)

cc_binary(
    name = "main",
    srcs = ["main.cc"],
    deps = [":layer"],
)

cuda_test(
    name = "gpu_test",
    size = "small",
    srcs = ["gpu_test.cu"],
    deps = [
        ":gpu",
        ":layer",
    ],
)
