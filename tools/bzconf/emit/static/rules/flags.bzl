"""Build flags that need no other module, and the guards that stand behind them."""

FLAGS = "//third_party/bzconf/flags:"

FlagInfo = provider("The value of a build flag.", fields = ["value"])

DoubtInfo = provider("Why a setting, and why its macros, have no answer. None is for no doubt.", fields = ["of_setting", "of_macros", "macros"])

def module_of(label):
    """Returns the name of the module that has `label`, or "" for the workspace itself."""
    parts = label.workspace_name.replace("+", "~").split("~")
    return parts[0] if len(parts) < 3 else parts[-1]

def how_to_configure(label):
    """Returns what makes bzconf answer for the package that has `label`."""
    module = module_of(label)
    return "list %s under `modules` in bzconf.yaml, and run bzconf" % module if module else "run bzconf"

def stop(cause, fix):
    fail("\n\n%s Fix: %s.\n\n" % (cause, fix))

def is_tool(ctx):
    """Returns whether a configured build is making one of its own tools, which lack bzconf's mark."""
    return "-DBZCONF_TARGET" not in ctx.fragments.cpp.copts

def flag_attrs(*names):
    return {name: attr.label(default = FLAGS + name) for name in names}

def _guard_impl(ctx):
    if ctx.build_setting_value and ctx.attr._project[FlagInfo].value != ctx.attr.project:
        stop("This checkout was configured for another bzconf.yaml, or by another version of bzconf.", "run bzconf")
    cpp = ctx.fragments.cpp
    native = [flag for flag in cpp.copts + cpp.cxxopts + cpp.conlyopts if flag.startswith("-m") and flag.endswith("=native")]
    if native and ctx.attr._shared_cache[FlagInfo].value and "-DBZCONF_CPU_" not in " ".join(cpp.copts):
        stop("With %s, the shared cache would hand this CPU's code to other machines." % native[0], "pass --config=native in its place")
    return [FlagInfo(value = ctx.build_setting_value)]

guard = rule(
    doc = "The compiler's family. Every bzconf sets it, so it is empty only where none has run.",
    implementation = _guard_impl,
    attrs = flag_attrs("_project", "_shared_cache") | {"project": attr.string(), "scope": attr.string()},
    build_setting = config.string(flag = True),
    fragments = ["cpp"],
)

def _flag_impl(ctx):
    value = ctx.build_setting_value
    if ctx.attr.values and value not in ctx.attr.values:
        fail("--%s takes one of %s, not %r." % (ctx.label, ctx.attr.values, value))
    if ctx.attr.bounds and (value < ctx.attr.bounds[0] or value > ctx.attr.bounds[1]):
        fail("--%s takes %d to %d, not %d." % (ctx.label, ctx.attr.bounds[0], ctx.attr.bounds[1], value))
    return [FlagInfo(value = value)]

_ATTRS = {"bounds": attr.int_list(), "guard": attr.label(), "scope": attr.string(), "values": attr.string_list()}
_bool_flag = rule(_flag_impl, attrs = _ATTRS, build_setting = config.bool(flag = True))
_int_flag = rule(_flag_impl, attrs = _ATTRS, build_setting = config.int(flag = True))
_string_flag = rule(_flag_impl, attrs = _ATTRS, build_setting = config.string(flag = True))
_repeated_flag = rule(_flag_impl, attrs = _ATTRS, build_setting = config.string(flag = True, allow_multiple = True))
_RULES = {"bool": _bool_flag, "int": _int_flag, "list": _repeated_flag, "string": _string_flag}

def flag(name, default, guard = ":_compiler", **kwargs):
    """Declares a flag that the build's tools see too. A select() on it fails where its guard does."""
    _RULES[type(default)](name = name, build_setting_default = "" if default == [] else default, guard = guard, scope = "universal", **kwargs)

