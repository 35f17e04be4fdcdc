"""cpu_dispatch_library.

An ordinary cc_library compiles the sources for each level. dispatch_tool then rewrites the objects,
so that no linker can take one variant's code for another's, and writes the dispatcher's source.
"""

load("@rules_cc//cc:defs.bzl", "CcInfo", "cc_library")
load("//third_party/bzconf/rules:flags.bzl", "FlagInfo")
load(":cpu_levels.bzl", "arm_flag", "levels_above", "problem_with", "x86_flags")

_X86 = Label("//third_party/bzconf/rules/dispatch:linux_x86_64")
_ARM = Label("//third_party/bzconf/rules/dispatch:linux_aarch64")
_ELSEWHERE = "//conditions:default"

# cc_library's attributes, by the targets that need them. Any other goes to every cc_library.
_FOR_COMPILING = ["additional_compiler_inputs", "conlyopts", "copts", "cxxopts", "local_defines", "nocopts", "srcs"]
_FOR_PUBLIC = ["aspect_hints", "data", "deprecation", "linkstamp", "visibility"]
_FOR_ALL = ["compatible_with", "exec_compatible_with", "restricted_to", "tags", "target_compatible_with", "testonly", "visibility"]

# The tool needs machine code, with each function and variable in a section of its own. One set
# of position-independent objects serves every kind of link.
_VARIANT_COPTS = ["-fno-lto", "-ffunction-sections", "-fdata-sections", "-fPIC", "-fno-semantic-interposition"]

# LTO does not see the symbols that assembly defines. UBSan objects to a call through a pointer of
# another type, which is how initialisers are always called.
_DISPATCHER_COPTS = ["-fno-lto", "-fno-sanitize=undefined", "-std=gnu11", "-w"]

_OWN_LEVEL = {"_own_level": attr.label(default = "//third_party/bzconf/rules/dispatch:own_cpu_level")}

def _own_level(ctx):
    # The flag leaks into the builds of tools, which are for the baseline, and lack the mark.
    is_target = "-DBZCONF_TARGET" in ctx.fragments.cpp.copts
    return (ctx.attr._own_level[FlagInfo].value if is_target else "") or "baseline"

def _arm_flags_impl(ctx):
    own = _own_level(ctx)
    flags = {"BZCONF_MARCH_%d" % index: arm_flag(own, level) for index, level in enumerate(ctx.attr.levels)}
    return [platform_common.TemplateVariableInfo(flags)]

_arm_flags = rule(
    implementation = _arm_flags_impl,
    attrs = _OWN_LEVEL | {"levels": attr.string_list()},
    fragments = ["cpp"],
)

def _objects_of(variant, library):
    objects = []
    for linker_input in variant[CcInfo].linking_context.linker_inputs.to_list():
        for part in linker_input.libraries if linker_input.owner == variant.label else []:
            if not part.pic_objects and not part.objects:
                fail("%s has a built library among its `srcs`. Fix: move it to a cc_import in `deps`." % library)
            objects += part.pic_objects or part.objects
    return objects

def _variants_impl(ctx):
    library = str(ctx.label).rpartition(".")[0].lstrip("@")
    if not ctx.attr.functions:
        fail("%s has no `functions`. Fix: list the extern \"C\" functions that other code calls." % library)
    by_level = dict(zip(["baseline"] + ctx.attr.levels, ctx.attr.variants))
    dispatcher = ctx.actions.declare_file(ctx.label.name + ".c")

    # Each line of the job is a key, a space and a value. dispatch_tool.cc lists the keys.
    job = ctx.actions.args().set_param_file_format("multiline").use_param_file("%s", use_always = True)
    job.add(library, format = "library %s")
    job.add(dispatcher, format = "dispatcher %s")
    job.add_all(ctx.files._runtime, format_each = "runtime %s")
    job.add_all(ctx.attr.functions, format_each = "function %s", uniquify = True)
    inputs, outputs = list(ctx.files._runtime), [dispatcher]
    worst_first = ["baseline"] + levels_above(ctx.attr.family, _own_level(ctx), ctx.attr.levels)[::-1]
    for level in worst_first:
        job.add(level, format = "level %s")
        for source in _objects_of(by_level[level], library):
            name = source.basename.removesuffix(".o").removesuffix(".pic")
            output = ctx.actions.declare_file("_objs/%s/%d_%s.%s.o" % (ctx.label.name, len(outputs), name, level))
            job.add(source, format = "input %s")
            job.add(output, format = "output %s")
            inputs.append(source)
            outputs.append(output)
    ctx.actions.run(
        executable = ctx.executable._tool,
        arguments = [job],
        inputs = inputs,
        outputs = outputs,
        use_default_shell_env = True,
        mnemonic = "CpuDispatch",
        progress_message = "Separating the CPU variants of " + library,
    )
    return [DefaultInfo(files = depset(outputs))]

