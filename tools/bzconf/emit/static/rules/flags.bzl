"""Build flags that need no other module, and the guard that stands behind all of them."""

FlagInfo = provider("The value of a build flag.", fields = ["value"])

RequiredInfo = provider(
    "Something that the project requires.",
    fields = {"macros": "Its macros.", "problem": "Why it has no answer, or None."},
)

# A select() analyses the flags that it reads, so it fails where the guard does.
_GUARDED = {"_guard": attr.label(default = "//third_party/bzconf/flags:_compiler")}

def _guard_impl(ctx):
    is_stale = ctx.build_setting_value and ctx.attr.made_for[FlagInfo].value != ctx.attr.project
    if is_stale:
        fail("\n\nThis checkout was configured for another bzconf.yaml, or by another version " +
             "of bzconf. Fix: run bzconf.\n\n")
    for flag in ctx.attr.retired:
        if flag[FlagInfo].value:
            fail("\n\nbzconf.yaml no longer has --%s. Fix: remove that flag.\n\n" % flag.label)
    return [FlagInfo(value = ctx.build_setting_value)]

guard = rule(
    doc = "The compiler's family. Every bzconf sets it, so it is empty only where none has run.",
    implementation = _guard_impl,
    attrs = {
        "made_for": attr.label(doc = "The flag with the digest that bzconf last configured for."),
        "project": attr.string(doc = "The digest of the project file behind this package."),
        "retired": attr.label_list(doc = "Flags that only an outdated rc file may set."),
    },
    build_setting = config.string(flag = True),
)

def _flag_impl(ctx):
    value = ctx.build_setting_value
    choices = getattr(ctx.attr, "values", None)
    if choices and value not in choices:
        fail("--%s takes one of %s, not %r." % (ctx.label, choices, value))
    if type(value) == "int" and (value < ctx.attr.min or value > ctx.attr.max):
        fail("--%s takes %d to %d, not %d." % (ctx.label, ctx.attr.min, ctx.attr.max, value))
    return [FlagInfo(value = value)]

unguarded_flag = rule(
    implementation = _flag_impl,
    build_setting = config.string(flag = True),
)

bool_flag = rule(
    implementation = _flag_impl,
    attrs = _GUARDED,
    build_setting = config.bool(flag = True),
)

int_flag = rule(
    implementation = _flag_impl,
    attrs = _GUARDED | {
        "max": attr.int(),
        "min": attr.int(),
    },
    build_setting = config.int(flag = True),
)

string_flag = rule(
    implementation = _flag_impl,
    attrs = _GUARDED | {"values": attr.string_list()},
    build_setting = config.string(flag = True),
)

repeated_flag = rule(
    implementation = _flag_impl,
    build_setting = config.string(flag = True, allow_multiple = True),
)

def _is_set_impl(ctx):
    return [config_common.FeatureFlagInfo(value = "true" if ctx.attr.flag[FlagInfo].value else "false")]

is_set = rule(
    doc = "Lets a config_setting match a flag that is neither empty nor zero.",
    implementation = _is_set_impl,
    attrs = {"flag": attr.label(providers = [FlagInfo])},
)
