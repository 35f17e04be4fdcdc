"""Writes bzconf/config.h from the flags of the build."""

load(":answers.bzl", "RequiredInfo")
load(":flags.bzl", "FlagInfo")

# A question mark could start a trigraph.
_ESCAPES = [("\\", "\\\\"), ("\"", "\\\""), ("?", "\\?"), ("\n", "\\n"), ("\r", "\\r")]

def _literal(value):
    if type(value) == "int":
        return "(%d)" % value if value < 0 else str(value)
    for old, new in _ESCAPES:
        value = value.replace(old, new)
    return "\"%s\"" % value

def _unanswered(required):
    """Code that tests one of its macros must not compile, but all other code may."""
    return [
        "#ifdef __GNUC__",
        "#pragma message %s" % _literal(required.problem),
        "#pragma GCC poison %s" % " ".join(required.macros),
        "#else",
        "#error %s" % _literal(required.problem),
        "#endif",
    ]

def _config_h_impl(ctx):
    # Unlike a string, an Args keeps bytes that are not ASCII on every version of Bazel.
    lines = ctx.actions.args().set_param_file_format("multiline")
    lines.add("#pragma once")
    values = {macro: "1" for macro in ctx.attr.macros}
    for flag in ctx.attr.valued:
        values["BZCONF_" + flag.label.name.upper()] = _literal(flag[FlagInfo].value)
    for required in [target[RequiredInfo] for target in ctx.attr.required]:
        if required.problem:
            lines.add_all(_unanswered(required))
            values = {macro: value for macro, value in values.items() if macro not in required.macros}
    lines.add_all(["#define %s %s" % pair for pair in values.items()])
    ctx.actions.write(ctx.outputs.out, lines)

config_h = rule(
    implementation = _config_h_impl,
    attrs = {
        "macros": attr.string_list(doc = "Defined as 1."),
        "out": attr.output(),
        "required": attr.label_list(providers = [RequiredInfo]),
        "valued": attr.label_list(doc = "Flags whose values are defined.", providers = [FlagInfo]),
    },
)
