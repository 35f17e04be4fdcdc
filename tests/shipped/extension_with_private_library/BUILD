load("//third_party/bzconf:defs.bzl", "python_extension")

python_extension(
    name = "_core",
    srcs = [
        "core.cc",
        "half.cc",
    ],
    deps = ["//third_party/bzconf/deps:outer"],
)
