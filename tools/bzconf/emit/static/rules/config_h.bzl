"""Writes the project's header from the flags of the build, and asks the compiler what they leave open."""

load(":flags.bzl", "FlagInfo", "RequiredInfo")
load(":toolchain.bzl", "TOOLCHAIN_ATTRS", "TOOLCHAIN_TYPES", "toolchain_command")

# A question mark could start a trigraph.
_ESCAPES = [("\\", "\\\\"), ("\"", "\\\""), ("?", "\\?"), ("\n", "\\n"), ("\r", "\\r")]

def defined_where(settings):
    """Picks the macros of a build.

    Args:
      settings: Each macro's setting, or None for a macro that is always defined.

    Returns:
      A select() of those whose settings match.
    """
    macros = []
    for macro, setting in settings.items():
        macros += select({setting: [macro], "//conditions:default": []}) if setting else [macro]
    return macros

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

def _cpu_macros(ctx):
    """They are settled once, so that a target's own `copts` cannot give it another header."""
    question, answer = [ctx.actions.declare_file(name) for name in ["cpu_macros.cc", "cpu_macros.txt"]]
    ctx.actions.write(question, "".join(["#if %s\ndefine %s 1\n#endif\n" % (test, macro) for macro, test in ctx.attr.cpu_macros.items()]))
    command = toolchain_command(ctx, user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts)
    ctx.actions.run_shell(
        command = "set -o pipefail; \"$@\" | sed -n 's/^define /#&/p' > '%s'" % answer.path,
        arguments = [command.compiler] + command.flags + ["-w", "-E", question.path],
        inputs = depset([question], transitive = [command.files]),
        outputs = [answer],
        env = command.env,
        use_default_shell_env = True,
        mnemonic = "BzconfCheck",
    )
    return answer

def _config_h_impl(ctx):
    # Unlike a string, an Args keeps bytes that are not ASCII on every version of Bazel.
    lines = ctx.actions.args().set_param_file_format("multiline")
    lines.add("#pragma once")
    values = {macro: "1" for macro in ctx.attr.macros}
    for flag, macro in ctx.attr.valued.items():
        if macro in values:
            values[macro] = _literal(flag[FlagInfo].value)
    for required in [target[RequiredInfo] for target in ctx.attr.required]:
        if required.problem:
            lines.add_all(_unanswered(required))
            values = {macro: value for macro, value in values.items() if macro not in required.macros}
    lines.add_all(["#define %s %s" % pair for pair in values.items()])
    answers = ([] if ctx.attr._compiler[FlagInfo].value else [_cpu_macros(ctx)]) + ctx.files.checks
    known = ctx.actions.declare_file("known_macros.txt") if answers else ctx.outputs.out
    ctx.actions.write(known, lines)
    if answers:
        ctx.actions.run_shell(
            command = "cat \"$@\" > '%s'" % ctx.outputs.out.path,
            arguments = [file.path for file in [known] + answers],
            inputs = [known] + answers,
            outputs = [ctx.outputs.out],
            use_default_shell_env = True,
        )

config_h = rule(
    implementation = _config_h_impl,
    attrs = TOOLCHAIN_ATTRS | {
        "checks": attr.label_list(doc = "Each has a file with its macro, unless bzconf has answered it."),
        "cpu_macros": attr.string_dict(doc = "The condition for each, where bzconf has not run."),
        "macros": attr.string_list(doc = "Defined as 1, or as `valued` says."),
        "out": attr.output(),
        "required": attr.label_list(providers = [RequiredInfo]),
        "valued": attr.label_keyed_string_dict(doc = "The macro that has each flag's value.", providers = [FlagInfo]),
        "_compiler": attr.label(default = "//third_party/bzconf/flags:_compiler"),
    },
    fragments = ["cpp"],
    toolchains = TOOLCHAIN_TYPES,
)
