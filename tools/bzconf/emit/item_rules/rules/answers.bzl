"""A check's answer under the configs in force, and what nobody has answered."""

load(":flags.bzl", "DoubtInfo", "FlagInfo", "flag_attrs", "how_to_configure", "is_tool", "module_of", "stop")

AnswerInfo = provider("What a check needs to pass.", fields = {"library": "The one of `library-if-needed` that bzconf found, or an empty text."})

def _configs_in_force(ctx):
    if is_tool(ctx):  # No config reaches a tool.
        return ["for=tools"]
    by_axis = {config.split("=")[0]: config for config in ctx.attr._configs[FlagInfo].value}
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
    passes = answer not in ["", "false"]
    value = int(answer) if answer.lstrip("-").isdigit() else 1 if passes else None
    return [config_common.FeatureFlagInfo(value = "true" if passes else "false"), FlagInfo(value = value), AnswerInfo(library = answer[2:] if answer.startswith("-l") else "")]

check = rule(
    doc = "The default's answer, or else that of the exception that names most of the configs in force.",
    implementation = _check_impl,
    attrs = flag_attrs("_compiler", "_configs", "_exceptions") | {
        "check": attr.string(),
        "flag": attr.label(doc = "The default's answer: true, false, a number, -lLIBRARY, or none."),
    },
    fragments = ["cpp"],
)

def _is_set_impl(ctx):
    return [config_common.FeatureFlagInfo(value = "true" if ctx.attr.flag[FlagInfo].value else "false")]

is_set = rule(_is_set_impl, doc = "Lets a setting match a flag that is neither empty nor zero.", attrs = {"flag": attr.label()})

def _condition_impl(ctx):
    doubts = {name: target[DoubtInfo] for target, names in ctx.attr.doubts.items() for name in names.split(" ")}
    unanswered = [name for name, doubt in doubts.items() if doubt.of_setting]
    answers = [name in ctx.attr.matching for name in ctx.attr.operands if name not in unanswered]
    is_decided = not unanswered or (ctx.attr.operator != "not" and (ctx.attr.operator == "any") in answers)
    holds = is_decided and {"all": all(answers), "any": any(answers), "not": not any(answers)}[ctx.attr.operator]
    of_macros = [doubt.of_macros for doubt in doubts.values() if doubt.of_macros] + [None]
    return [
        config_common.FeatureFlagInfo(value = "true" if holds else "false"),
        DoubtInfo(of_setting = None if is_decided else doubts[unanswered[0]].of_setting, of_macros = of_macros[0], macros = []),
    ]

condition = rule(
    doc = "Joins settings with not, all or any. It does not hold while it turns on one that has no answer.",
    implementation = _condition_impl,
    attrs = {
        "doubts": attr.label_keyed_string_dict(doc = "The operands that each doubt is of."),
        "matching": attr.string_list(),
        "operands": attr.string_list(),
        "operator": attr.string(values = ["all", "any", "not"]),
    },
)

def _hold_to_lines(ctx, value):
    """An option's `bazelrc` lines are in the rc file, where no flag can take them back."""
    is_configured = ctx.attr._compiler[FlagInfo].value
    if module_of(ctx.label) or (is_configured and is_tool(ctx)):
        return
    is_off = not ctx.attr.applies or value in [False, ""]
    now = "" if is_off else "true" if value == True else str(value)
    if now == ctx.attr.lines[FlagInfo].value:
        return
    if not is_configured:
        stop("The project's %s adds `bazelrc` lines, and bzconf has not run in this checkout." % ctx.attr.title, "run bzconf")
    stop(
        "The %s is %s in this build, and its `bazelrc` lines were written for %s." % (ctx.attr.title, now or "off", ctx.attr.lines[FlagInfo].value or "off"),
        "run bzconf with that value, or build through the hook in tools/bazel",
    )

def _own_doubt(ctx, value):
    module, fix = module_of(ctx.label), how_to_configure(ctx.label)
    is_configured, title = ctx.attr._compiler[FlagInfo].value, ctx.attr.title
    if ctx.attr.kind == "check" and not value:
        fix = "test its macro with #if, or pick sources with checked_srcs" + ("" if is_configured else "; or " + fix)
        return "A select() asks for the %s%s, which only the build can answer here. Fix: %s." % (title, " of the module " + module if module else "", fix)
    if is_configured or not ctx.attr.required or (ctx.attr.kind == "option" and str(value) != ctx.attr.default):
        return None
    what = "a value for the " + title if ctx.attr.kind == "option" else "the " + title
    if not module:
        return "The project requires %s, and bzconf has not run in this checkout. Fix: run bzconf." % what
    if ctx.attr.kind == "option":
        return "The module %s requires %s. Fix: pass --@%s//%s:%s=VALUE to Bazel; or %s." % (module, what, module, ctx.label.package, ctx.attr.flag.label.name, fix)
    return "The module %s requires %s, which has no fallback and must be found on this machine. Fix: %s." % (module, what, fix)

def _doubt_impl(ctx):
    value = ctx.attr.flag[FlagInfo].value
    if ctx.attr.lines:
        _hold_to_lines(ctx, value)
    above = ctx.attr.above[DoubtInfo] if ctx.attr.above else DoubtInfo(of_setting = None, of_macros = None, macros = [])
    of_setting = (_own_doubt(ctx, value) if ctx.attr.applies else None) or above.of_setting
    if ctx.attr.kind == "check":  # The build answers its macro.
        of_macros = above.of_macros
    else:
        of_macros = None if value == False and not ctx.attr.required else of_setting
    return [DoubtInfo(of_setting = of_setting, of_macros = of_macros, macros = ctx.attr.macros)]

doubt = rule(
    doc = "Tells whether an option, a check or a library has an answer in this build.",
    implementation = _doubt_impl,
    attrs = flag_attrs("_compiler") | {
        "above": attr.label(doc = "The doubt of what its `when` names."),
        "applies": attr.bool(default = True, doc = "Whether its `when` may hold."),
        "default": attr.string(doc = "The value that an option's flag has where nobody gives one."),
        "flag": attr.label(doc = "The flag with its answer."),
        "kind": attr.string(values = ["check", "library", "option"]),
        "lines": attr.label(doc = "The flag with the value that an option's `bazelrc` lines are for."),
        "macros": attr.string_list(),
        "required": attr.bool(),
        "title": attr.string(),
    },
    fragments = ["cpp"],
)
