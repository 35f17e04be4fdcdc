load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "hello",
    srcs = ["hello.cc"],
    deps = ["//third_party/bzconf/cc:config_h"],
)
