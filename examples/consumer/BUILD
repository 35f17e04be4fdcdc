load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "count",
    srcs = ["count.cc"],
    deps = ["@tally"],
)
