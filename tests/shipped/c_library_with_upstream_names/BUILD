load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

cc_library(
    name = "ares",
    srcs = ["ares.c"],
    hdrs = ["ares.h"],
    additional_linker_inputs = ["alias.ld"],
    defines = [
        """'BRACKET="[a"'""",
        """'EXPRESSION="$$<1:b>"'""",
        """'HASH="#c;d"'""",
        "'TWICE(x)=(2*(x))'",
        "PLAIN=5",
    ],
    linkopts = ["-Wl,$(location alias.ld)"],
)

cc_library(
    name = "no_headers",
    srcs = ["no_headers.c"],
)

cc_binary(
    name = "libversioned.so.2.7.1",
    srcs = ["versioned.c"],
    linkopts = ["-Wl,-soname,libversioned.so.2"],
    linkshared = True,
)

cc_binary(
    name = "tool",
    srcs = [
        "tool.c",
        ":libversioned.so.2.7.1",
    ],
)
