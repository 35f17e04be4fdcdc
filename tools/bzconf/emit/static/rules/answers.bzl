"""A check's answer under the configs in force, and what only bzconf can answer."""

load(":flags.bzl", "FlagInfo")

_COMPILER = {"_compiler": attr.label(default = "//third_party/bzconf/flags:_compiler")}

def _configs_in_force(ctx):
    # Tools lack this mark. They are built for the baseline, and with no sanitizer.
    is_tool = "-DBZCONF_TARGET" not in ctx.fragments.cpp.copts
    stated = ["cpu=baseline"] if is_tool else ctx.attr._configs[FlagInfo].value
    by_axis = {config.split("=")[0]: config for config in stated}
    by_axis["mode"] = "mode=" + ctx.var["COMPILATION_MODE"]
    return by_axis.values()

def _check_impl(ctx):
    answer, most = str(ctx.attr.flag[FlagInfo].value).lower(), 0
    in_force = _configs_in_force(ctx)
    prefix = "%s:%s:" % (ctx.attr.check, ctx.attr._compiler[FlagInfo].value)
    for exception in ctx.attr._exceptions[FlagInfo].value:
        if exception.startswith(prefix):
            condition, value = exception[len(prefix):].split(":")
            configs = condition.split("+")
            if len(configs) > most and all([config in in_force for config in configs]):
                answer, most = value, len(configs)
    return [config_common.FeatureFlagInfo(value = answer)]

check = rule(
    doc = "The default's answer, or else that of the exception that names most of the configs in force.",
    implementation = _check_impl,
    attrs = _COMPILER | {
        "check": attr.string(),
        "flag": attr.label(doc = "The default's answer."),
        "_configs": attr.label(default = "//third_party/bzconf/flags:_configs"),
        "_exceptions": attr.label(default = "//third_party/bzconf/flags:_exceptions"),
    },
    fragments = ["cpp"],
)

RequiredInfo = provider(
    "Something that the project requires.",
    fields = {"macros": "Its macros.", "problem": "Why it has no answer, or None."},
)

def _required_impl(ctx):
    is_given = ctx.attr.option and str(ctx.attr.option[FlagInfo].value) != ctx.attr.default
    problem = None
    if ctx.attr.needed and not ctx.attr._compiler[FlagInfo].value and not is_given:
        problem = "The project requires %s, and bzconf has not run in this checkout. Fix: run bzconf." % ctx.attr.what
    return [RequiredInfo(macros = ctx.attr.macros, problem = problem)]

required = rule(
    implementation = _required_impl,
    attrs = _COMPILER | {
        "default": attr.string(doc = "The value that `option` has where nobody gives one."),
        "macros": attr.string_list(),
        "needed": attr.bool(default = True, doc = "Whether its `when` holds."),
        "option": attr.label(doc = "Its flag, if it is an option."),
        "what": attr.string(),
    },
)

def _answered_impl(ctx):
    if ctx.attr.required[RequiredInfo].problem:
        fail("\n\n%s\n\n" % ctx.attr.required[RequiredInfo].problem)
    return [config_common.FeatureFlagInfo(value = "true")]

answered = rule(
    doc = "Stops every select() on what is required and unanswered, which would else be skipped.",
    implementation = _answered_impl,
    attrs = {"required": attr.label(providers = [RequiredInfo])},
)
