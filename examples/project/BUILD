load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "squeeze",
    srcs = [
        "gen/version.h",
        "main.cc",
    ],
    copts = select({
        "//third_party/bzconf:have_wshadow": ["-Wshadow"],
        "//conditions:default": [],
    }),
    deps = ["//third_party/bzconf/cc:config_h"] + select({
        "//third_party/bzconf:compression": ["//third_party/bzconf/cc:have_zlib"],
        "//conditions:default": [],
    }),
)
