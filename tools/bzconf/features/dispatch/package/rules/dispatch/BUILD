"""What cpu_dispatch_library builds with."""

load("@rules_cc//cc:defs.bzl", "cc_binary")

# Where cpu_dispatch_library builds more than one variant.
[config_setting(
    name = "linux_" + family,
    constraint_values = [
        "@platforms//cpu:" + family,
        "@platforms//os:linux",
    ],
    visibility = ["//visibility:public"],
) for family in [
    "aarch64",
    "x86_64",
]]

cc_binary(
    name = "dispatch_tool",
    srcs = [
        "dispatch_elf.h",
        "dispatch_isolate.h",
        "dispatch_tool.cc",
    ],
    # It runs for milliseconds, so the time to compile it is what counts.
    copts = [
        "-O0",
        "-w",
    ],
    tags = ["manual"],
    visibility = ["//visibility:public"],
)

filegroup(
    name = "dispatch_runtime",
    # The dispatcher's source starts with these, in this order.
    srcs = [
        # do not sort
        "dispatch_tables.inc",
        "dispatch_cpu.inc",
        "dispatch_entry.inc",
    ],
    visibility = ["//visibility:public"],
)

alias(
    name = "own_cpu_level",
    actual = "//third_party/bzconf/flags:_cpu_level",
    visibility = ["//visibility:public"],
)
