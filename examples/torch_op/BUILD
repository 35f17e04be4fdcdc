load("//third_party/bzconf:defs.bzl", "cuda_library", "if_cuda", "python_extension")

cuda_library(
    name = "kernel",
    srcs = ["scale.cu"],
    deps = ["//third_party/bzconf/deps:torch"],
)

python_extension(
    name = "_core",
    srcs = ["scale.cc"],
    deps = ["//third_party/bzconf/deps:torch"] + if_cuda([":kernel"]),
)
