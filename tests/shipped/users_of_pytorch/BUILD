load("//third_party/bzconf:defs.bzl", "cuda_library", "python_extension")

cuda_library(
    name = "with_torch",
    srcs = ["with_torch.cu"],
    deps = ["//third_party/bzconf/deps:torch"],
)

cuda_library(
    name = "opted_out",
    srcs = ["with_half.cu"],
    copts = ["-U__CUDA_NO_HALF_OPERATORS__"],
    deps = ["//third_party/bzconf/deps:torch"],
)

cuda_library(
    name = "without_torch",
    srcs = ["with_half.cu"],
)

python_extension(
    name = "on_cpu",
    deps = ["//third_party/bzconf/deps:torch"],
)
