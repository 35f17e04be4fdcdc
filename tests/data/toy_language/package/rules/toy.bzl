"""The rule for Toy sources."""

load(":gpu.bzl", "gpu_library")
load(":gpu_toolchain.bzl", "gpu_language")

def toy_library(name, srcs, **kwargs):
    gpu_library(gpu_language("toy"), name, srcs, [], [], [], [], [], False, kwargs)
