"""Chooses the script that compiles a GPU language's sources, among those that bzconf proved."""

load(":flags.bzl", "FlagInfo")
load(":script.bzl", "ScriptInfo")

def _gpu_toolchain_impl(ctx):
    scripts = {script.basename: script for script in ctx.files.commands}
    pair = "%s+%s" % (ctx.attr._host_compiler[FlagInfo].value, ctx.attr.device_compiler[FlagInfo].value)
    proved = ctx.attr.pairs[FlagInfo].value.split(",")
    return [ScriptInfo(
        file = scripts.get(pair) if pair in proved else None,
        inputs = ctx.attr.commands[DefaultInfo].files,
        problem = ("The host and %s compilers %s were not proved to work together; these were: %s. " +
                   "Fix: choose such a pair with --config, or run bzconf with other compilers.") %
                  (ctx.attr.language.upper(), pair, ", ".join(proved)),
    )]

gpu_toolchain = rule(
    implementation = _gpu_toolchain_impl,
    attrs = {
        "commands": attr.label(),
        "device_compiler": attr.label(),
        "language": attr.string(),
        "pairs": attr.label(),
        "_family": attr.label(default = "//third_party/bzconf/flags:_family"),
        "_host_compiler": attr.label(default = "//third_party/bzconf/flags:_compiler"),
    },
)

def gpu_language(name):
    """Returns the `language` that the functions of gpu.bzl take."""
    return struct(
        mnemonic = name.capitalize() + "Compile",
        name = name,
        requirement = select({
            Label("//third_party/bzconf/flags:_%s_is_required" % name): [],
            "//conditions:default": [Label("@platforms//:incompatible")],
        }),
        runtime = Label("//third_party/bzconf/cc:_%s_runtime" % name),
        script = Label("//third_party/bzconf/cc:%s_toolchain" % name),
        skip_reason = Label("//third_party/bzconf/flags:_%s_tests_skipped" % name),
    )

def _skip_note_impl(ctx):
    if ctx.attr.reason[FlagInfo].value:
        # buildifier: disable=print
        print("`bazel test` skips //%s:%s: %s." % (ctx.label.package, ctx.attr.test, ctx.attr.reason[FlagInfo].value))

skip_note = rule(
    doc = "Says why a test is not run. Bazel itself says nothing of one that a tag filter leaves out.",
    implementation = _skip_note_impl,
    attrs = {
        "reason": attr.label(),
        "test": attr.string(),
    },
)
