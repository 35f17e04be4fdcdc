load("@rules_cc//cc:defs.bzl", "cc_library")
load("//third_party/bzconf:defs.bzl", "cuda_library", "python_extension")

cuda_library(
    name = "kernel",
    srcs = ["kernel.cu"],
)

cc_library(
    name = "unused",
    srcs = ["unused.cc"],
)

cc_library(
    name = "on_cpu",
    srcs = ["on_cpu.cc"],
    deps = [":unused"],
)

# It has no code of its own, so it stands for its deps.
cc_library(
    name = "group",
    deps = [":on_cpu"],
)

python_extension(
    name = "registry",
    srcs = ["registry.cc"],
    deps = [
        ":group",
        ":kernel",
    ],
)

filegroup(
    name = "data",
    srcs = ["data/named.bin"] + glob(["data/*.txt"]),
)
