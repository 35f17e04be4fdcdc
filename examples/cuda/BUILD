load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_test")
load("//third_party/bzconf:defs.bzl", "cuda_library", "if_cuda", "requires_cuda")

cuda_library(
    name = "saxpy_gpu",
    srcs = ["saxpy.cu"],
    hdrs = ["saxpy.h"],
)

cc_binary(
    name = "saxpy",
    srcs = ["main.cc"],
    deps = ["//third_party/bzconf/cc:config_h"] + if_cuda([":saxpy_gpu"]),
)

cc_test(
    name = "saxpy_test",
    size = "small",
    srcs = ["main.cc"],
    deps = ["//third_party/bzconf/cc:config_h"] + if_cuda([":saxpy_gpu"]),
)

cc_test(
    name = "gpu_test",
    size = "small",
    srcs = ["gpu_test.cc"],
    tags = ["requires-gpu"],
    target_compatible_with = requires_cuda(),
    deps = [":saxpy_gpu"],
)
