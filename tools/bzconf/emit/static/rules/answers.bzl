"""A check's answer under the configs in force, and what only bzconf can answer."""

load(":flags.bzl", "FlagInfo", "RequiredInfo")

_COMPILER = {"_compiler": attr.label(default = "//third_party/bzconf/flags:_compiler")}

def module_of(label):
    """Returns the name of the module that has `label`, or "" for the workspace itself."""
    parts = label.workspace_name.replace("+", "~").split("~")
    return parts[0] if len(parts) < 3 else parts[-1]

def _configs_in_force(ctx):
    # Tools lack this mark. They are built for the baseline, and with no sanitizer.
    is_tool = "-DBZCONF_TARGET" not in ctx.fragments.cpp.copts
    stated = ["cpu=baseline"] if is_tool else ctx.attr._configs[FlagInfo].value
    by_axis = {config.split("=")[0]: config for config in stated}
    by_axis["mode"] = "mode=" + ctx.var["COMPILATION_MODE"]
    return by_axis.values()

def _check_impl(ctx):
    answer, most = ctx.attr.flag[FlagInfo].value, 0
    in_force = _configs_in_force(ctx)
    prefix = "%s:%s:" % (ctx.attr.check, ctx.attr._compiler[FlagInfo].value)
    for exception in ctx.attr._exceptions[FlagInfo].value:
        if exception.startswith(prefix):
            condition, value = exception[len(prefix):].split(":")
            configs = condition.split("+")
            if len(configs) > most and all([config in in_force for config in configs]):
                answer, most = value, len(configs)
    return [
        config_common.FeatureFlagInfo(value = "false" if answer in ["", "false"] else "true"),
        FlagInfo(value = int(answer) if answer.isdigit() else 0),
    ]

check = rule(
    doc = "The default's answer, or else that of the exception that names most of the configs in force.",
    implementation = _check_impl,
    attrs = _COMPILER | {
        "check": attr.string(),
        "flag": attr.label(doc = "The default's answer: true, false, a size, or none."),
        "_configs": attr.label(default = "//third_party/bzconf/flags:_configs"),
        "_exceptions": attr.label(default = "//third_party/bzconf/flags:_exceptions"),
    },
    fragments = ["cpp"],
)

def _problem(ctx):
    module = module_of(ctx.label)
    if not module:
        return "The project requires %s, and bzconf has not run in this checkout. Fix: run bzconf." % ctx.attr.what
    if ctx.attr.build_answers:
        return None
    fix = "list %s under `modules` in bzconf.yaml, and run bzconf." % module
    if ctx.attr.option:
        fix = "pass --@%s//%s:%s=VALUE to Bazel; or %s" % (module, ctx.label.package, ctx.attr.option.label.name, fix)
        return "The module %s requires %s. Fix: %s" % (module, ctx.attr.what, fix)
    return "The module %s requires %s, which has no fallback and must be found on this machine. Fix: %s" % (module, ctx.attr.what, fix)

def _required_impl(ctx):
    is_given = ctx.attr.option and str(ctx.attr.option[FlagInfo].value) != ctx.attr.default
    is_open = ctx.attr.needed and not ctx.attr._compiler[FlagInfo].value and not is_given
    return [RequiredInfo(macros = ctx.attr.macros, problem = _problem(ctx) if is_open else None)]

required = rule(
    implementation = _required_impl,
    attrs = _COMPILER | {
        "build_answers": attr.bool(doc = "Whether it is a check that the header's actions enforce."),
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

def _skip_warning_impl(ctx):
    module = module_of(ctx.label)
    if module and not ctx.attr._compiler[FlagInfo].value:
        # buildifier: disable=print
        print(("A target of the module %s needs a GPU toolkit or a library of this machine's. Bazel skips it, and " +
               "all that depends on it. Fix: list %s under `modules` in bzconf.yaml, and run bzconf.") % (module, module))
    return [config_common.FeatureFlagInfo(value = "true")]

skip_warning = rule(
    doc = "Tells a module's consumer why targets are skipped. A select() runs it even for such a target.",
    implementation = _skip_warning_impl,
    attrs = _COMPILER,
)
