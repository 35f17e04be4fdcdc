load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_import", "cc_library")
load("//third_party/bzconf:defs.bzl", "cuda_library")

cuda_library(
    name = "kernel",
    srcs = ["kernel.cu"],
)

cc_binary(
    name = "app",
    srcs = ["app.cc"],
    linkstatic = False,
    deps = [
        ":kernel",
        "//third_party/bzconf/deps:openmp",
        "//third_party/bzconf/deps:outer",
    ],
)