def label_flag(name, default):
    """Only Bazel 9 and later have `scope` here, as the package's first label_flag shows."""
    scope = {"scope": "universal"} if "scope" in native.existing_rule("_plain_label_flag") else {}
    native.label_flag(name = name, build_setting_default = default, tags = ["manual"], **scope)

_CC = "@bazel_tools//tools/cpp:toolchain_type"
_FAMILIES = {"clang": "clang", "clang-cl": "clang", "gcc": "gcc", "mingw-gcc": "gcc", "msvc-cl": "msvc"}

def toolchain_name(cc):
    """Returns what tells a C++ toolchain from another. Bazel's automatic one may hide behind a script."""
    is_automatic = any(["local_config_cc" in file.path for file in cc.all_files.to_list()])
    compiler = getattr(cc, "compiler_executable", "")
    return "automatic:" + (compiler if compiler.startswith("/") else "") if is_automatic else compiler

def _family_impl(ctx):
    cc = getattr(ctx.toolchains[_CC], "cc", ctx.toolchains[_CC])
    cc = cc if hasattr(cc, "all_files") else None
    proved = ctx.attr._toolchains[FlagInfo].value
    if cc and proved and not is_tool(ctx) and toolchain_name(cc) not in proved.split("|"):
        stop("Bazel would compile with %s, which is not the compiler that bzconf proved." % cc.compiler_executable, "run bzconf, with the flags that choose this toolchain in your .bazelrc")
    family = ctx.attr._compiler[FlagInfo].value or _FAMILIES.get(cc.compiler if cc else "", "")
    doubt = None if family else "The toolchain does not say which compiler it has, and a select() asks. Fix: %s." % how_to_configure(ctx.label)
    return [config_common.FeatureFlagInfo(value = family), DoubtInfo(of_setting = doubt, of_macros = None, macros = [])]

family = rule(
    doc = "The family of the compiler in use. It fails if that compiler is not the one that was proved.",
    implementation = _family_impl,
    attrs = flag_attrs("_compiler", "_toolchains"),
    fragments = ["cpp"],
    toolchains = [config_common.toolchain_type(_CC, mandatory = False)],
)

def _byte_order_impl(ctx):
    cc = getattr(ctx.toolchains[_CC], "cc", ctx.toolchains[_CC])
    cpu = getattr(cc, "target_gnu_system_name", "").split("-")[0]
    is_big = cpu.endswith(("_be", "eb")) or cpu.rstrip("32649") in ["m68k", "mips", "powerpc", "s390x", "sparc"]
    return [config_common.FeatureFlagInfo(value = "big" if is_big or ctx.target_platform_has_constraint(ctx.attr._s390x[platform_common.ConstraintValueInfo]) else "little")]

byte_order = rule(_byte_order_impl, attrs = {"_s390x": attr.label(default = "@platforms//cpu:s390x")}, toolchains = [config_common.toolchain_type(_CC, mandatory = False)])

def _answered_impl(ctx):
    if ctx.attr.doubt[DoubtInfo].of_setting:
        fail("\n\n%s\n\n" % ctx.attr.doubt[DoubtInfo].of_setting)
    return [config_common.FeatureFlagInfo(value = "true")]

answered = rule(_answered_impl, doc = "Stops each select() that would take no answer for no.", attrs = {"doubt": attr.label()})

def _sought_impl(ctx):
    if not ctx.attr.flag[FlagInfo].value:
        owner = "A target of the module " + module_of(ctx.label) if module_of(ctx.label) else "A target"
        fix = ctx.attr.fix if ctx.attr._compiler[FlagInfo].value else how_to_configure(ctx.label)
        stop("%s needs %s, and nobody has looked for that on this machine." % (owner, ctx.attr.what), fix)
    return [config_common.FeatureFlagInfo(value = "true")]

sought = rule(
    doc = "Stops a target that Bazel would skip only because nobody looked. `flag` is set once somebody has.",
    implementation = _sought_impl,
    attrs = flag_attrs("_compiler") | {"fix": attr.string(), "flag": attr.label(), "what": attr.string()},
)
