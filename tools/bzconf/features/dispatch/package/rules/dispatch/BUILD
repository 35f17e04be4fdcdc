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
        "dispatch_assembly.h",
        "dispatch_compiler.h",
        "dispatch_elf.h",
        "dispatch_first_value.h",
        "dispatch_initialiser.h",
        "dispatch_isolate.h",
        "dispatch_redirect.h",
        "dispatch_sharing.h",
        "dispatch_tool.cc",
        "dispatch_variant.h",
    ],
    # Its own work takes milliseconds, so the time to compile it is what counts.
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
