load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//third_party/bzconf:defs.bzl", "cpu_dispatch_library")

cc_library(
    name = "notes",
    srcs = ["notes.cc"],
)

cpu_dispatch_library(
    name = "kernel",
    srcs = [
        "kernel.cc",
        "part.c",
    ],
    hdrs = [
        "kernel.h",
        "level.h",
        "shared.h",
    ],
    copts = ["-Werror"],
    functions = [
        "add_all",
        "mix",
        "problem",
        "refuse",
        "touch",
        "variant",
        "variant_of_c",
    ],
    levels = [
        "avx2+aes",
        "avx512",
        "avx",
        "avx2",
        "sve",
        "armv9-a",
        "dotprod",
        "rvv",
    ],
    local_defines = ["FROM_COPTS='\"no problem\"'"],
    deps = [":notes"],
    alwayslink = True,
)

cc_library(
    name = "main",
    srcs = [
        "kernel.h",
        "level.h",
        "main.cc",
        "shared.h",
    ],
    linkopts = ["-pthread"],
    linkstatic = True,
    alwayslink = True,
)

# A linker keeps the first copy of an inline function that it sees, so each order is a case.
[cc_binary(
    name = name,
    linkstatic = name != "dynamic",
    deps = deps,
) for name, deps in {
    "dynamic": [
        ":main",
        ":kernel",
    ],
    "kernel_first": [
        ":kernel",
        ":main",
    ],
    "main_first": [
        ":main",
        ":kernel",
    ],
}.items()]

# As a Python extension is linked.
cc_binary(
    name = "extension.so",
    linkshared = True,
    deps = [":kernel"],
)
