load("//third_party/bzconf:defs.bzl", "python_extension")

python_extension(
    name = "scale",
    srcs = ["scale.cc"],
    deps = ["//third_party/bzconf/deps:jax"],
)