_variants = rule(
    implementation = _variants_impl,
    attrs = _OWN_LEVEL | {
        "family": attr.string(),
        "functions": attr.string_list(),
        "levels": attr.string_list(),
        "variants": attr.label_list(doc = "For the build's own level, and then for each of `levels`."),
        "_runtime": attr.label(default = "//third_party/bzconf/rules/dispatch:dispatch_runtime"),
        "_tool": attr.label(default = "//third_party/bzconf/rules/dispatch:dispatch_tool", cfg = "exec", executable = True),
    },
    fragments = ["cpp"],
)

def _checked(name, levels):
    if type(levels) not in ("list", "tuple") or [level for level in levels if type(level) != "string"]:
        fail(("The `levels` of %s are not a plain list of strings. Fix: list the levels of every CPU " +
              "family, as in [\"avx2\", \"sve\"]; those of other families are skipped.") % name)
    for level in levels:
        if problem_with(level):
            fail("In the `levels` of %s, %s" % (name, problem_with(level)))
    return [level for level in {level.lower(): None for level in levels} if level != "baseline"]

def _without(attributes, names):
    return {key: value for key, value in attributes.items() if key not in names}

def _adding(attributes, **additions):
    return attributes | {key: attributes.get(key, []) + value for key, value in additions.items()}

def _by_platform(dispatched, elsewhere = []):
    return select({_ARM: dispatched, _X86: dispatched, _ELSEWHERE: elsewhere})

def declare_dispatch_library(name, functions, levels, attributes):
    """Declares a cpu_dispatch_library, and its inner targets, whose names start with `NAME.`.

    Args:
      name: The target's name.
      functions: Its entry points.
      levels: The levels of any family.
      attributes: Those of cc_library.
    """
    levels = _checked(name, levels)
    attributes = {key: value for key, value in attributes.items() if value != None}
    inner = _without(attributes, _FOR_PUBLIC) | {
        "tags": ["manual"] + [tag for tag in attributes.get("tags", []) if tag != "manual"],
        "visibility": ["//visibility:private"],
    }
    common = {key: value for key, value in inner.items() if key in _FOR_ALL}

    # What `$(location)` names in a flag may be among the data.
    inner["data"] = attributes.get("data", [])
    cc_library(name = name + ".plain", **inner)

    _arm_flags(name = name + ".arm_flags", levels = levels, **common)
    variant = _adding(inner, copts = _VARIANT_COPTS, features = ["-thin_lto"]) | {"linkstatic": True}
    cc_library(name = name + ".own", **variant)
    for index, level in enumerate(levels):
        flags = select({_ARM: ["$(BZCONF_MARCH_%d)" % index], _X86: x86_flags(level), _ELSEWHERE: []})
        cc_library(name = name + "." + level, **_adding(variant, copts = flags, toolchains = [name + ".arm_flags"]))

    _variants(
        name = name + ".variants",
        family = select({_ARM: "aarch64", _ELSEWHERE: "x86_64"}),
        functions = functions,
        levels = levels,
        variants = [name + "." + level for level in ["own"] + levels],
        **common
    )
    cc_library(
        name = name,
        srcs = _by_platform([name + ".variants"]),
        copts = _by_platform(_DISPATCHER_COPTS) + select({_X86: ["-masm=att"], _ELSEWHERE: []}),
        **_adding(
            _without(attributes, _FOR_COMPILING),
            deps = _by_platform([], elsewhere = [name + ".plain"]),
            features = ["-thin_lto"],
            linkopts = _by_platform(["-pthread"]),
        )
    )
