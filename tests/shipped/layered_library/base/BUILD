load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_import", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "base",
    srcs = ["code.cc"],
    hdrs = ["src/base.h"],
    include_prefix = "low",
    strip_include_prefix = "src",
)

cc_library(
    name = "hidden",
    srcs = ["hidden/code.cc"],
    hdrs = ["hidden.h"],
    deps = [
        "//third_party/bzconf/deps:private",
        "//third_party/bzconf/deps:zlib",
    ],
)

cc_library(
    name = "plugin",
    srcs = ["plugin.cc"],
    deps = [":base"],
    alwayslink = True,
)
