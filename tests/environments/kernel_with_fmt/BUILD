load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load("//third_party/bzconf:defs.bzl", "cuda_library")

cc_library(
    name = "words",
    srcs = ["words.cc"],
    deps = ["//third_party/bzconf/deps:fmt"],
)

cc_binary(
    name = "greet",
    srcs = ["greet.cc"],
    deps = [":words"],
)

cc_test(
    name = "greet_test",
    srcs = ["greet.cc"],
    deps = [":words"],
)

cc_test(
    name = "plain_test",
    srcs = [
        "plain.cc",
        "seven.c",
    ],
)

cuda_library(
    name = "kernel",
    srcs = ["kernel.cu"],
    rdc = True,
)

cc_test(
    name = "kernel_test",
    srcs = ["launch.cc"],
    deps = [":kernel"],
)
