load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_import", "cc_library")

genrule(
    name = "version",
    outs = ["include/core/version.h"],
    cmd = "echo '#define CORE_VERSION 7' > $@",
)

cc_library(
    name = "core",
    srcs = [
        "code.cc",
        "detail.h",
        "unused.h",
    ],
    hdrs = [
        "include/core/core.h",
        ":version",
    ],
    defines = ['CORE_NAME=\\"a\\ b\\"'],
    implementation_deps = ["//base:hidden"],
    includes = ["include"],
    deps = [
        "//base",
        "//base:plugin",
        "//third_party/bzconf/cc:config_h",
    ],
)

cc_library(
    name = "whole",
    srcs = ["shared.cc"],
    deps = [":core"],
    alwayslink = True,
)

cc_binary(
    name = "libshared.so",
    linkopts = ["-Wl,-soname,libshared.so.2"],
    linkshared = True,
    deps = [":whole"],
)

cc_library(
    name = "inline",
    hdrs = ["inline.h"],
    includes = ["."],
)
