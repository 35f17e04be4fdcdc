load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_import", "cc_library")

cc_library(
    name = "part",
    srcs = ["part.cc"],
)

cc_import(
    name = "prebuilt",
    shared_library = "vendor/lib/libvendor.so",
)

cc_binary(
    name = "app",
    srcs = ["app.cc"],
    data = ["data/table.txt"],
    linkstatic = False,
    deps = [
        ":part",
        ":prebuilt",
        "@bazel_tools//tools/cpp/runfiles",
    ],
)

alias(
    name = "other_name",
    actual = ":app",
)

genrule(
    name = "made",
    outs = ["made.txt"],
    cmd = "echo made > $@",
)

cc_library(
    name = "with_data",
    srcs = ["part.cc"],
    data = ["data/table.txt"],
)

cc_binary(
    name = "broken",
    srcs = ["data/broken.cc"],
)

filegroup(name = "empty")
